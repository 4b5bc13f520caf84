"""A native game's session: which map it is in, its main menu, and its saves."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.errors import CommandError
from ...core.game import Outcome
from ...core.journal.journal import Edit
from ..api import Decl, Game, GameEngine
from ..saves import Save, as_plain_data, as_save
from .menus import MAIN, Menus

# Runs game code with its failures contained.
Contain = Callable[[Callable[[], object]], Outcome]


class Scenes:
    """Starts maps, opens menus, and saves and loads. Each change is journalled as an edit."""

    def __init__(
        self, game: Game, api: GameEngine, menus: Menus, contain: Contain, finish: Callable[[Outcome], None]
    ) -> None:
        """FINISH is given the outcome of each change, and shows its picture or the game's failure."""
        self.map = ""
        self.menus = menus
        self._game = game
        self._api = api
        self._services = api._services
        self._contain = contain
        self._finish = finish

    def provides(self, callback: str) -> bool:
        """Return whether the game overrides the method CALLBACK."""
        return getattr(type(self._game), callback) is not getattr(Game, callback)

    def begin(self) -> None:
        """Start the first map, so that there is something behind the menu, and open the main menu if that is wanted."""
        maps = self._services.decls.defined("mapDef")
        outcome = self._start(maps[0].name) if maps and self.provides("start_map") else Outcome("ran")
        if self._api._core.journal.tables["setup"].get("menu") and self.menus.exists(MAIN):
            self.to_main_menu()
        if self.map or self.menus.open or outcome != Outcome("ran"):
            self._finish(outcome)

    def facts(self) -> dict[str, str]:
        return {"map": self.map or "none", "menus": " > ".join(self.menus.open) or "none"}

    def to_main_menu(self, notice: str = "") -> None:
        self.menus.show(MAIN)
        # With no maps there is no other way into the game than to close the menu.
        self.menus.can_close = not self.map
        self.menus.notice = notice

    def abandon(self, why: str) -> bool:
        """Leave the game that is under way for the main menu. Return whether there is one."""
        if not self.menus.exists(MAIN):
            return False
        self._journal(Edit("menu", MAIN, why))
        self.to_main_menu(why)
        self._finish(Outcome("ran"))
        return True

    def start_map(self, name: str) -> None:
        self._require("start_map(self, engine, map)", "maps")
        self._services.decls.require("mapDef", name)
        self._journal(Edit("map", name))
        self.menus.close()
        self._conclude(self._start(name))

    def show_menu(self, name: str) -> None:
        """Open the menu NAME, or go back one menu if NAME is empty."""
        if name:
            self.menus.show(self._services.decls.require("gui", name).name)
        else:
            self.menus.back()
        self._journal(Edit("menu", name))
        self._finish(Outcome("ran"))

    def save(self, name: str) -> Path:
        self._require("save_state(self)", "saves")
        if not self.menus.can_close:
            raise CommandError("no game is under way, so there is nothing to save")
        return self._services.saves.write(name, self._snapshot())

    def load(self, name: str) -> None:
        self._require("load_state(self, engine, state)", "saves")
        self._require("save_state(self)", "saves")
        self._load(name, self._services.saves.read(name))

    def apply(self, edit: Edit) -> None:
        """Redo an EDIT from the journal. Raise `CommandError` as the command did, or would now."""
        if edit.kind == "map":
            self.start_map(edit.name)
        elif edit.kind == "load":
            self._load(edit.name, as_save(edit.value))
        elif edit.kind == "notice":
            self.menus.notice = edit.value
        elif edit.value is None:
            self.show_menu(edit.name)
        else:
            self.abandon(edit.value)

    def _load(self, name: str, save: Save) -> None:
        if save.map:
            self._require("start_map(self, engine, map)", "maps")
            self._services.decls.require("mapDef", save.map)
        before = self._snapshot()
        self._journal(Edit("load", name, save._asdict()))
        outcome = self._restore(save)
        if why := outcome.error or (outcome.failure and outcome.failure.headline):
            # The save is as likely to be at fault as the game, so the game goes on from where it was.
            self._finish(self._restore(before))
            raise CommandError(f"the game could not load {name}: {why}")
        self.menus.close()
        self._conclude(outcome)

    def _start(self, name: str) -> Outcome:
        record = self._services.decls.find("mapDef", name)
        self.map = record.name
        return self._contain(lambda: self._game.start_map(self._api, Decl(record, self._api)))

    def _snapshot(self) -> Save:
        states: list[Any] = []
        outcome = self._contain(lambda: states.append(self._game.save_state()))
        if not states:
            raise CommandError(f"save_state failed: {outcome.failure.headline if outcome.failure else outcome.error}")
        return Save(self.map, self._api.random.getstate(), as_plain_data(states[0]))

    def _restore(self, save: Save) -> Outcome:
        outcome = self._start(save.map) if save.map else Outcome("ran")
        if outcome == Outcome("ran"):
            self._api.random.setstate(save.random)
            outcome = self._contain(lambda: self._game.load_state(self._api, as_plain_data(save.state)))
        return outcome

    def _conclude(self, outcome: Outcome) -> None:
        self._finish(outcome)
        if why := outcome.error or (outcome.failure and outcome.failure.headline):
            raise CommandError(why)

    def _require(self, method: str, feature: str) -> None:
        if not self.provides(method.partition("(")[0]):
            raise CommandError(f"this game has no {feature}: its class has no method {method}")

    def _journal(self, edit: Edit) -> None:
        self._api._core.record_edit(edit)

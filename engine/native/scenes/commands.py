"""The commands for a native game's maps, menus and saves."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...core.commands.registry import MapName, MenuName, SaveName, command
from ...core.engine import Engine
from ...core.errors import CommandError
from ..saves import Saves

if TYPE_CHECKING:
    from .scenes import Scenes


class SceneCommands:
    def __init__(self, engine: Engine, saves: Saves, find_scenes: Callable[[], "Scenes | None"]) -> None:
        self._find_scenes = find_scenes
        self._engine = engine
        self._saves = saves

    @command("map")
    def start_map(self, name: MapName) -> None:
        """Start the level that the mapDef NAME describes."""
        self._running().start_map(name)

    @command("menu")
    def menu(self, name: MenuName = "main") -> None:
        """Open a menu: the gui decl NAME."""
        self._running().show_menu(name)

    @command("closeMenu")
    def close_menu(self) -> None:
        """Go back one menu, as Escape does."""
        self._running().show_menu("")

    @command("saveGame", show=lambda _: "")
    def save(self, name: SaveName = "quick") -> str:
        """Save the map and the game's state under NAME."""
        path = self._running().save(name)
        self._engine.log.info(f"Saved the game as {name}.")
        return str(path)

    @command("loadGame")
    def load(self, name: SaveName = "quick") -> None:
        """Go back to what `saveGame` saved. If that does not work, the game goes on as it was."""
        self._running().load(name)
        self._engine.log.info(f"Loaded the game {name}.")

    @command("listSaves", show=lambda names: "\n".join(names) or "no game has been saved")
    def list_saves(self) -> list[str]:
        """List the saved games."""
        return self._saves.names()

    def _running(self) -> "Scenes":
        engine = self._engine
        if engine.state not in ("running", "paused"):
            raise CommandError(engine.boot.failure or f"the game has {engine.state}; `restart` starts it again")
        scenes = self._find_scenes()
        if scenes is None:
            raise CommandError("a hosted game has maps, menus and saves of its own making")
        return scenes

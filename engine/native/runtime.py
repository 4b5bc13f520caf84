"""The `Runtime` for games that run in our own process."""

from typing import TYPE_CHECKING

from ..core.boot import Step
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import FatalError, counted
from ..core.game import GameLibrary
from ..core.spec import GameSpec
from ..render.draw import DrawList
from ..systems.storage.run_store import RunStore
from .services import GameServices

if TYPE_CHECKING:
    from .game import NativeGame
    from .scenes.scenes import Scenes


class NativeRuntime:
    """Makes a session's native games, and gives access to the parts that only they have."""

    def __init__(
        self, engine: Engine, spec: GameSpec, services: GameServices, hang_seconds: Variable, store: RunStore
    ) -> None:
        self._engine = engine
        self._spec = spec
        self._services = services
        self._hang_seconds = hang_seconds
        self._store = store
        self._latest: NativeGame | None = None

    @property
    def scenes(self) -> "Scenes | None":
        """The game's maps, menus and saves, while a native game is loaded."""
        return self._game.scenes if self._game else None

    @property
    def draw_list(self) -> DrawList | None:
        """The game's whole picture, if it is one that any renderer can make."""
        return self._game.drawn if self._game else None

    def new_game(self) -> GameLibrary:
        from .game import NativeGame  # A hosted game's start does not wait for this import.

        self._latest = NativeGame(self._spec, self._engine, self._services, self._hang_seconds, self._store)
        return self._latest

    def start_ui(self, step: Step) -> None:
        decls = self._services.decls
        guis = [decls.parsed(record) for record in decls.defined("gui")]
        step.facts = {record.name: record.problem or record.where for record in guis}
        if faulty := next((record for record in guis if record.problem), None):
            step.degrade(faulty.problem, warn=False)
        else:
            step.detail = f"the drop-down console, and {counted(len(guis), 'gui')} for menus and the HUD"

    def start_scene(self, step: Step, opens_menu: bool) -> None:
        engine = self._engine
        scenes = self.scenes
        assert scenes is not None
        if not engine.replay.is_foreign:
            engine.journal.note("setup", "menu", opens_menu)
        if engine.state != "ended":
            scenes.begin()
        if engine.failure is not None:
            raise FatalError(engine.failure.headline)
        saves = "saves" if scenes.provides("save_state") else "no saves"
        step.detail = f"{counted(len(self._services.decls.defined('mapDef')), 'map')}, {saves}"
        step.live_facts = lambda: self.scenes.facts() if self.scenes else {}

    def has_open_menu(self) -> bool:
        return self.scenes is not None and bool(self.scenes.menus.open)

    def return_to_menu(self, message: str) -> bool:
        return self.scenes is not None and self.scenes.abandon(message)

    @property
    def _game(self) -> "NativeGame | None":
        return self._latest if self._latest is self._engine.game else None

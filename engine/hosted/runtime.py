"""The `Runtime` for games that run unmodified in a process of their own."""

from typing import Literal

from ..core.boot import Step
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.game import GameLibrary
from ..core.spec import GameSpec
from ..probe.gl.modes import HAS_PBUFFERS, is_software
from ..probe.protocol import GLMode
from ..systems.sound.sound import Sound
from ..systems.storage.run_store import RunStore
from .typed_lines import TypedLines


class HostedRuntime:
    """Makes a session's hosted games. They bring their own menus and scenes."""

    def __init__(
        self,
        engine: Engine,
        spec: GameSpec,
        sound: Sound,
        hang_seconds: Variable,
        virtual_pads: Variable,
        gl_choice: Variable,
        store: RunStore,
        typed_lines: TypedLines,
    ) -> None:
        self._engine = engine
        self._spec = spec
        self._sound = sound
        self._hang_seconds = hang_seconds
        self._virtual_pads = virtual_pads
        self._gl_choice = gl_choice
        self._store = store
        self._typed_lines = typed_lines

    def new_game(self) -> GameLibrary:
        from .game import HostedGame  # A native game's start does not wait for this import.

        return HostedGame(
            self._spec,
            self._engine,
            self._sound,
            self._hang_seconds,
            self._virtual_pads.value,
            self._gl_mode(),
            self._store,
            self._typed_lines,
        )

    def start_ui(self, step: Step) -> None:
        step.detail = "the drop-down console; a hosted game draws its own menus"

    def start_scene(self, step: Step, opens_menu: bool) -> None:
        step.skip("a hosted game runs its own scenes")

    def has_open_menu(self) -> bool:
        return False

    def return_to_menu(self, message: str) -> bool:
        return False

    def _gl_mode(self) -> GLMode:
        """Choose where the game's OpenGL draws. There is a GPU if our own picture is drawn with one."""
        if not HAS_PBUFFERS:
            return "window"
        chosen: GLMode | Literal["auto"] = self._gl_choice.value
        if chosen != "auto":
            return chosen
        renderer = self._engine.boot.steps["gl"].facts.get("renderer", "") if self._engine.real_time else ""
        return "gpu" if renderer and not is_software(renderer) else "software"

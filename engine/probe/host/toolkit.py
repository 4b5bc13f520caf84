"""The interface between the host and a game library.

To add a library, implement `Toolkit` under `toolkits/`, and list it in `toolkit_table` and `toolkits/registry`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Protocol

from ..frame_report import FrameReport
from ..frame_request import DrawRequest
from ..objects.camera import Screen
from ..objects.scope import Scope
from ..probe import Capture
from ..protocol import Launch, PictureUse, RunFrame
from ..questions import AssetQuestion, AssetResult
from ..reload.codebase import Codebase
from ..snapshots.keeper import Roots
from ..snapshots.layouts import Surroundings
from ..threads.answers import Answers
from .asset_files import AssetFiles
from .lockstep import Lockstep
from .pixels import PixelWriter
from .startup_log import StartupLog

if TYPE_CHECKING:
    from ..problems.diagnosis import Diagnosis

Reporter = Callable[[FrameReport], None]
ScriptRunner = Callable[[ModuleType, str, CodeType], None]  # It takes the main module, its name and its code.


class HostServices(NamedTuple):
    """What the host offers to a toolkit."""

    launch: Launch
    lockstep: Lockstep  # The hooks report each input read, wait and present here, and take the time from here.
    pixels: PixelWriter  # Each present writes the picture here.
    startup: StartupLog
    music_length: Callable[[str], float | None]  # of a file in base 64; None if the engine cannot stream it
    assets: AssetFiles  # Each load of an image or a sound is reported here.
    answers: Answers  # It journals when the events that other threads post reach the loop.
    end_game: Callable[[BaseException], NoReturn]  # for a library that exits on the spot, with no handler run


class ToolkitState(Protocol):
    """What a snapshot keeps of a game library, besides the objects that the game holds."""

    surroundings: Surroundings

    def why_no_snapshots(self) -> str:
        """Return why the library has state at present that no snapshot can keep, or ""."""

    def roots(self) -> Roots:
        """Return the objects that hold the state of the hooks, and the screen."""

    def screen(self) -> object:
        """Return the object whose pixels are usually those of the last picture."""

    def set_up(self) -> Hashable:
        """Return a value for all that a snapshot cannot put back, such as the window's size. It must be quick."""

    def save(self) -> object:
        """Return the settings that the library holds outside any object."""

    def restore(self, saved: Any) -> None:
        """Put back the settings that `save` gave."""


class UnkeptState:
    """The `ToolkitState` of a library that no snapshot can keep. Its SURROUNDINGS serve only for the state's digest."""

    def __init__(self, surroundings: Surroundings, why: str) -> None:
        self.surroundings = surroundings
        self._why = why

    def why_no_snapshots(self) -> str:
        return self._why

    def roots(self) -> Roots:
        return []

    def screen(self) -> object:
        return None

    def set_up(self) -> Hashable:
        return None

    def save(self) -> object:
        return None

    def restore(self, saved: Any) -> None:
        pass


class Toolkit(Protocol):
    """Hooks one game library, so that the game's input, time, picture and sound go through the engine."""

    version: ClassVar[str]  # the library's name and version, as the user sees them
    sequence_types: ClassVar[Sequence[type]]  # its vectors and colours, which can be tuned as tuples can
    reporters: list[Reporter]  # Each is called at the end of every frame, and fills in its part of the report.
    state: ToolkitState

    def __init__(self, host: HostServices) -> None:
        """Install the hooks. This happens once, before any of the game is imported."""

    def script_runner(self, source: bytes, is_requested: bool) -> ScriptRunner | None:
        """Return what runs the main script, or None if Python does. IS_REQUESTED says that the user named a runner."""

    def held_objects(self) -> dict[str, object]:
        """Return the game's objects that only the library need hold, by the names to give them."""
        return {}

    def deliver_input(self, frame: RunFrame) -> None:
        """Make the input of FRAME available to the game, which is about to run it."""

    def use_pictures(self, use: PictureUse) -> None:
        """Save what work USE allows on the pictures of the next frames. A frame that is "shown" must be as usual."""

    def screen(self) -> Screen:
        """Return what the game has drawn, for picking and outlining objects."""

    def screen_buffer(self) -> memoryview | None:
        """Return the writable bytes that the game draws on, or None if they are not in this process's memory."""

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        """Begin to record the draw calls of the frame that is about to run."""

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        """Swap a saved image or sound into the game's objects. Raise `AssetError` if it cannot be decoded."""

    def code_reloaded(self) -> None:
        """Have the library find the methods that a reload has added to the game's classes."""

    def new_diagnosis(self, codebase: Codebase) -> Diagnosis:
        """Install the checks behind `diagnose`, with the library's own. None of the game has been imported yet."""

    def why_fork_is_unsafe(self) -> str:
        """Return why the library would not work in a forked copy of the process at present, or "" if it would."""

    def after_fork(self) -> None:
        """Make the library work in a new copy, and take and release each lock that its own threads use.

        A copy that hangs or exits here is discarded.
        """


ToolkitLoader = Callable[[], type[Toolkit]]  # It raises `ImportError` if the interpreter lacks the library.

"""The `Toolkit` for pyxel."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pyxel

from ...frame_report import FrameReport
from ...frame_request import DrawRequest
from ...host.real_pads import RealPads
from ...host.toolkit import HostServices, ScriptRunner, Toolkit
from ...objects.scope import Scope
from ...patching.imports import after_import
from ...probe import Capture
from ...protocol import PictureUse, RunFrame
from ...questions import AssetQuestion, AssetResult
from ...reload.codebase import Codebase
from . import views
from .assets import Assets
from .banks import FirstBanks
from .canvases import Canvases
from .channels import Channels
from .display import Display
from .files import Files
from .input import Input
from .kept_state import PyxelState
from .loop import Loop
from .randomness import Randomness
from .screencast import Screencast
from .sounds import Sounds
from .views import PyxelScreen, Root

if TYPE_CHECKING:
    from ...problems.diagnosis import Diagnosis
    from ..pygame.guest_mixer import GuestMixer


class PyxelToolkit(Toolkit):
    """Replaces pyxel's loop, window, input and sound."""

    sequence_types = ()
    version = f"pyxel {pyxel.VERSION}"

    def __init__(self, host: HostServices) -> None:
        self._frame = 0
        self._canvases = Canvases()
        self._input = Input()
        self._randomness = Randomness(host.launch["seed"])
        files = Files(host)
        self._sounds = Sounds(files)
        self._assets = Assets(files, self._canvases, self._sounds)
        self._channels = Channels(host, self._sounds)
        display = self._display = Display(host.pixels, self._canvases)
        screencast = Screencast(files)
        loop = self._loop = Loop(host, display, self._input, screencast)
        loop.on_reset.append(self._reset)
        self.reporters = [loop.report, display.report, self._input.report, self._report_sound, host.assets.report]
        if host.launch["uses_real_pads"]:
            self._real_pads = RealPads(first_number=host.launch["virtual_pads"])
            self.reporters.append(self._report_pads)
        self._root = Root(self._canvases.cameras)
        views.install()
        views.expose_banks()
        self._first_banks = FirstBanks()
        hooks = [display, self._input, self._channels, screencast]
        self.state = state = PyxelState(
            loop, hooks, self._randomness, [self._canvases, self._sounds, self._assets], self._first_banks
        )
        self._pygame_mixer: GuestMixer | None = None
        after_import("pygame", partial(self._host_pygame_mixer, host, state))

    def script_runner(self, source: bytes, is_requested: bool) -> ScriptRunner | None:
        return None

    def deliver_input(self, frame: RunFrame) -> None:
        self._frame = frame["number"]
        self._randomness.frame_began(self._frame)
        self._canvases.frame_began()
        self._input.expect(frame)

    def use_pictures(self, use: PictureUse) -> None:
        self._display.is_seen = use == "shown"

    def held_objects(self) -> dict[str, object]:
        return {"_pyxel": self._root}

    def screen(self) -> PyxelScreen:
        return PyxelScreen()

    def screen_buffer(self) -> memoryview | None:
        return None

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        from .capture import DrawCapture  # Most runs capture nothing, and start sooner without it.

        return DrawCapture(request, scope, self._canvases)

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        result = self._assets.swap(question)
        if self._pygame_mixer is not None and self._pygame_mixer.has_loaded(question["path"]):
            result["needs_restart"].append("the game plays it with pygame's mixer")
        return result

    def new_diagnosis(self, codebase: Codebase) -> Diagnosis:
        from .problems import pyxel_diagnosis

        return pyxel_diagnosis(codebase)

    def why_fork_is_unsafe(self) -> str:
        return ""  # pyxel has no window, no sound device and no threads here.

    def after_fork(self) -> None:
        if self._pygame_mixer is not None:
            self._pygame_mixer.after_fork()

    def _host_pygame_mixer(self, host: HostServices, state: PyxelState, pygame: Any) -> None:
        """Some games play their sound files with pygame."""
        if self._pygame_mixer is None and getattr(pygame, "mixer", None):  # A build may lack it.
            from ..pygame.guest_mixer import GuestMixer
            from ..pygame.kept_state import PygameState

            mixer = self._pygame_mixer = GuestMixer(host, self._channels.voices)
            self._channels.voices = mixer.voices
            self._loop.on_frame.append(mixer.post_endings)
            self._loop.on_reset.append(pygame.quit)
            state.keep_guest(mixer, PygameState.surroundings, pygame.mixer.get_init)

    def _report_sound(self, report: FrameReport) -> None:
        if self._pygame_mixer is not None:
            self._pygame_mixer.report(report)
        self._channels.report(report)

    def _report_pads(self, report: FrameReport) -> None:
        if changes := self._real_pads.take_changes():
            report["pads"] = changes

    def _reset(self) -> None:
        """Make pyxel as a new process has it."""
        self._canvases.restore(([], {}))
        self._first_banks.restore()
        self._assets.restore()
        self._channels.reset()
        self._input.reset()
        self._randomness.reset(self._frame)

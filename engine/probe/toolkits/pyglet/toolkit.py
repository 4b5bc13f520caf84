"""The `Toolkit` for pyglet 2 and arcade 3."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from ...causes.inputs import recognisers
from ...frame_report import FrameReport
from ...frame_request import DrawRequest
from ...gl.window import WHY_NO_SNAPSHOTS, GLWindow
from ...host.toolkit import HostServices, ScriptRunner, Toolkit, UnkeptState
from ...objects.camera import Screen
from ...objects.scope import Scope
from ...patching.imports import after_import
from ...probe import Capture
from ...protocol import PictureUse, RunFrame
from ...questions import AssetQuestion, AssetResult
from ...reload.codebase import Codebase
from . import displays, state, versions
from .audio import Audio
from .input_reads import recognise
from .inputs import Inputs, rebind_handlers
from .keyboard import Keyboard
from .loading import Loading
from .loop import Loop
from .mouse import Mouse
from .pads import Pads
from .views.cameras import PygletScreen
from .views.images import remember_uploads
from .windows import Windows

if TYPE_CHECKING:
    from ...problems.diagnosis import Diagnosis
    from ..pygame.guest_mixer import GuestMixer

_SEQUENCE_TYPES = {"pyglet.math": ("Vec2", "Vec3", "Vec4"), "arcade.types.color": ("Color",)}


def load(name: str) -> type[Toolkit]:
    """Return the toolkit for a game that uses NAME, pyglet or arcade. Raise `ImportError` if that is missing."""
    PygletToolkit.version = f"{name} {versions.installed_version(name)}".strip()
    return PygletToolkit


class PygletToolkit(Toolkit):
    """Replaces pyglet's window, event loop, gamepads and audio driver, as the game imports each."""

    version = ""
    sequence_types: ClassVar[list[type]] = []

    def __init__(self, host: HostServices) -> None:
        launch = host.launch
        after_import("pyglet", lambda pyglet: versions.require_supported(pyglet, launch["toolkit"] == "arcade"))
        self._gl_window = GLWindow(launch["gl_mode"], host.pixels, host.startup)
        displays.install(self._gl_window)
        self._inputs = inputs = Inputs()
        keyboard = Keyboard()
        for device in (keyboard, Mouse(keyboard)):
            inputs.translators.update(dict.fromkeys(device.kinds, device.translate))
        recognisers.append(partial(recognise, keyboard))
        pads = Pads(launch["virtual_pads"], launch["uses_real_pads"])
        inputs.on_pad = pads.apply
        loop = Loop(host.lockstep, host.answers, inputs)
        self._windows = Windows(host.lockstep, loop, inputs, self._gl_window, host.startup)
        self._loading = Loading(host.startup, host.assets)
        self._audio = Audio(host.lockstep, self._loading, host.music_length)
        self._pygame_mixer: GuestMixer | None = None
        after_import("pygame", partial(self._host_pygame_mixer, host))
        loop.before_posted = self._post_endings
        self.reporters = [inputs.report, self._windows.report, pads.report, self._report_sound, host.assets.report]
        self.state = UnkeptState(state.install(), WHY_NO_SNAPSHOTS)
        after_import("pyglet.image", remember_uploads)
        for name in _SEQUENCE_TYPES:
            after_import(name, self._add_sequence_types)

    def script_runner(self, source: bytes, is_requested: bool) -> ScriptRunner | None:
        return None

    def held_objects(self) -> dict[str, object]:
        return {} if self._windows.shown is None else {"window": self._windows.shown}

    def deliver_input(self, frame: RunFrame) -> None:
        self._inputs.frame_began(frame)

    def use_pictures(self, use: PictureUse) -> None:
        self._windows.use_pictures(use)

    def screen(self) -> Screen:
        return PygletScreen(self._gl_window.size)

    def screen_buffer(self) -> memoryview | None:
        return None

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        from ...gl.capture.capture import DrawCapture  # Most runs capture nothing, and start sooner without these.
        from .views.sprites import Sprites

        return DrawCapture(request, scope, self._gl_window, self.screen(), Sprites(self._windows.shown))

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        from .swapping import swap_asset  # Most runs swap nothing, and start sooner without it.

        result = swap_asset(question, self._loading, self._audio)
        if self._pygame_mixer is not None and self._pygame_mixer.has_loaded(question["path"]):
            result["needs_restart"].append("the game plays it with pygame's mixer")
        return result

    def code_reloaded(self) -> None:
        if self._windows.shown is not None:
            rebind_handlers(self._windows.shown)

    def new_diagnosis(self, codebase: Codebase) -> Diagnosis:
        from .problems import pyglet_diagnosis

        return pyglet_diagnosis(codebase)

    def why_fork_is_unsafe(self) -> str:
        return self._gl_window.why_fork_is_unsafe()

    def after_fork(self) -> None:
        if self._pygame_mixer is not None:
            self._pygame_mixer.after_fork()
        self._gl_window.bind_in_fork()

    def _host_pygame_mixer(self, host: HostServices, pygame: Any) -> None:
        """Many games play their music with pygame, which needs no FFmpeg."""
        if self._pygame_mixer is None and getattr(pygame, "mixer", None):  # A build may lack it.
            from ..pygame.guest_mixer import GuestMixer

            self._pygame_mixer = GuestMixer(host, self._audio.voices)
            self._audio.voices = self._pygame_mixer.voices

    def _post_endings(self) -> None:
        self._audio.post_endings()
        if self._pygame_mixer is not None:
            self._pygame_mixer.post_endings()

    def _report_sound(self, report: FrameReport) -> None:
        if self._pygame_mixer is not None:
            self._pygame_mixer.report(report)
        self._audio.report(report)

    def _add_sequence_types(self, module: Any) -> None:
        kinds = (getattr(module, name) for name in _SEQUENCE_TYPES[module.__name__])
        self.sequence_types.extend(kind for kind in kinds if issubclass(kind, tuple))

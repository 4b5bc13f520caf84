"""The `Toolkit` for pygame, pygame-ce and Pygame Zero."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pygame

from ...determinism.stable_hash import hash_by_counter
from ...frame_request import DrawRequest
from ...gl.views import GLScreen
from ...gl.window import GLWindow
from ...host.toolkit import HostServices, ScriptRunner, Toolkit
from ...objects.camera import Screen
from ...objects.scope import Scope
from ...patching.imports import after_import
from ...probe import Capture
from ...protocol import PictureUse, RunFrame
from ...questions import AssetQuestion, AssetResult
from ...reload.codebase import Codebase
from . import zero
from .assets.images import Images
from .clipping import Clipping
from .display import Display
from .events import EventQueue
from .kept_state import PygameState
from .keyboard import Keyboard
from .loading import Loading
from .mouse import Mouse
from .opengl import OpenGLDriver
from .pads import Pads
from .timing import Timing
from .views import PygameScreen
from .windows import hook_windows

if TYPE_CHECKING:
    from ...problems.diagnosis import Diagnosis
    from .mixer import Mixer
    from .music import Music


class PygameToolkit(Toolkit):
    """Replaces pygame's display, input, clocks and mixer. SDL itself runs on its dummy drivers."""

    sequence_types = (pygame.Color, pygame.math.Vector2, pygame.math.Vector3)
    version = f"{'pygame-ce' if getattr(pygame, 'IS_CE', False) else 'pygame'} {pygame.version.ver}"

    def __init__(self, host: HostServices) -> None:
        self._lockstep = lockstep = host.lockstep
        startup = host.startup
        self._sdl_stop = pygame.mixer.stop if pygame.mixer else None
        self._queue = queue = EventQueue(lockstep, host.answers)
        self._gl_window = GLWindow(host.launch["gl_mode"], host.pixels, startup)
        opengl = OpenGLDriver(self._gl_window)
        self._display = display = Display(lockstep, queue, host.pixels, startup, opengl)
        self._clipping = Clipping()
        keyboard = Keyboard(lockstep, queue, display)
        self._mouse = Mouse(lockstep, queue, display)
        pads = Pads(lockstep, queue, host.launch["virtual_pads"], host.launch["uses_real_pads"])
        queue.before_blocking = display.take_exposure
        self._timing = Timing(lockstep, queue)
        for device in (display, keyboard, self._mouse, pads):
            queue.translators.update(dict.fromkeys(device.kinds, device.translate))
        # Each adds to a frame's report, most of them only what has changed.
        self.reporters = [queue.report, display.report, self._timing.report, self._mouse.report, pads.report]
        self.reporters += [self._gl_window.report, host.assets.report]
        self._images = Images(host.assets)
        self._audio: tuple[Mixer, Music] | None = None
        loading = Loading(startup)
        loading.on_init.append(self._timing.start)
        loading.on_quit += [queue.stop_timers, pads.close_all]
        loading.on_display_quit += [queue.empty, keyboard.reset, self._mouse.reset, display.reset, opengl.reset]
        hook_windows(display)
        if pygame.mixer:  # A build may lack it.
            from .mixer import Mixer
            from .music import Music
            from .voices import Voices

            voices = Voices(lockstep)
            mixer = Mixer(lockstep, queue.sources, voices, startup, host.assets)
            music = Music(lockstep, queue.sources, voices, startup, host.music_length, host.assets)
            self._audio = mixer, music
            loading.on_mixer_quit += [mixer.reset, music.reset]
            self.reporters += [mixer.report, music.report, voices.report]
        hooks = [queue, display, keyboard, self._mouse, pads, self._timing, self._audio]
        state = self.state = PygameState(hooks, self._gl_window)
        opengl.keeping_settings = state.keeping_settings
        loading.on_quit.append(state.forget_custom_types)
        for kind in (pygame.sprite.Sprite, pygame.sprite.AbstractGroup):
            hash_by_counter(kind)
        after_import("pgzero.actor", lambda module: hash_by_counter(module.Actor))

    def script_runner(self, source: bytes, is_requested: bool) -> ScriptRunner | None:
        return zero.run if is_requested or zero.needs_runner(source) else None

    def deliver_input(self, frame: RunFrame) -> None:
        self._queue.frame = frame["number"]
        self._mouse.frame_began(frame["mouse_over"])
        for index, event in enumerate(frame["events"]):
            self._queue.expect(dict(event), index)

    def use_pictures(self, use: PictureUse) -> None:
        self._display.is_seen = use == "shown"
        self._gl_window.use_pictures(use)
        if use == "undrawn" and not self._gl_window.is_used:  # With OpenGL, its surfaces become textures.
            self._clipping.begin()
        else:
            self._clipping.end()

    def screen(self) -> Screen:
        return GLScreen(self._gl_window.size) if self._gl_window.is_open else PygameScreen()

    def screen_buffer(self) -> memoryview | None:
        return self._display.screen_buffer()

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        # Most runs capture nothing, and start sooner without these.
        if self._gl_window.is_open:
            from ...gl.capture.capture import DrawCapture as GLCapture
            from .capture.uploaded import PickCapture

            capture = GLCapture(request, scope, self._gl_window, self.screen())
            return capture if request["owners"] is None else PickCapture(request, scope, self._gl_window, capture)
        from .capture.capture import DrawCapture

        return DrawCapture(request, scope)

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        from .assets.swapping import swap_asset  # Most runs swap nothing, and start sooner without it.

        return swap_asset(question, scope, self._images, self._audio)

    def new_diagnosis(self, codebase: Codebase) -> Diagnosis:
        from .problems.install import pygame_diagnosis

        return pygame_diagnosis(codebase, self._lockstep, self._display)

    def why_fork_is_unsafe(self) -> str:
        return self._gl_window.why_fork_is_unsafe()  # The dummy drivers hold no device.

    def after_fork(self) -> None:
        if self._sdl_stop is not None and pygame.mixer.get_init():
            self._sdl_stop()
        self._gl_window.bind_in_fork()

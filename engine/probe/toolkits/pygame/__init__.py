"""All that is specific to pygame. The hooks go in once, before any of the game is imported."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pygame

from ...determinism.stable_hash import hash_by_counter
from ...host.lockstep import Lockstep
from ...host.pixels import PixelWriter
from ...host.startup_log import StartupLog
from ...patching.imports import after_import
from .display import Display
from .events import EventQueue
from .keyboard import Keyboard
from .loading import Loading
from .mouse import Mouse
from .pads import Pads
from .timing import Timing
from .views import PygameScreen
from .windows import hook_windows


class PygameHooks:
    sequence_types = (pygame.Color, pygame.math.Vector2, pygame.math.Vector3)
    screen = PygameScreen
    version = f"{'pygame-ce' if getattr(pygame, 'IS_CE', False) else 'pygame'} {pygame.version.ver}"

    def __init__(
        self,
        lockstep: Lockstep,
        pixels: PixelWriter,
        startup: StartupLog,
        ask: Callable[..., Any],
        launch: dict[str, Any],
    ) -> None:
        self._sdl_stop = pygame.mixer.stop if pygame.mixer else None
        self._queue = queue = EventQueue(lockstep)
        self._display = display = Display(lockstep, queue, pixels, startup)
        self.keep_picture = display.keep_picture
        keyboard = Keyboard(lockstep, queue, display)
        self._mouse = Mouse(lockstep, queue, display)
        pads = Pads(lockstep, queue, launch["pads"], launch["real_pads"])
        queue.before_blocking = display.take_exposure
        self._timing = Timing(lockstep, queue)
        for device in (display, keyboard, self._mouse, pads):
            queue.translators.update(dict.fromkeys(device.kinds, device.translate))
        # Each adds to a frame's report, most of them only what has changed.
        self.reporters = [queue.report, display.report, self._timing.report, self._mouse.report, pads.report]
        loading = Loading(startup)
        loading.on_init.append(self._timing.start)
        loading.on_quit += [queue.stop_timers, pads.close_all]
        loading.on_display_quit += [queue.empty, keyboard.reset, self._mouse.reset, display.reset]
        hook_windows(display)
        if pygame.mixer:  # A build may lack it.
            from .mixer import Mixer
            from .music import Music
            from .voices import Voices

            voices = Voices(lockstep)
            mixer, music = Mixer(lockstep, queue, voices, startup), Music(lockstep, queue, voices, startup, ask)
            loading.on_mixer_quit += [mixer.reset, music.reset]
            self.reporters += [mixer.report, music.report, voices.report]
        for kind in (pygame.sprite.Sprite, pygame.sprite.AbstractGroup):
            hash_by_counter(kind)
        after_import("pgzero.actor", lambda module: hash_by_counter(module.Actor))

    def deliver(self, number: int, events: list[dict[str, Any]], mouse_over: bool) -> None:
        self._queue.frame = number
        self._mouse.frame_began(mouse_over)
        for index, event in enumerate(events):
            self._queue.expect(event, index)

    def take_locks(self) -> None:
        """Take and release each lock that one of SDL's own threads uses."""
        if self._sdl_stop is not None and pygame.mixer.get_init():
            self._sdl_stop()

"""Stands in for pyxel's life cycle: `init`, `run`, `flip`, `show`, `quit` and `reset`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import pyxel

from ...durations import from_us
from ...frame_report import FrameReport
from ...host.entry import Rerun
from ...host.toolkit import HostServices
from ...host.unsupported import LaunchError
from .display import Display
from .files import unwatched
from .handles import SCREEN
from .input import Input
from .patching import replace, wrap
from .screencast import Screencast

_DEFAULT_FPS = 30
# With Alt, these work pyxel's window and its capture tools, and never reach the game.
_SHORTCUT_KEYS = (*map(ord, "123890"), pyxel.KEY_RETURN)


class Loop:
    """Runs the game's frames, each with one update, at exactly its frame rate."""

    def __init__(self, host: HostServices, display: Display, input: Input, screencast: Screencast) -> None:
        self.on_frame: list[Callable[[], None]] = []  # They are called as each begins.
        self.on_reset: list[Callable[[], None]] = []
        self.resets = 0
        self._lockstep = host.lockstep
        self._startup = host.startup
        self._end_game = host.end_game
        self._display = display
        self._input = input
        self._screencast = screencast
        self._has_screen = False  # Rust's `init` can be called only once in a process.
        self._is_started = False
        self._is_resetting = False
        self._fps = _DEFAULT_FPS
        self._quit_key = pyxel.KEY_ESCAPE
        self._began_us = 0  # of pyxel's present frame
        wrap(pyxel, "init", self._init)
        replace(self, "run show flip quit reset")

    def report(self, report: FrameReport) -> None:
        report["budget_ms"] = from_us(round(1e6 / self._fps)) if self._is_started else 0

    def run(self, update: Callable[[], object], draw: Callable[[], object]) -> NoReturn:
        self._require_init()
        if not self._lockstep.may_end_frame:
            raise RuntimeError("pyxel.run cannot be called from here, because it would never return")
        if not self._lockstep.has_started:
            self._lockstep.rest(0, is_real=False)
        while True:
            self._begin_frame()
            try:
                update()
                draw()
            except Rerun:
                raise
            except BaseException as error:  # pyxel exits, so no handler round `run` ever sees it.
                self._end_game(error)
            self._end_frame()

    def show(self) -> NoReturn:
        self._require_init()
        width, height = SCREEN.width, SCREEN.height
        kept = pyxel.Image(width, height)
        kept.blt(0, 0, SCREEN, 0, 0, width, height)
        self._display.present()
        self.run(lambda: None, lambda: pyxel.blt(0, 0, kept, 0, 0, width, height))

    def flip(self) -> None:
        self._require_init()
        if self._lockstep.may_end_frame:
            self._end_frame()
            self._begin_frame()
        else:
            self._display.present()

    def quit(self) -> NoReturn:
        if self._lockstep.may_end_frame:
            self._end_game(SystemExit())
        raise SystemExit

    def reset(self) -> None:
        if not self._lockstep.may_end_frame:
            raise RuntimeError("pyxel.reset works only in the game's own frames. Use the command `restart`.")
        if self._is_started:
            self._is_resetting = True
            raise Rerun(self._prepare_to_rerun)

    def _init(
        self,
        real: Any,
        /,
        width: int,
        height: int,
        title: str | None = None,
        fps: int | None = None,
        quit_key: int | None = None,
        display_scale: int | None = None,
        capture_scale: int | None = None,
        capture_sec: int | None = None,
        headless: bool | None = None,
    ) -> None:
        if not self._lockstep.is_game_thread:
            raise LaunchError("this game calls pyxel.init in a second thread, which is not supported.")
        folder = os.path.abspath(os.path.dirname(sys._getframe(1).f_code.co_filename))
        rate = _DEFAULT_FPS if fps is None else fps
        is_valid = hasattr(rate, "__index__") and rate > 0  # If not, pyxel is about to say so.
        own_rate, own_seconds = self._screencast.prepare(rate, capture_sec) if is_valid else (rate, None)

        def start() -> None:
            if self._has_screen and not self._is_started and is_valid:
                pyxel.resize(width, height)
                return
            with _no_devices():
                real(width, height, title, own_rate, quit_key, display_scale, capture_scale, own_seconds, True)

        self._startup.timed("pyxel.init", start, lambda _: f"{width}x{height} at {rate} frames a second")
        os.chdir(folder)
        self._has_screen = self._is_started = True
        self._fps = int(rate)
        self._quit_key = pyxel.KEY_ESCAPE if quit_key is None else quit_key
        self._began_us = self._lockstep.now_us
        self._display.open(title, display_scale)

    def _require_init(self) -> None:
        if not self._is_started:
            raise RuntimeError("Pyxel not initialized")

    def _begin_frame(self) -> None:
        input = self._input
        self._began_us = self._lockstep.now_us
        input.begin_frame()
        for callback in self.on_frame:
            callback()
        if input.wants_to_quit or input.take_press(self._quit_key):
            self.quit()
        if input.is_down(pyxel.KEY_ALT):
            for key in _SHORTCUT_KEYS:
                input.take_press(key)
            self._is_resetting |= input.take_press(pyxel.KEY_R)
        if self._is_resetting:  # Or the game has caught the `Rerun`, in a bare `except`.
            self.reset()

    def _end_frame(self) -> None:
        variables = self._input.variables
        self._display.draw_cursor(variables["mouse_x"], variables["mouse_y"])
        self._display.present()
        self._screencast.capture()
        self._lockstep.presented()
        # The frames are not all equally long, so that each second has exactly as many as it should.
        count = variables["frame_count"]
        period_us = (count + 1) * 10**6 // self._fps - count * 10**6 // self._fps
        self._lockstep.rest(from_us(max(0, self._began_us + period_us - self._lockstep.now_us)), is_real=False)
        variables["frame_count"] += 1  # Not sooner, so that a paused game has the count that its frame saw.

    def _prepare_to_rerun(self) -> None:
        self._is_started = self._is_resetting = False
        self.resets += 1
        for callback in self.on_reset:
            callback()


@contextmanager
def _no_devices() -> Iterator[None]:
    """Keep pyxel's `init` from starting its sound thread, from saying so, and from keeping Ctrl+C and our folder."""
    driver = os.environ.get("SDL_AUDIODRIVER", "dummy")
    folder = os.getcwd()
    interrupt = signal.getsignal(signal.SIGINT)
    with unwatched(), open(os.devnull, "wb") as nowhere:
        output = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
    os.environ["SDL_AUDIODRIVER"] = "none"
    try:
        yield
    finally:
        os.environ["SDL_AUDIODRIVER"] = driver
        os.chdir(folder)
        with unwatched():
            os.dup2(output, 1)
            os.close(output)
        if interrupt is not None:
            signal.signal(signal.SIGINT, interrupt)

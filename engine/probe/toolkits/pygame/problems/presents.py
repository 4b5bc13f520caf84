"""Checks for two presents in a pass, for none at all, and for `set_mode` in the loop."""

from __future__ import annotations

import ast
import zlib
from types import FrameType
from typing import Any

import pygame
from pygame import Surface

from ....problems.check import Check, Streaks
from ....problems.observer import Observer, Place
from ....problems.statements import chain_of
from ..copying import to_bytes
from ..display import Display
from .drawing import Draw, Drawing, Present

_MAX_PRESENTS = 8  # that are compared in one frame
_UNPRESENTED_FRAMES = 30


class TwoPresents(Check):
    """Looks for a whole picture that is shown on the way to the one that the frame ends with."""

    kind = "two presents in a pass"
    why = "The window shows the unfinished picture and the finished one in turn, so what is drawn in between flickers."
    fix = "Call `flip` or `update` once in each pass, after all the drawing."

    def __init__(self, observer: Observer, drawing: Drawing) -> None:
        super().__init__(observer)
        self._presents: list[tuple[Present, int | None]] = []  # each with its picture's hash
        self._is_hashing = False  # Most games present once, and a hash takes time.
        self._shown: int | None = None
        self._streaks = Streaks(observer, frames=3)
        drawing.on_present.append(self._presented)

    def frame_ended(self) -> None:
        presents, self._presents = self._presents, []
        before, self._shown = self._shown, presents[-1][1] if presents else self._shown
        self._is_hashing = any(present.parts is None for present, _ in presents[:-1])
        for present, picture in presents[:-1]:
            last = presents[-1][0].place
            is_between = present.parts is None and picture not in (None, before, self._shown)
            if is_between and present.place is not None and (since := self._streaks.note(present.place)):
                again = "and then it presents another" if last == present.place else f"and {last} presents another"
                self.report(present.place, f"This line presents a picture, {again} in the same pass.", since)

    def _presented(self, present: Present) -> None:
        del self._presents[_MAX_PRESENTS:]
        is_hashed = self._is_hashing or self.observer.frame <= 1
        self._presents.append((present, zlib.crc32(Surface.get_buffer(present.surface).raw) if is_hashed else None))


class NothingPresented(Check):
    """Looks for frames in a row that draw on the screen, while the window goes on showing something else."""

    kind = "nothing presented"
    why = "Drawing changes only a surface in memory, so the window stays as it was."
    fix = "Call `pygame.display.flip()` at the end of each pass."

    def __init__(self, observer: Observer, drawing: Drawing, display: Display) -> None:
        super().__init__(observer)
        self._display = display
        self._presented_in = -1
        self._drawn_at: Place | None = None  # last in this frame
        self._frames = 0  # that have drawn since the last present
        self._first = 0
        drawing.on_draw.append(self._drew)
        drawing.on_present.append(self._presented)

    def frame_ended(self) -> None:
        observer = self.observer
        place, self._drawn_at = self._drawn_at, None
        if place is None:
            return
        self._first = self._first if self._frames else observer.frame
        self._frames += 1
        is_due = self._frames % _UNPRESENTED_FRAMES == 0
        is_due |= observer.frame == observer.last_frame and self._frames >= observer.enough(10)
        screen = pygame.display.get_surface()
        if is_due and screen is not None and to_bytes(screen, "RGB") != to_bytes(self._display.shown(), "RGB"):
            seen = f"This line has drawn on the screen in {self._frames} frames, and nothing has presented the result."
            if (named := self._only_named()) is not None:
                place, seen = named, "This line names the function that presents, but has no `()` to call it."
            if not any(found.first == self._first and found.place != place for found in self.found.values()):
                self.report(place, seen, self._first)

    def _only_named(self) -> Place | None:
        for module in self.observer.codebase.modules:
            for statement in self.observer.statements_of(module.file).all:
                node = statement.node
                if isinstance(node, ast.Expr) and chain_of(node.value)[-2:] in (
                    ("display", "flip"),
                    ("display", "update"),
                ):
                    return self.observer.place_at(module.file, node.lineno)
        return None

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        now = self.observer.frame
        if now and self._presented_in < now - 1 and draw.target is pygame.display.get_surface():
            self._drawn_at = self.observer.place_of(caller) or self._drawn_at

    def _presented(self, present: Present) -> None:
        if present.parts != []:  # A rectangle that is empty belongs to something that has left the screen.
            self._presented_in = self.observer.frame
            self._drawn_at = None
            self._frames = 0


class ModeSetInLoop(Check):
    """Counts the frames in a row in which one line has set the same mode."""

    kind = "set_mode in the loop"
    why = "Each call sets the window up again and clears it, which is slow and makes it flicker."
    fix = "Call `set_mode` once, before the loop, and again only when the size changes."

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        self._streaks = Streaks(observer, frames=5)
        observer.watch(pygame.display, "set_mode", self._set)

    def _set(self, caller: FrameType, screen: Surface, /, *arguments: Any, **named: Any) -> None:
        place = self.observer.place_of(caller)
        if place is not None and (since := self._streaks.note((place, size := screen.get_size()))):
            self.report(place, "This line calls `set_mode` in every frame, for the same {}x{}.".format(*size), since)

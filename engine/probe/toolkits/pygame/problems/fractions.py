"""Checks for a fraction of a pixel that is lost in a `Rect`."""

from __future__ import annotations

import ast
import copy
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from pygame import Rect

from ....patching.built_in_types import replace_member
from ....problems.check import Check
from ....problems.observer import Observer, Place
from ....problems.rewrite import SourceHooks
from ....problems.statements import RECT_POSITIONS, chains_in

_MIN_FRAMES = 3  # in which one rect has lost something
_MIN_PIXELS = 1.0
# A copy that feels ahead of a rect, whose position is kept as a float, seems to lose anything short of this.
_MIN_PIXELS_IF_REBUILT = 2.0
_MIN_SHARE = 0.03  # of the distance that the line asked for
_FORGET_AFTER_FRAMES = 120
_MAX_COMPARED = 20
_NOISE = 1e-6
_X_ONLY = ("x", "left", "right", "centerx")
_Y_ONLY = ("y", "top", "bottom", "centery")


class _Run:
    """The moves of one rect along one axis, since it was last put somewhere."""

    def __init__(self, rect: Rect, frame: int) -> None:
        self.rect = rect
        self.last = frame
        self.frames = 1
        self.asked = self.lost = 0.0
        self.is_rebuilt = False  # If so and it has never moved, it may be a copy that is only for drawing.
        self.has_moved = self.is_over = False


class _Items:
    """Stands in for a rect while one of its items is set, which Python does with no look at the class's members."""

    def __init__(self, rect: Rect, store: Callable[[FrameType, Rect, Any, Any], None]) -> None:
        self._rect = rect
        self._store = store

    def __getitem__(self, key: Any) -> Any:
        return self._rect[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._store(sys._getframe(1), self._rect, key, value)


class LostFraction(Check):
    """Follows each rect that is moved on from where it is by an amount that is not whole.

    Setting a rect from a position that is kept as a float loses nothing for good, and begins its count again.
    """

    kind = "fraction lost in a Rect"
    why = (
        "A Rect holds whole numbers, so the fraction is cut off at every move. "
        "It goes faster left and up than right and down, and at less than a pixel a frame it may not move at all."
    )
    fix = "Keep the position in a float or a Vector2 and copy that to the rect, or use an FRect."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._runs: dict[tuple[int, int], _Run] = {}  # by the rect's id and the axis
        self._noted: dict[tuple[Place, int], list[_Run]] = {}  # by line and axis, in this frame
        self._noted_before = self._noted
        self._is_relative: dict[Place, bool] = {}
        for name in RECT_POSITIONS:
            replace_member(Rect, name, self._watched(name))
        hooks.on_item_store = lambda value: _Items(value, self._store_item) if issubclass(type(value), Rect) else value
        observer.watch(Rect, "move_ip", self._moved)
        observer.watch(Rect, "move", self._moved)

    def frame_ended(self) -> None:
        now = self.observer.frame
        self._noted_before, self._noted = self._noted, {}
        # `move` makes many rects that are used once.
        self._runs = {
            key: run
            for key, run in self._runs.items()
            if now - run.last < (_FORGET_AFTER_FRAMES if run.frames > 1 else 2)
        }

    def _watched(self, name: str) -> property:
        real = vars(Rect)[name]
        read, write = real.__get__, real.__set__
        axes = (0,) if name in _X_ONLY else (1,) if name in _Y_ONLY else (0, 1)

        def store(rect: Rect, value: Any) -> None:
            if type(value) is int and not self._runs:
                write(rect, value)
                return
            before = read(rect)
            write(rect, value)
            try:
                moves = (before, value, read(rect)) if len(axes) == 2 else ([before], [value], [read(rect)])
                self._stored(sys._getframe(1), rect, axes, *moves)
            except Exception:
                self.observer.failed()

        return property(read, store)

    def _store_item(self, caller: FrameType, rect: Rect, key: Any, value: Any) -> None:
        before = Rect.__getitem__(rect, slice(2))
        rect[key] = value
        try:
            if type(key) is not int:  # as in `rect[:2] = position`
                for axis in (0, 1):
                    self._forget(id(rect), axis)
            elif key in (0, 1):
                self._stored(caller, rect, [key], [before[key]], [value], [Rect.__getitem__(rect, key)])
        except Exception:
            self.observer.failed()

    def _stored(self, caller: FrameType, rect: Rect, axes: Sequence[int], before: Any, asked: Any, after: Any) -> None:
        key = id(rect)
        while caller.f_code.co_name == "__setattr__" and caller.f_back is not None:  # as Pygame Zero's rect has
            caller = caller.f_back
        if len(asked) != len(axes) or not self.observer.is_games(caller):
            return
        for axis, old, wanted, new in zip(axes, before, asked, after, strict=True):
            if wanted == new and (key, axis) not in self._runs:
                continue
            place = self.observer.line_of(caller)
            if not self._moves_on(place):
                place = self._line_that_sets_property(caller) or place
            if self._moves_on(place):
                self._note(place, rect, axis, wanted - old, new - old)
            else:
                self._forget(key, axis)

    def _line_that_sets_property(self, frame: FrameType) -> Place | None:
        """Return the calling line, if FRAME is the setter of a property that stands for the rect's position."""
        name = frame.f_code.co_name
        if name not in RECT_POSITIONS and name != "pos":
            return None
        place = self.observer.place_of(frame.f_back)
        statement = place and self.observer.statements_of(place.file).at(place.line)
        return place if statement and any(target[-1] == name for target, _ in statement.assignments) else None

    def _forget(self, key: int, axis: int) -> None:
        if (run := self._runs.pop((key, axis), None)) is not None:
            run.is_over = True

    def _moved(self, caller: FrameType, result: Rect | None, rect: Rect, /, *arguments: Any, **named: Any) -> None:
        asked = arguments if len(arguments) == 2 else arguments[0] if arguments else ()
        if len(asked) != 2 or not self.observer.is_games(caller):
            return
        moved = rect if result is None else result
        for axis, step in enumerate(asked):
            if (run := self._runs.get((id(rect), axis))) is not None and moved is not rect:
                twin = self._runs[id(moved), axis] = copy.copy(run)
                twin.rect = moved
            if step != int(step):
                self._note(self.observer.line_of(caller), moved, axis, step, int(step))

    def _moves_on(self, place: Place) -> bool:
        """Whether the statement at PLACE computes the rect's new position from its old one."""
        if place not in self._is_relative:
            statement = self.observer.statements_of(place.file).at(place.line)
            is_relative = statement is not None and (
                isinstance(statement.node, ast.AugAssign) or _reads_item_that_it_sets(statement.node)
            )
            for target, value in [] if statement is None else statement.assignments:
                if statement is not None and target[-1] in RECT_POSITIONS:
                    reads = (
                        statement.reads if len(statement.assignments) == 1 else [*chains_in(value), *statement.reads]
                    )
                    is_relative |= any(_is_same_axis(read, target) for read in reads)
            self._is_relative[place] = is_relative
        return self._is_relative[place]

    def _note(self, place: Place, rect: Rect, axis: int, asked: float, got: int) -> None:
        lost = abs(asked - got)
        if lost < _NOISE:
            return
        now = self.observer.frame
        if (run := self._runs.get((id(rect), axis))) is None:
            run = self._runs[id(rect), axis] = self._run_before(place, rect, axis, got) or _Run(rect, now)
            run.rect = rect
        if len(self._noted.setdefault((place, axis), [])) < _MAX_COMPARED:
            self._noted[place, axis].append(run)
        run.has_moved |= got != 0
        run.frames += run.last < now
        run.last = now
        run.asked += abs(asked)
        run.lost += lost
        is_sure = run.frames >= _MIN_FRAMES and (run.has_moved or not run.is_rebuilt)
        min_pixels = _MIN_PIXELS_IF_REBUILT if run.is_rebuilt else _MIN_PIXELS
        if is_sure and run.lost >= max(min_pixels, _MIN_SHARE * run.asked):
            seen = f"This line moves a Rect by {asked:.4g} along {'xy'[axis]}, but it goes {got}, as the fraction is "
            seen += f"truncated. It was out by {run.lost:.3g} of {run.asked:.3g} pixels within {run.frames} frames."
            self.report(place, seen)

    def _run_before(self, place: Place, rect: Rect, axis: int, got: int) -> _Run | None:
        """Return the run of the rect that RECT has replaced, as by `image.get_rect(center=rect.center)`."""
        for run in self._noted_before.get((place, axis), ()):
            old = run.rect
            is_same_place = old[axis] == rect[axis] - got or old.center[axis] == rect.center[axis] - got
            if is_same_place and not run.is_over:
                twin = copy.copy(run)
                twin.is_rebuilt = True
                return twin
        return None


def _reads_item_that_it_sets(node: ast.stmt) -> bool:
    """Whether NODE is like `rect[0] = rect[0] + speed`."""
    items = [part for part in ast.walk(node) if isinstance(part, ast.Subscript)]
    stored = {ast.unparse(item) for item in items if isinstance(item.ctx, ast.Store)}
    return any(isinstance(item.ctx, ast.Load) and ast.unparse(item) in stored for item in items)


def _is_same_axis(read: tuple[str, ...], target: tuple[str, ...]) -> bool:
    """Whether READ is a position of the rect that TARGET is one of, and not only along the other axis."""
    length = len(target) - 1
    if read[:length] != target[:length] or len(read) <= length or read[length] not in RECT_POSITIONS:
        return False
    names = {read[length], target[-1]}
    return names.isdisjoint(_X_ONLY) or names.isdisjoint(_Y_ONLY)

"""Lists the attempts at the present loop. An attempt is the loop's frames, played with certain values of the cvars."""

import colorsys
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.journal.journal import Edit
from ..core.service import Service
from ..probe.observations import SampleResult
from .queries import Color, Point

MAX_PINNED = 20

_MAX_EARLIER = 8  # attempts that are neither pinned nor part of the sweep
_EDITS_WITHOUT_EFFECT = ("redraw", "notice", "focus")
_COLORS: tuple[Color, ...] = (
    (255, 92, 92),
    (255, 160, 50),
    (245, 225, 60),
    (100, 220, 90),
    (60, 220, 220),
    (90, 150, 255),
    (190, 120, 255),
    (255, 150, 205),
    (200, 170, 130),
    (200, 205, 215),
)
_GOLDEN_TURN = 0.382  # Hues that are this far apart never come close to repeating.


@dataclass
class Measurements:
    """What an attempt gave after each frame. There are fewer results than frames if the game stopped early."""

    expression: str  # or "" for only a trail
    results: list[SampleResult] = field(default_factory=list)
    positions: list[Point | None] = field(default_factory=list)  # of the object that leaves the trail, in the world
    problem: str = ""

    def numbers(self) -> list[float | None]:
        """Return the results, with None for each one that is not a number."""
        return [result + 0 if isinstance(result, int | float) else None for result in self.results]

    def extremes(self) -> tuple[float | None, float | None]:
        """Return the least and the greatest of the numbers."""
        known = [number for number in self.numbers() if number is not None]
        return min(known, default=None), max(known, default=None)


@dataclass(eq=False)
class Attempt:
    """One way to play the loop."""

    values: dict[str, Any]  # of each cvar that has been changed or swept in this loop
    other_edits: tuple[tuple[int, Edit], ...]  # such as pokes, reloads and sets within the loop, with their frames
    number: int = 0
    is_swept: bool = False
    is_pinned: bool = False
    measurements: Measurements | None = None
    color: Color | None = None

    def plays_like(self, other: "Attempt") -> bool:
        return self.values == other.values and self.other_edits == other.other_edits

    def has_the_game_of(self, other: "Attempt") -> bool:
        """Return whether the two differ in nothing but cvars."""
        own, others = ([each for each in one.other_edits if each[1].kind != "set"] for one in (self, other))
        return own == others


class Attempts(Service):
    """Notes each attempt that the user makes, and holds those that were swept or pinned until the loop ends."""

    def __init__(self, engine: Engine, is_sliding: Callable[[], bool]) -> None:
        self.serial = 0  # grows with each change to the list
        self.sweeps_done = 0
        self.on_change: Callable[[], None] = lambda: None
        self._engine = engine
        self._is_sliding = is_sliding
        self._is_stale = False
        self.reset()

    def reset(self) -> None:
        """Forget every attempt, and begin with the loop as it is now."""
        self.loop = self._engine.replay.loop
        self.entries: list[Attempt] = []
        self.present = Attempt({}, ())  # It is not in the list, but one that plays like it is.
        self.expression = ""  # the one that is plotted
        self.warning = ""  # about the sweep
        self._run = self._engine.run
        self._numbers = itertools.count(1)
        self._reloaded_values: list[tuple[Edit, str, Any]] = []  # what a reload is known to have made of a cvar
        self._opening_values = {} if self.loop is None else self._read_edits(self.loop)[0]
        self._changed()

    def game_changed(self, is_ready: bool) -> None:
        self._is_stale |= not is_ready

    def between_frames(self) -> None:
        if self._has_loop_changed() or (self._is_stale and not self._is_sliding()):
            self.update()

    def update(self) -> None:
        """Bring the list up to date with the loop and its edits."""
        self._is_stale = False
        if self._has_loop_changed():
            self.reset()
        if self.loop is None:
            return
        values, other_edits = self._read_edits(self.loop)
        for name, value in values.items():
            if name not in self._opening_values or self._opening_values[name] != value:
                self.include(name)
        present = Attempt({name: values.get(name, was) for name, was in self.present.values.items()}, other_edits)
        if self.entries and present.plays_like(self.present):
            return
        self.present = present
        self._tidy()

    def include(self, name: str) -> None:
        """Add the cvar NAME to the values of every attempt, as it was when the loop began."""
        if name in self.present.values:
            return
        starting = self._engine.journal.tables["starting"]
        variable = self._engine.cvars.find(name)
        value = self._opening_values.get(name, starting.get(name, variable and variable.default))
        for attempt in (self.present, *self.entries):
            attempt.values[name] = value

    def note_reloaded_value(self, name: str, value: Any) -> None:
        """Take VALUE as the present one of NAME, if a reload has put it in place of the one that the user set."""
        assert self.loop is not None
        edits = self.present.other_edits
        reloads = [edit for frame, edit in edits if edit.kind == "reload" and frame <= self.loop[0]]
        is_set_midway = any(edit[:2] == ("set", name) for _, edit in edits)
        if reloads and not is_set_midway and value != self.present.values[name]:
            self._reloaded_values.append((reloads[-1], name, value))
            self.update()

    def find(self, number: int | None) -> Attempt:
        """Return the attempt with that NUMBER, or with None the present one."""
        for attempt in self.entries:
            if attempt.number == number or (number is None and attempt.plays_like(self.present)):
                return attempt
        raise CommandError(f"there is no attempt {number}; `attempts` lists them")

    def edits_for(self, attempt: Attempt) -> list[Edit]:
        """Return the edits that turn the present attempt into ATTEMPT."""
        present = self.present
        set_midway = {each[1].name for each in present.other_edits if each not in attempt.other_edits}
        return [
            Edit("set", name, value)
            for name, value in attempt.values.items()
            if value != present.values[name] or name in set_midway
        ]

    def take_sweep(self, swept: Sequence[Attempt], expression: str, warning: str) -> None:
        """Put SWEPT at the top of the list, in place of the last sweep's attempts that are not pinned."""
        others = [
            attempt
            for attempt in self.entries
            if attempt.is_pinned or not (attempt.is_swept or any(map(attempt.plays_like, swept)))
        ]
        for attempt in others:
            attempt.is_swept = False
        self.entries = [*swept, *others]
        for attempt in swept:
            attempt.number = next(self._numbers)
            attempt.color = self._free_color()
        self.expression = expression
        self.warning = warning
        self.sweeps_done += 1
        self._tidy()

    def pin(self, attempt: Attempt, measurements: Measurements) -> None:
        """Keep ATTEMPT, with its MEASUREMENTS, until it is unpinned or the loop ends."""
        attempt.is_pinned = True
        attempt.measurements = measurements
        attempt.color = attempt.color or self._free_color()
        self.expression = measurements.expression or self.expression
        self._tidy()

    def unpin(self, attempts: Sequence[Attempt]) -> None:
        """Unpin ATTEMPTS. One that is not part of the sweep loses its curve and its trail."""
        for attempt in attempts:
            attempt.is_pinned = False
            if not attempt.is_swept:
                attempt.measurements = attempt.color = None
        self._tidy()

    def clear_sweep(self) -> None:
        """Drop the sweep's attempts, but for those that are pinned."""
        self.entries = [attempt for attempt in self.entries if attempt.is_pinned or not attempt.is_swept]
        for attempt in self.entries:
            attempt.is_swept = False
        self.warning = ""
        self._tidy()

    def _has_loop_changed(self) -> bool:
        return self.loop != self._engine.replay.loop or self._run != self._engine.run

    def _read_edits(self, loop: tuple[int, int]) -> tuple[dict[str, Any], tuple[tuple[int, Edit], ...]]:
        """Return the values that the user has set by the loop's start, and the other edits that bear on the loop."""
        first, last = loop
        values = {}
        other_edits = []
        for frame, edits in sorted(self._engine.journal.edits.items()):
            for edit in edits:
                if edit.by_game or edit.kind in _EDITS_WITHOUT_EFFECT or frame >= last:
                    continue
                if edit.kind == "set" and frame <= first:
                    values[edit.name] = edit.value
                else:
                    other_edits.append((frame, edit))
                    values |= {name: value for reload, name, value in self._reloaded_values if reload is edit}
        return values, tuple(other_edits)

    def _tidy(self) -> None:
        """List the present attempt. Drop the oldest of the earlier ones, and those that cannot be played again."""
        present = self.present
        if not any(map(present.plays_like, self.entries)):
            self.entries.append(Attempt(dict(present.values), present.other_edits, next(self._numbers)))
        earlier = [each for each in self.entries if each.measurements is None and not each.plays_like(present)]
        kept = [attempt for attempt in earlier if attempt.other_edits == present.other_edits][-_MAX_EARLIER:]
        self.entries = [attempt for attempt in self.entries if attempt in kept or attempt not in earlier]
        self._changed()

    def _free_color(self) -> Color:
        in_use = {attempt.color for attempt in self.entries}
        return next(color for color in map(_color, itertools.count()) if color not in in_use)

    def _changed(self) -> None:
        self.serial += 1
        self.on_change()
        self._engine.views_changed()


def _color(index: int) -> Color:
    if index < len(_COLORS):
        return _COLORS[index]
    red, green, blue = colorsys.hsv_to_rgb(index * _GOLDEN_TURN % 1, 0.6, 1)
    return round(red * 255), round(green * 255), round(blue * 255)

"""Checks for movement that goes by the frame, in a game whose other movement goes by the time."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from typing import Any

from ..objects.type_adapters import adapter_of, as_number, numbers_in
from ..problem_report import HITCH_LENGTH, HITCH_PERIOD
from .check import Check, Sighting
from .observer import Observer, Place
from .rewrite import Site, SourceHooks
from .statements import Statement, last_name, names_motion, variable_name, words_in

_WINDOW = 5  # frames: the one before a hitch, the hitch, two in which it may still show, and one more
_MIN_WINDOWS = 2
_MAX_OBJECTS = 3  # that are followed for one line
# How many frames' worth of extra change a hitch brings. One that goes by the time gains one or two.
_MAX_EXTRA_BY_FRAME = 0.25
_MIN_EXTRA_BY_TIME = 0.6
_TIME_WORDS = frozenset(("dt", "delta", "deltatime", "elapsed"))
_INPUT_WORDS = frozenset(("rel", "mouse", "event"))  # What the mouse has moved by needs no dt.

Numbers = tuple[float, ...]


class _Track:
    """What one line has done to one object, frame by frame."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.frame = 0
        self.after: Numbers = ()
        self.changes: list[float] = []  # in each of the latest frames, with none left out
        self.opposite: Numbers = ()  # the change that would undo the latest


class _Line:
    """The verdicts on one line that updates a value."""

    def __init__(self) -> None:
        self.before: Numbers = ()
        self.tracks: dict[int, _Track] = {}
        self.first_frame = 0  # of the first stretch in which it changed one object in every frame
        self.windows = self.by_frame = self.by_time = 0
        self.is_vector = False
        self.is_undone = False  # by another line, as when a rect is nudged to feel for the ground


class FrameRateMovement(Check):
    """Measures what each line such as `x += speed` does in each frame.

    In a second replay some frames are longer. A line that goes by the time does more in those, and one that goes by the
    frame does not.
    """

    kind = "movement tied to the frame rate"
    why = "The rest of the game goes by the time, so on a faster or slower machine this runs at another speed."
    fix = "Multiply the change by dt, and give it in units per second. For a factor, use `factor ** dt`."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._sites = hooks.sites
        self._lines: dict[int, _Line] = {}  # by site
        self._latest: dict[tuple[int, str], tuple[_Line, _Track]] = {}  # the last to update each object's variable
        hooks.on_update = self._updated

    def frame_ended(self) -> None:
        now = self.observer.frame
        is_window_over = self.observer.has_hitches and now % HITCH_PERIOD == _WINDOW - 2
        self._latest = {key: pair for key, pair in self._latest.items() if pair[1].frame == now}
        for line in self._lines.values():
            line.tracks = {key: track for key, track in line.tracks.items() if track.frame == now}
            for track in line.tracks.values():
                if len(track.changes) >= _WINDOW:
                    del track.changes[:-_WINDOW]
                    line.first_frame = line.first_frame or now - _WINDOW + 1
                    if is_window_over:
                        _judge(line, track.changes)

    def movers(self) -> list[tuple[Place, int]]:
        """Return the lines that have moved something frame after frame, if the game reads the time at all."""
        steady = {index: line for index, line in self._lines.items() if line.first_frame}
        if not steady or not self._may_read_time():
            return []
        return [(self._place_of(index), steady[index].first_frame) for index in self._moving(steady)]

    def sightings(self) -> Iterator[Sighting]:
        judged = {index: line for index, line in self._lines.items() if line.windows}
        moving = self._moving(judged) if judged else []
        timed = next(
            (self._place_of(index) for index in moving if judged[index].by_time > judged[index].windows / 2), None
        )
        timed = timed or (self._untried_timed_line(judged) if moving else None)
        for index in moving if timed else ():
            line = judged[index]
            if line.windows >= _MIN_WINDOWS and line.by_frame >= 0.8 * line.windows and not line.is_undone:
                name = ".".join(self._sites[index].chain).replace(".[]", "[...]")
                seen = f"In a replay with some frames {HITCH_LENGTH} times as long, this line changed `{name}` no more "
                seen += f"in those than in the others. The line at {timed} uses the frame's time."
                yield Sighting(self._place_of(index), seen, line.first_frame, self.observer.frame)

    def _updated(self, index: int, value: Any, root: Any, is_done: bool) -> None:
        line = self._lines.get(index) or self._lines.setdefault(index, _Line())
        key = id(root)
        track = line.tracks.get(key)
        if track is None and len(line.tracks) >= _MAX_OBJECTS:
            return
        number = as_number(value)
        numbers = (number,) if number is not None else tuple(numbers_in(value) or ())
        if not is_done:
            line.before = numbers
            return
        before = line.before
        if numbers == before or len(numbers) != len(before):
            return
        line.is_vector = adapter_of(value).shape in ("rect", "vector")
        track = track or line.tracks.setdefault(key, _Track(root))
        self._note(self._sites[index], line, track, before, numbers)

    def _note(self, site: Site, line: _Line, track: _Track, before: Numbers, after: Numbers) -> None:
        now = self.observer.frame
        key = id(track.root), ".".join(site.chain)
        other_line, other = self._latest.get(key) or (line, track)
        step = tuple(new - old for new, old in zip(after, before, strict=True))
        if other_line is not line and other.frame == now and other.opposite == step:
            line.is_undone = other_line.is_undone = True
        change = math.dist(after, before)
        # A value that is set afresh in each frame, as in `dx = 0; dx += 1`, is no movement.
        is_near = len(track.after) == len(before) and math.dist(track.after, before) <= change / 2
        if not (is_near or (other.after == before and other_line.tracks.get(key[0]) is other and other.changes[1:])):
            track.changes = []
        if site.is_scaling:
            change /= math.hypot(*before) or 1
        if track.frame == now and track.changes:
            track.changes[-1] += change
        else:
            track.changes.append(change)
        track.frame, track.after, track.opposite = now, after, tuple(-part for part in step)
        self._latest[key] = line, track

    def _place_of(self, index: int) -> Place:
        return self.observer.place_at(self._sites[index].file, self._sites[index].line)

    def _moving(self, lines: dict[int, _Line]) -> list[int]:
        """Return those of LINES whose value is a position, or goes into one. Counters and scores do not."""
        flows = [pair for module in self.observer.all_statements() for pair in module.flows]
        moving = {"", *(name for pair in flows for name in pair if names_motion(name))}
        while more := {source for source, into in flows if into in moving} - moving:
            moving |= more

        def is_movement(index: int) -> bool:
            site = self._sites[index]
            name = variable_name(site.chain)
            statement = self.observer.statements_of(site.file).at(site.line)
            if statement is None or _mentions(statement, _INPUT_WORDS):
                return False
            return lines[index].is_vector or name in moving or names_motion(name)

        return list(filter(is_movement, lines))

    def _may_read_time(self) -> bool:
        """Whether the source has any way to learn a frame's length."""
        for module in self.observer.all_statements():
            if not {"get_time", "get_ticks", "perf_counter", "monotonic", "get_fps", "dt"}.isdisjoint(
                module.names_read
            ):
                return True
            unused = {id(each.node.value) for each in module.all if isinstance(each.node, ast.Expr)}
            calls = [node.func for node in module.nodes if isinstance(node, ast.Call) and id(node) not in unused]
            names = {getattr(call, "attr", None) or getattr(call, "id", "") for call in calls}
            if names & {"tick", "tick_busy_loop", "time"} or any(_mentions(each, _TIME_WORDS) for each in module.all):
                return True
        return False

    def _untried_timed_line(self, judged: dict[int, _Line]) -> Place | None:
        """Return a line that moves something by a measured dt, but has had nothing to move, as no key was held."""
        statements = [each for module in self.observer.all_statements() for each in module.all]
        given = [value for each in statements for target, value in each.assignments if _is_time(last_name(target))]
        if given and not any(isinstance(node, ast.Call) for value in given for node in ast.walk(value)):
            return None  # Its dt is a constant.
        for index, line in judged.items():
            if line.by_frame > line.windows / 2 and self._uses_dt(index):
                return None  # Its dt stayed the same in the longer frames.
        for index, site in enumerate(self._sites):
            is_untried = site.action == "update" and index not in judged
            if is_untried and names_motion(variable_name(site.chain)) and self._uses_dt(index):
                return self._place_of(index)
        return None

    def _uses_dt(self, index: int) -> bool:
        site = self._sites[index]
        statement = self.observer.statements_of(site.file).at(site.line)
        return statement is not None and _mentions(statement, _TIME_WORDS)


def _judge(line: _Line, changes: list[float]) -> None:
    """Compare the CHANGES in and after a hitch with what those on either side lead one to expect."""
    first, *middle, last = changes
    expected = [first * (last / first) ** (step / (_WINDOW - 1)) for step in range(1, _WINDOW - 1)]
    extra = [change / usual - 1 for change, usual in zip(middle, expected, strict=True)]
    line.windows += 1
    line.by_frame += max(map(abs, extra)) < _MAX_EXTRA_BY_FRAME
    line.by_time += sum(extra) > _MIN_EXTRA_BY_TIME


def _is_time(name: str) -> bool:
    words = words_in(name)
    return not _TIME_WORDS.isdisjoint(words) and not names_motion(name)


def _mentions(statement: Statement, words: frozenset[str]) -> bool:
    names = [name for chain in statement.reads for name in chain]
    return any(
        not words.isdisjoint(words_in(name)) and not (words is _TIME_WORDS and names_motion(name)) for name in names
    )

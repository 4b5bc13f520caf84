"""Reduces the history to what a timeline with a given number of columns can show."""

from array import array
from collections.abc import Iterator

import numpy as np

from ..core.engine import Engine
from ..core.events import Event
from ..core.journal.journal import Edit
from ..history.history import History
from .queries import MAX_LANES, Mark, Span, TimelineView

_MAX_COLUMNS = 2000
_MAX_THUMBNAILS = 40
_UNMARKED = ("redraw", "notice", "focus")


class _Lanes:
    """Tracks when each key was down. Each frame of the journal is read only once."""

    def __init__(self) -> None:
        self._read_until = 0
        self._spans: dict[str, tuple[array[int], array[int]]] = {}
        self._down: dict[str, int] = {}

    def follow(self, events: dict[int, tuple[Event, ...]], until: int) -> None:
        """Read the events of the frames up to UNTIL that have not been read yet."""
        for frame in range(self._read_until + 1, until + 1):
            for event in events.get(frame, ()):
                if event.kind in ("keydown", "mousedown"):
                    self._down.setdefault(event.key, frame)
                elif event.kind in ("keyup", "mouseup"):
                    self._add(event.key, self._down.pop(event.key, frame), frame)
                elif event.kind.startswith(("mouse", "wheel", "pad")):
                    self._add("pad" if event.kind.startswith("pad") else "mouse", frame, frame)
        self._read_until = max(self._read_until, until)

    def masks(self, edges: "np.ndarray") -> list[tuple[str, bytes]]:
        """Return the busiest inputs, each with a byte for each column that says whether it was in use there.

        A column runs from just after one of EDGES up to the next.
        """
        found = []
        for name in dict.fromkeys([*self._spans, *self._down]):
            starts, ends = map(np.array, self._spans.get(name, ((), ())))
            last = np.maximum(edges[1:], edges[:-1] + 1)
            mask = np.searchsorted(starts, last, "right") > np.searchsorted(ends, edges[:-1], "right")
            mask |= (last >= self._down.get(name, np.inf)) & (edges[:-1] < self._read_until)
            if mask.any():
                found.append((name, mask))
        busiest = {name for name, _ in sorted(found, key=lambda each: -each[1].sum())[: MAX_LANES - 1]}
        lanes = [(name, mask.tobytes()) for name, mask in found if name in busiest or len(found) <= MAX_LANES]
        others = [mask for name, mask in found if name not in busiest]
        return [*lanes, ("others", np.any(others, axis=0).tobytes())] if len(found) > MAX_LANES else lanes

    def _add(self, name: str, down: int, up: int) -> None:
        starts, ends = self._spans.setdefault(name, (array("I"), array("I")))
        if ends and ends[-1] >= down - 1 and name in ("mouse", "pad"):
            ends[-1] = up
        else:
            starts.append(down)
            ends.append(max(down, up - 1))


class Timeline:
    """Builds the `TimelineView` of any span."""

    def __init__(self, engine: Engine, history: History) -> None:
        self._engine = engine
        self._history = history
        self._lanes = _Lanes()
        history.on_cut = self._start_again

    def view(self, span: Span) -> TimelineView:
        """Return the view of SPAN, after limiting its numbers to sensible ones."""
        journal = self._engine.replay.history
        history = self._history
        first = min(max(0, span.first), 1 << 32)
        last = min(max(first + 1, span.last), 1 << 33)
        columns = min(max(1, span.columns), _MAX_COLUMNS)
        edges = first + np.arange(columns + 1) * (last - first) // columns
        self._lanes.follow(journal.events, len(journal))
        busy = np.append(np.array(journal.busy_ms[first:last], np.float32), np.float32(0))
        slots = min(max(0, span.thumbnails), _MAX_THUMBNAILS)
        middles = [first + round((slot + 0.5) * (last - first) / slots) for slot in range(slots)]
        return TimelineView(
            span=Span(first, last, columns, slots, span.pointed),
            busy_ms=np.maximum.reduceat(busy, np.minimum(edges[:-1] - first, len(busy) - 1)).tobytes(),
            lanes=tuple(self._lanes.masks(edges)),
            marks=tuple({(each.kind, each.frame * columns // (last - first)): each for each in self._marks()}.values()),
            thumbnails=tuple(history.previews.thumbnail_near(at) if at <= len(journal) else None for at in middles),
            pointed=None if span.pointed is None else history.previews.thumbnail_near(span.pointed),
            known=len(journal.hashes),
            futures=tuple((each.shared_until, each.journal.newest) for each in history.futures.entries),
        )

    def _start_again(self) -> None:
        self._lanes = _Lanes()

    def _marks(self) -> Iterator[Mark]:
        journal = self._engine.replay.history
        found = self._history.seeker.found
        for at, note in journal.tables["spikes"].items():
            if note:
                yield Mark(int(at), "spike", "{} ms in {}".format(*note))
        for frame, edits in journal.edits.items():
            if texts := {(each.kind, each.name): _edit_text(each) for each in edits if each.kind not in _UNMARKED}:
                yield Mark(frame, "edit", "; ".join(texts.values())[:300])
        yield from (Mark(int(at), "bookmark", name) for at, name in journal.tables["bookmarks"].items() if name)
        if (ending := journal.ending) is not None and ending.state != "ended":
            text = ending.summary or "the recording is cut off"
            yield Mark(journal.newest, "crash", f"In frame {ending.frame}: {text}")
        if found is not None:
            yield Mark(found.frame, "divergence", str(found))


def _edit_text(edit: Edit) -> str:
    if edit.kind == "set":
        return f"set {edit.name} {edit.value!r}"
    if edit.kind == "poke":
        return f"poke {edit.name} {edit.value['literal']}"
    if edit.kind == "asset":
        return f"reload {edit.name}"
    if edit.kind == "reload" or not edit.name:
        return edit.kind
    return f"{edit.kind} {edit.name}"

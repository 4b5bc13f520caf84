"""Checks for a list that changes inside a loop over it."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .check import Check
from .observer import Observer, Place
from .rewrite import Site, SourceHooks

_NOTHING = object()
_LIST_ITERATOR: type = type(iter([]))


class ListChangedInLoop(Check):
    """Follows each `for` over a list, and sees whether the next item is the one that was next before the pass."""

    kind = "list changed in its loop"
    why = "A loop goes by position, so when the items move up or down, one misses its turn or has two."
    fix = "Loop over a copy, as in `for item in items[:]`, or build a new list of the items to keep."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._hooks = hooks
        hooks.on_loop = self._loop_begins

    def _loop_begins(self, source: Any) -> Any:
        if type(source) is list:
            return self._follow(source, source, 0) if source else source
        if type(source) is enumerate or type(source) is zip:
            parts = gc.get_referents(source)
            parts += [item for part in parts if type(part) is tuple for item in part]
            for part in parts:
                state: Any = part.__reduce__() if type(part) is _LIST_ITERATOR else ()
                if len(state) == 3 and type(state[1][0]) is list:
                    return self._follow(source, state[1][0], state[2])
        return source

    def _follow(self, source: Any, items: list[Any], position: int) -> Iterator[Any]:
        """Yield what SOURCE does. It goes over ITEMS, from POSITION."""
        changes: list[tuple[Site, Place]] = []

        def changed(_: Any, site: Site, frame: FrameType) -> None:
            if site.action in ("remove", "insert"):
                changes.append((site, self.observer.line_of(frame)))

        self._hooks.listen(items, changed)
        try:
            for item in source:
                pair = items[position : position + 2]
                position += 1
                yield item
                if changes:  # A loop that breaks after its change never gets here.
                    self._judge(items, position, pair, changes)
                    changes.clear()
        finally:
            self._hooks.stop_listening(items, changed)

    def _judge(self, items: list[Any], position: int, pair: list[Any], changes: list[tuple[Site, Place]]) -> None:
        """Report it if the loop, about to take the item at POSITION, has lost its place after the first of PAIR."""
        current, due = (*pair, _NOTHING, _NOTHING)[:2]
        coming = items[position] if position < len(items) else _NOTHING
        site, place = changes[0]
        if coming is due:
            return
        if site.action == "remove" and any(item is due for item in items[:position]):
            what = "removed an item from", "skipped the next item"
        elif site.action == "insert" and coming is current:
            what = "inserted an item in", "took the same item again"
        else:
            return
        loop = self.observer.place_of(sys._getframe(2))
        self.report(place, f"This line {what[0]} the list that the loop at {loop} was going over, and it {what[1]}.")

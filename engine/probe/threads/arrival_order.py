"""Hands over what several threads send to the loop, in the order in which it came live.

The items are the real ones of this run. Each is recognised by a checksum of its plain contents.
"""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any, Generic, TypeVar

from .answers import Answers, Call

T = TypeVar("T")

_MAX_PARTS = 8
_MAX_DEPTH = 3
_MAX_TEXT = 200


def checksum(item: object) -> bytes:
    """Return a checksum of ITEM that is the same in every run. None of the game's code runs for it."""
    return zlib.crc32(ascii(_outline(item, _MAX_DEPTH)).encode()).to_bytes(4, "little")


def _outline(item: Any, depth: int) -> object:
    kind = type(item)
    if kind in (str, bytes):
        return item[:_MAX_TEXT]
    if kind is bool or (kind is int and item.bit_length() <= 64):
        return item
    if not depth:
        return kind.__name__
    if issubclass(kind, tuple | list):
        parts: Any = (tuple if issubclass(kind, tuple) else list).__getitem__(item, slice(_MAX_PARTS))
    elif kind is dict:
        parts = list(islice(item.values(), _MAX_PARTS))
    else:
        try:
            parts = list(islice(object.__getattribute__(item, "__dict__").values(), _MAX_PARTS))
        except AttributeError:
            parts = ()
    return kind.__name__, [_outline(part, depth - 1) for part in parts]


def find_recorded(call: Call, name: str, items: Callable[[], list[Any]]) -> int:
    """Return the index among ITEMS of the one that was taken live as NAME, once it has come. Return 0 if none does."""
    if (recorded := call.answers.recall(name)) is None:
        return 0

    def find() -> int | None:
        return next((index for index, item in enumerate(items()) if checksum(item) == recorded), None)

    call.answers.wait_until(f"{call.key}, in order", lambda: find() is not None)
    return find() or 0


class Mailbox(Generic[T]):
    """Holds what other threads post, until the loop takes it on the frame on which it did live."""

    def __init__(self, answers: Answers, name: str, contents: Callable[[T], object]) -> None:
        """CONTENTS returns what tells one item from another."""
        self.items: deque[T] = deque()
        self._answers = answers
        self._name = name
        self._contents = contents

    def take(self, wait: Callable[[], object] = lambda: None) -> list[T]:
        """Remove and return the items that are due. Unless the journal says which those are, call WAIT first."""
        answers = self._answers
        if not answers.is_journalling:
            wait()
            with answers.scheduler.mutex:
                return [self.items.popleft() for _ in range(len(self.items))]
        with Call(answers, self._name) as call:
            count = call.follow(lambda recorded: len(self.items) >= recorded)
            if count is None:
                wait()
                count = len(self.items)
            call.record(count)
            return [item for _ in range(count) for item in self._take_one(call)]

    def _take_one(self, call: Call) -> list[T]:
        """Remove and return the next item, unless another thread has taken the last."""
        name = call.private_name()
        index = find_recorded(call, name, lambda: [self._contents(item) for item in self.items.copy()])
        with self._answers.scheduler.mutex:
            if index >= len(self.items):
                return []
            item = self.items[index]
            del self.items[index]
        if self._answers.scheduler.started > 1:
            self._answers.keep(name, checksum(self._contents(item)))
        return [item]

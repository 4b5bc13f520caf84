"""Hashes a game's own state in a way that is the same in every run, and names the first path that differs."""

from __future__ import annotations

import base64
import hashlib
import os
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from ..questions import StateDigest
from .image import Image
from .parts import Row, marshalled
from .paths import Description, as_text, describe, from_bytes, joined, step_to

_MAX_DESCRIPTION_BYTES = 32 << 20


class Digest(NamedTuple):
    value: int
    description: bytes  # all that went into it, for `first_difference`


def digest_of(image: Image, hides_addresses: bool, folders: Sequence[str]) -> Digest:
    """Hash IMAGE without the names of FOLDERS, which would be others on another machine."""
    spellings = {folder.replace("\\", "/") for folder in folders if os.path.basename(folder)}
    data = marshalled(tuple(describe(image, hides_addresses, sorted(spellings, key=len, reverse=True))))
    # A recording holds the digest, and several CRCs would give away a secret in the game's state.
    return Digest(int.from_bytes(hashlib.sha256(data).digest()[:4], "big"), data)


def timed_digest(take: Callable[[], Digest | None]) -> StateDigest:
    """Call TAKE, and return its digest as the answer to the engine."""
    began = perf_counter()
    digest = take()
    is_described = digest is not None and len(digest.description) <= _MAX_DESCRIPTION_BYTES
    packed = zlib.compress(digest.description, 1) if digest is not None and is_described else b""
    return {
        "value": None if digest is None else digest.value,
        "description": base64.b64encode(packed).decode(),
        "ms": (perf_counter() - began) * 1000,
    }


class _Graph:
    """The objects of a description, by number."""

    def __init__(self, description: Description) -> None:
        self.roots = {path: number for number, path in description.roots.items()}
        self.type_names = description.type_names()
        self.parts: dict[int, list[tuple[str, Row]]] = {}
        for number, step, row in description.links():
            self.parts.setdefault(number, []).append((step, row))

    def text(self, value: Any) -> str:
        return as_text(value, self.type_names)


def first_difference(recorded: bytes, replayed: bytes) -> str:
    """Return a sentence about the shortest path at which two descriptions differ, or "" if they do not."""
    if recorded == replayed:
        return ""
    old, new = _Graph(from_bytes(recorded)), _Graph(from_bytes(replayed))
    if missing := old.roots.keys() ^ new.roots.keys():
        return f"only one of the two runs has `{min(missing)}`"
    waiting = deque((path, complex(number), complex(new.roots[path])) for path, number in old.roots.items())
    partners: dict[complex, complex] = {}
    taken: set[complex] = set()
    regrouped = ""  # It is the vaguest thing to say, so anything else comes first.
    while waiting:
        path, was, now = waiting.popleft()
        if not (type(was) is type(now) is complex and min(was.real, was.imag, now.real, now.imag) >= 0):
            if marshalled(was) != marshalled(now):
                return f"`{path}` is {new.text(now)}, and was {old.text(was)}"
        elif old.text(was) != new.text(now):
            return f"`{path}` is {new.text(now)}, and was {old.text(was)}"
        elif was in partners or now in taken:
            if partners.get(was) != now:
                regrouped = regrouped or f"`{path}` is not the object that it was"
        else:
            partners[was] = now
            taken.add(now)
            pairs = zip(old.parts.get(int(was.real), ()), new.parts.get(int(now.real), ()), strict=False)
            for (step, old_row), (_, new_row) in pairs:
                if difference := _shallow_difference(path, step, old_row, new_row, old, new):
                    return difference
                for position, values in enumerate(zip(old_row.values, new_row.values, strict=True)):
                    waiting.append((joined(path, step_to(step, old_row, position, old.type_names)), *values))
                keys = zip(old_row.keys, new_row.keys, strict=True)
                waiting.extend((f"list({path})[{position}]", *pair) for position, pair in enumerate(keys))
    return regrouped or "an attribute of a class that has no name differs"


def _shallow_difference(path: str, step: str, was: Row, now: Row, old: _Graph, new: _Graph) -> str:
    """Compare one part of an object, but not the values that it refers to."""
    if marshalled(was.plain) != marshalled(now.plain):
        is_short = len(repr(was.plain)) <= 60 and len(repr(now.plain)) <= 60
        return f"`{joined(path, step)}` " + (f"is {now.plain}, and was {was.plain}" if is_short else "differs")
    if step.startswith(".") and was.keys != now.keys:
        for name in (*was.keys, *now.keys):
            if (name in was.keys) != (name in now.keys):
                return f"`{joined(path, f'.{name}')}` " + ("is new" if name in now.keys else "is missing")
        return f"the names in `{path or 'the main module'}` were set in another order"
    if len(was.values) != len(now.values):
        return f"`len({path})` is {len(now.values)}, and was {len(was.values)}"
    return ""

"""Describes an image without addresses, and finds the path from a root to any of its objects."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from .cpython.frames import UNBOUND
from .cpython.memory import ids_of, type_ids_of
from .image import Image
from .layouts import name_of
from .parts import Contents, Row, rows_of

_MAX_KEY_LENGTH = 40
_UNBOUND_MARK = -1j
_ADDRESS = "an id()"
_REGION_BITS = 28  # A region of memory is 256 MiB.
_LOW_REGIONS = 16  # An address in these could as well be one of the game's own numbers.

# A batch as plain data: its type's name, its size, and for each part its step and its contents.
PlainBatch = tuple[str, int, list[tuple[str, tuple[Any, ...]]]]


class Description(NamedTuple):
    """An image as plain data. The objects are numbered in order, and a reference is that number as a `complex`."""

    roots: dict[int, str]  # the path of each, by number
    batches: list[PlainBatch]

    def links(self) -> Iterator[tuple[int, str, Row]]:
        """Yield each part of each object, with that object's number and the part's step."""
        first = 0
        for _, size, parts in self.batches:
            for step, contents in parts:
                for number, row in enumerate(rows_of(Contents(*contents), size), first):
                    yield number, step, row
            first += size

    def type_names(self) -> list[str]:
        """Return the name of each object's type, by number."""
        return [name for name, size, _ in self.batches for _ in range(size)]

    def path_to(self, number: int) -> str:
        """Return the shortest path to the object NUMBER."""
        parents: dict[int, tuple[int, str, Row, int]] = {}
        for holder, step, row in self.links():
            if holder >= number:
                break
            for references in (row.values, row.keys):
                for position, value in enumerate(references):
                    if type(value) is complex and value.real > holder:
                        parents.setdefault(int(value.real), (holder, step, row, position))
        steps = []
        names = self.type_names()
        while number not in self.roots and number in parents:
            number, step, row, position = parents[number]
            steps.append(step_to(step, row, position, names))
        return joined(self.roots.get(number, f"(a {names[number]})"), "".join(reversed(steps)))


def joined(path: str, steps: str) -> str:
    """The main module's path is empty, so that its variables go by their own names."""
    return (path + steps).lstrip(".")


def step_to(step: str, row: Row, position: int, type_names: list[str]) -> str:
    """Return the piece of a path that leads to the value at POSITION in ROW."""
    if not row.keys:
        return step.format(position)
    key = row.keys[position]
    return step.format(key if step.startswith(".") else as_text(key, type_names))


def as_text(value: Any, type_names: list[str]) -> str:
    """Return a short text for a value in a description."""
    if type(value) is complex:
        return "not set" if value == _UNBOUND_MARK else f"a {type_names[int(value.real)]}"
    text = f"a number of {value.bit_length()} bits" if type(value) is int and value.bit_length() > 128 else repr(value)
    return text if len(text) <= _MAX_KEY_LENGTH else f"{text[: _MAX_KEY_LENGTH - 3]}..."


def describe(image: Image, hides_addresses: bool = False, folders: Sequence[str] = ()) -> Description:
    """Return IMAGE as plain data, in which the names of FOLDERS are left out of all texts.

    With HIDES_ADDRESSES, a number that `id` may have given is left out too.
    """
    ids = ids_of(chain.from_iterable(batch.objects for batch in image.batches))
    marks: dict[int, Any] = dict(zip(ids, map(complex, count()), strict=False))
    marks[id(UNBOUND)] = _UNBOUND_MARK

    regions = {address >> _REGION_BITS for address in ids} if hides_addresses else set()
    regions = {region + step for region in regions if region > _LOW_REGIONS for step in (-1, 0, 1)}

    def is_address(value: Any) -> bool:  # Its object may be gone, so it is enough that others lie near it.
        return type(value) is int and value % 8 == 0 and value >> _REGION_BITS in regions

    def marked(references: tuple[Any, ...]) -> tuple[Any, ...]:
        if folders and id(str) in type_ids_of(references):
            texts = (value for value in references if type(value) is str and ("/" in value or "\\" in value))
            marks.update({id(text): _without_folders(text, folders) for text in texts})
        values = tuple(map(marks.get, ids_of(references), references)) if references else ()
        return tuple(_ADDRESS if is_address(value) else value for value in values) if regions else values

    def plain(contents: Contents) -> tuple[Any, ...]:
        return marked(contents.values), contents.counts, marked(contents.keys), contents.names, contents.plain

    batches = [
        (name_of(kind), len(objects), [(part.step, plain(contents)) for part, contents in parts])
        for kind, objects, parts in image.batches
    ]
    return Description({int(marks[root].real): path for root, path in image.roots.items() if root in marks}, batches)


def _without_folders(text: str, folders: Sequence[str]) -> str:
    text = text.replace("\\", "/")
    for folder in folders:
        text = text.replace(folder, "...")
    return text


def from_bytes(data: bytes) -> Description:
    return Description(*marshal.loads(data))


def path_in(image: Image, value: object) -> str:
    """Return the path to VALUE, which a walk that may have stopped short has met."""
    objects = chain.from_iterable(batch.objects for batch in image.batches)
    return describe(image).path_to(next(number for number, each in enumerate(objects) if each is value))

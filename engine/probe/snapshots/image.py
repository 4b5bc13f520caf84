"""Walks all that some roots can reach, keeps each object's contents, and writes them back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress, cycle, filterfalse
from typing import Any, NamedTuple

from .buffers import Buffers, TooLarge
from .cpython.frames import UNBOUND
from .cpython.memory import has_same_items, ids_of, type_ids_of
from .layouts import Layout, Layouts, name_of
from .parts import Contents, Part, Row, Unkeepable

# Values of these types are kept, but need no batch.
ATOM_TYPES = frozenset(map(id, (int, float, str, bytes, bool, type(None))))
_MANY = 16
# A million take a second or two, and a game that is silent for much longer counts as hung.
_MAX_KEPT_OBJECTS = 1_000_000
_MAX_HASHED_OBJECTS = 250_000
_set_class = vars(object)["__class__"].__set__


class Batch(NamedTuple):
    """Some objects of one type, and the contents of each of their parts."""

    kind: type
    objects: tuple[Any, ...]
    parts: list[tuple[Part, Contents]]


class Image:
    """The state of all the objects that a walk has met. It keeps them alive."""

    def __init__(self, layouts: Layouts, store: Buffers | None) -> None:
        """With no STORE it is only for a digest: it enters just the game's own objects, and refuses none."""
        self.batches: list[Batch] = []
        self.roots: dict[int, str] = {}  # the path of each, by id
        self._layouts = layouts
        self._store = store
        self._max_objects = _MAX_HASHED_OBJECTS if store is None else _MAX_KEPT_OBJECTS
        self._seen: set[int] = {id(UNBOUND)}
        self._batch_counts: dict[int, int] = {}  # by type

    def add(self, roots: list[tuple[str, Any]]) -> None:
        """Walk from ROOTS, each with its path, a level at a time. Raise `Unkeepable` at an object that is refused."""
        for path, root in roots:
            self.roots.setdefault(id(root), path)
        found = [root for _, root in roots]
        while found:
            level = self._unseen_by_type(found)
            if len(self._seen) > self._max_objects:
                raise TooLarge(f"it has more than {self._max_objects:,} objects")
            found = []
            for objects in level:
                kind = type(objects[0])
                for layout, alike in self._layouts.sort(kind, objects):
                    self._add_batch(kind, layout, alike, found)

    def finish(self) -> None:
        """Free what only the walk needs."""
        self._seen = set()

    def restore(self) -> bool:
        """Write back whatever has changed, and return whether anything had. Raise `Unkeepable` if that fails."""
        has_changed = False
        for batch in self.batches:
            if batch.parts and len(set(type_ids_of(batch.objects)) | {id(batch.kind)}) > 1:
                has_changed = True
                for value in batch.objects:
                    _set_class(value, batch.kind)
        for part, value, row in self._changes():
            has_changed = True
            try:
                part.put(value, row)
            except Unkeepable:
                raise
            except Exception as error:
                raise Unkeepable(value, f"could not be put back ({name_of(type(error))}: {error})") from None
        return has_changed

    def require_restored(self) -> None:
        """Raise `Unkeepable` for the first object that differs from what was kept."""
        for _, value, _ in self._changes():
            raise Unkeepable(value, "did not come back as it was")

    def _changes(self) -> Iterator[tuple[Part, Any, Row]]:
        scratch = Buffers(None, 0)
        for hashes_keys in (False, True):
            for _, objects, parts in reversed(self.batches):  # A key lies deeper than its dict.
                for part, contents in parts:
                    if part.hashes_keys is hashes_keys:
                        yield from ((part, value, row) for value, row in part.changed(objects, contents, scratch))

    def _unseen_by_type(self, found: list[Any]) -> list[list[Any]]:
        """Return those of FOUND that are new, grouped by type, in the order in which they were met."""
        by_id = dict(zip(ids_of(found), found, strict=True))
        new_ids = list(filterfalse(self._seen.__contains__, by_id))
        self._seen.update(new_ids)
        objects = list(map(by_id.__getitem__, new_ids))
        kinds = type_ids_of(objects)
        groups: dict[int, list[Any]] = {kind: [] for kind in dict.fromkeys(kinds)}
        if len(groups) == 1:
            return [objects]
        for kind, each in zip(kinds, objects, strict=True):
            groups[kind].append(each)
        return list(groups.values())

    def _add_batch(self, kind: type, layout: Layout, alike: list[Any], found: list[Any]) -> None:
        """Read the objects ALIKE, and add what they refer to to FOUND."""
        store = self._store
        objects = tuple(alike)
        number = self._batch_counts[id(kind)] = self._batch_counts.get(id(kind), 0) + 1
        if store is not None:
            objects = store.share((id(kind), number), objects)
        batch = Batch(kind, objects, [])
        self.batches.append(batch)
        if not layout.parts or (store is None and not layout.is_hashed):
            return
        found.append(kind)  # A class that is defined in a function may be known only to its instances.
        for index, part in enumerate(layout.parts):
            contents = part.read(objects, store)
            if store is not None:
                contents = store.share_all((id(kind), number, index), contents)
            batch.parts.append((part, contents))
            for references in (contents.keys, contents.values):
                if references:
                    found += _without_atoms(references, len(objects))


def _without_atoms(values: tuple[Any, ...], rows: int) -> Iterable[Any]:
    """Return those of VALUES that need a batch. They come from so many objects, whose ROWS are often of one form."""
    types = tuple(map(type, values))
    if rows >= _MANY and has_same_items(
        types, (first := types[: len(types) // rows or 1]) * (len(types) // len(first))
    ):
        types = first
    kinds = ids_of(types)
    others = set(kinds) - ATOM_TYPES
    return compress(values, cycle(map(others.__contains__, kinds))) if others else ()

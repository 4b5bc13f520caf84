"""The numbers of one version of one of the game's files, indexed for lookup and search."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple

from ...probe.numbers.catalog import (
    Amount,
    Catalog,
    Entry,
    Fingerprint,
    by_family,
    find_again,
    find_edited,
    fingerprint_of,
)
from ...probe.source.lines import Span
from .names import last_part

_weight = attrgetter("weight")


class NumberPlace(NamedTuple):
    """Which number a stored value is for. Its name alone might pass to another when the file is edited."""

    module: str
    file: str
    fingerprint: Fingerprint

    def words(self) -> list[str]:
        """Return a place that has no name of its own as the words of a config, without the path of its file."""
        family, context, default, _, *counts = self.fingerprint
        return [self.module, family, context, repr(default), *map(str, counts)]

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "NumberPlace":
        """Undo `words`. Raise `ValueError` if they are not a place."""
        module, family, context, default, *counts = words
        size, rank, equals, twins, position = map(int, counts)
        amount = int(default) if default.lstrip("-").isdecimal() else float(default)
        return cls(module, "", Fingerprint(family, context, amount, False, size, rank, equals, twins, position))


def stored_places(stored: dict[str, Any]) -> dict[str, NumberPlace]:
    """Return the places in STORED, which JSON has made lists of."""
    return {name: NumberPlace(module, file, Fingerprint(*fields)) for name, (module, file, fields) in stored.items()}


class NumberFile:
    """A catalog from the probe. The indexes are built when first used, since a file may have many thousand numbers."""

    def __init__(self, catalog: Catalog) -> None:
        self.key = catalog["key"]
        self.module = catalog["module"]
        self.file = catalog["file"]
        self.digest = catalog["digest"]
        self.constants = catalog["constants"]
        entries = list(map(Entry._make, catalog["entries"]))  # JSON has made lists of them.
        self.entries = {entry.name: entry for entry in entries if entry.form != "constant"}
        self.constant_entries = {entry.name: entry for entry in entries if entry.form == "constant"}
        self.written: dict[str, Amount] = {}  # into the file since it was loaded, which makes it the default
        self._last_search: tuple[Sequence[str] | None, list[Entry]] = None, []

    def ending_with(self, suffix: str) -> list[Entry]:
        """Return the entries whose names are SUFFIX or have it as a dotted suffix, ignoring case."""
        ending = "." + suffix.lower()
        found = self._by_last_part.get(last_part(suffix), ())
        return [entry for entry in found if ("." + entry.name.lower()).endswith(ending)]

    def search(self, words: Sequence[str]) -> list[Entry]:
        """Return the entries that have all of WORDS, in lower case, in their name or help, the likeliest first."""
        if self._last_search[0] != words:  # A panel asks again at each refresh.
            entries = list(self.entries.values())
            texts = self._texts
            for word in words:
                matches = [word in text for text in texts]
                entries = list(compress(entries, matches))
                texts = list(compress(texts, matches))
            self._last_search = words, sorted(entries, key=_weight, reverse=True)
        return self._last_search[1]

    def within(self, lines: tuple[int, int], columns: tuple[int, int]) -> list[tuple[Span, Entry]]:
        """Return the numbers and constants that begin from the first to the last of LINES and of COLUMNS, in order."""
        found = []
        for line in range(max(1, lines[0]), min(lines[1], self._last_line) + 1):
            on_line = self._by_line.get(line, [])
            first = bisect_left(on_line, columns[0], key=_column)
            found += on_line[first : bisect_right(on_line, columns[1], key=_column)]
        return found

    def place_of(self, name: str) -> NumberPlace:
        entry = self.entries[name]
        entry = entry._replace(default=self.written.get(name, entry.default))
        return NumberPlace(self.module, self.file, fingerprint_of(entry, self._family(entry.family)))

    def loaded_fingerprint(self, name: str) -> Fingerprint | None:
        """Return the fingerprint of a number or a constant in the file as the game loaded it."""
        if name in self.constant_entries:
            return fingerprint_of(self.constant_entries[name], [self.constant_entries[name]])
        entry = self.entries.get(name)
        return entry and fingerprint_of(entry, self._families[entry.family])

    def name_at(self, place: NumberPlace, may_be_edited: bool = False) -> str | None:
        """Return what the number at PLACE is called in this version, or None if it is gone."""
        family = self._family(place.fingerprint.family)
        entry = find_again(place.fingerprint, family)
        if entry is None and may_be_edited:
            entry = find_edited(place.fingerprint, family)
        return None if entry is None else entry.name

    def _family(self, key: str) -> list[Entry]:
        """Return the entries of a family, with the values that are in the file now."""
        family = self._families.get(key, [])
        if not self.written:
            return family
        return [entry._replace(default=self.written.get(entry.name, entry.default)) for entry in family]

    @cached_property
    def _by_last_part(self) -> dict[str, list[Entry]]:
        index: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            index.setdefault(last_part(entry.name), []).append(entry)
        return index

    @cached_property
    def _by_line(self) -> dict[int, list[tuple[Span, Entry]]]:
        index: dict[int, list[tuple[Span, Entry]]] = {}
        for entry in (*self.entries.values(), *self.constant_entries.values()):
            for span in entry.spans:
                index.setdefault(span[0], []).append(((span[0], span[1], span[2], span[3]), entry))
        return {line: sorted(on_line, key=_column) for line, on_line in index.items()}

    @cached_property
    def _last_line(self) -> int:
        return max(self._by_line, default=0)

    @cached_property
    def _families(self) -> dict[str, list[Entry]]:
        return by_family(list(self.entries.values()))

    @cached_property
    def _texts(self) -> list[str]:
        return [f"{entry.name} {entry.help}".lower() for entry in self.entries.values()]


def heaviest(entries: Iterable[Entry], count: int) -> list[Entry]:
    """Return the COUNT of ENTRIES that are likeliest to be settings, likeliest first."""
    return heapq.nlargest(count, entries, key=_weight)


def _column(placed: tuple[Span, Entry]) -> int:
    return placed[0][1]

"""The numbers of one version of one of the game's files, indexed for lookup and search."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...probe.numbers.catalog import Amount, Catalog, Entry, Fingerprint, by_family, find_again, fingerprint_of
from .names import last_part


class NumberPlace(NamedTuple):
    """Which number a stored value is for. Its name alone might pass to another when the file is edited."""

    module: str
    file: str
    fingerprint: Fingerprint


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

    def ending_with(self, suffix: str) -> list[Entry]:
        """Return the entries whose names are SUFFIX or have it as a dotted suffix, ignoring case."""
        ending = "." + suffix.lower()
        found = self._by_last_part.get(last_part(suffix), ())
        return [entry for entry in found if ("." + entry.name.lower()).endswith(ending)]

    def search(self, words: Sequence[str]) -> list[Entry]:
        """Return the entries that have all of WORDS, which are in lower case, in their name or their description."""
        found = self._texts
        for word in words:
            found = [pair for pair in found if word in pair[0]]
        return [entry for _, entry in found]

    def place_of(self, name: str) -> NumberPlace:
        entry = self.entries[name]
        family = self._families[entry.family]
        if self.written:
            family = [other._replace(default=self.written.get(other.name, other.default)) for other in family]
            entry = entry._replace(default=self.written.get(name, entry.default))
        return NumberPlace(self.module, self.file, fingerprint_of(entry, family))

    def name_at(self, place: NumberPlace) -> str | None:
        """Return what the number at PLACE is called in this version, or None if it is gone."""
        entry = find_again(place.fingerprint, self._families.get(place.fingerprint.family, ()))
        return None if entry is None else entry.name

    @cached_property
    def _by_last_part(self) -> dict[str, list[Entry]]:
        index: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            index.setdefault(last_part(entry.name), []).append(entry)
        return index

    @cached_property
    def _families(self) -> dict[str, list[Entry]]:
        return by_family(list(self.entries.values()))

    @cached_property
    def _texts(self) -> list[tuple[str, Entry]]:
        return [(f"{entry.name} {entry.help}".lower(), entry) for entry in self.entries.values()]


def heaviest(entries: Iterable[Entry], count: int) -> list[Entry]:
    """Return the COUNT of ENTRIES that are likeliest to be settings, likeliest first."""
    return heapq.nlargest(count, entries, key=_weight)


def _weight(entry: Entry) -> float:
    return entry.weight

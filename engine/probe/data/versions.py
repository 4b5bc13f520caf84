"""One version of one data file: its numbers, and its text with the tuned ones written in."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..numbers.catalog import catalog_of
from ..numbers.numbers import ModuleNumbers, link_versions
from ..numbers.slots import Tuned
from ..source.instrument import source_digest
from .formats import Outline, spliced
from .naming import NamedNumbers, name_numbers


class DataVersion:
    """The numbers of a file's contents. It has none if they do not parse."""

    def __init__(
        self, path: str, module: str, data: bytes, outline: Callable[[str], Outline], earlier: DataVersion | None
    ) -> None:
        """A number that the EARLIER version has too keeps its setting."""
        self.path = path
        self.module = module
        self.data = data
        self._text = data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
        try:
            named = name_numbers(self._text, outline(self._text), module)
        except (ValueError, LookupError, RecursionError):
            named = NamedNumbers([], [], [])
        self.cells = named.cells
        self.containers = named.containers
        catalog = catalog_of(module, path, source_digest(data), named.entries, constants=[])
        written = link_versions(named.entries, None if earlier is None else earlier.numbers)
        self.numbers: ModuleNumbers = ModuleNumbers(catalog, written, [])

    def tuned_data(self, tuned: Tuned) -> bytes:
        """Return the file's contents with the values in TUNED."""
        numbers = self.numbers
        values = {numbers.names[setting]: value for setting, value in tuned.items() if setting in numbers.names}
        if not values:
            return self.data
        text = spliced(self._text, {self.cells[numbers.index_of[name]].offsets: repr(values[name]) for name in values})
        mark = codecs.BOM_UTF8 if self.data.startswith(codecs.BOM_UTF8) else b""
        return mark + text.encode(errors="surrogateescape")

    def containers_in(self, result: Any) -> list[Any]:
        """Return what each of `containers` is in RESULT, which the parser has just made.

        One that the game has turned into an object of its own is None, since holding that would keep it alive.
        """
        found: list[Any] = []
        for parent, key in self.containers:
            value = result if parent < 0 else _child(found[parent], key)
            found.append(value if issubclass(type(value), (dict, list)) or type(value) is SimpleNamespace else None)
        return found


def _child(container: Any, key: Any) -> Any:
    kind = type(container)
    if issubclass(kind, dict):
        return dict.get(container, key)
    if issubclass(kind, list):
        return list.__getitem__(container, key) if type(key) is int and key < list.__len__(container) else None
    return vars(container).get(key) if kind is SimpleNamespace else None

"""Names the numbers of a data file after the file and their keys, as in `data.balance.json.enemies.0.speed`."""

from __future__ import annotations

import bisect
import itertools
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..numbers.catalog import Amount, Entry, Form
from ..numbers.weights import DATA, weight_of_name
from .formats import Outline, value_of

Key = str | int  # An int is a position in a list.

MAX_NUMBERS = 10_000  # A file that has more loses its tables first.

_LONGEST_VECTOR = 4
_MOST_RECORDS = 16  # in a list that is no table
_MOST_SECTIONS = 64  # lists and dicts, in a dict that is no table
_MOST_KEYS = 1000
_LONGEST_KEY = 60
_LONGEST_HELP = 200
_LARGEST_INTEGER = 2**63 - 1
_COLOUR = -6.0
_IDENTIFYING_KEYS = ("id", "name", "key", "type", "kind", "label", "title")
_LINE_END = re.compile(r"\r\n?|\n")
_UNSAFE = re.compile(r"[^\w-]")  # A name has to be one word in the console.
_COMMENT = re.compile(r"[ \t,]*#([^\r\n]*)")


class Container(NamedTuple):
    """A list or a dict in the file."""

    parent: int  # its index among the containers; -1 for the whole file
    key: Key  # in the parent


class Cell(NamedTuple):
    """Where one number is."""

    keys: tuple[Key, ...]
    container: int  # -1 if the number is the whole file
    offsets: tuple[int, int]


class NamedNumbers(NamedTuple):
    entries: list[Entry]
    cells: list[Cell]  # for each entry
    containers: list[Container]  # parents first


class _Position(NamedTuple):
    """What a value has from the containers around it."""

    keys: tuple[Key, ...]
    name: str
    family: str
    container: int
    context: str = ""
    is_in_table: bool = False
    is_colour: bool = False


def safe_name(text: str) -> str:
    """Return TEXT as it may stand in a name, between two dots."""
    return _UNSAFE.sub("_", text[:_LONGEST_KEY]) or "_"


def name_numbers(text: str, outline: Outline, module: str) -> NamedNumbers:
    """Describe the numbers of TEXT, in its order. Their names begin with MODULE."""
    namer = _Namer(text, outline)
    found = sorted(itertools.islice(namer.numbers(outline.tree, _Position((), module, module, -1)), MAX_NUMBERS))
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    entries = []
    cells = []
    for serial, value, position in found:
        start, end = outline.offsets[serial]
        line = bisect.bisect_right(line_starts, start)
        span = line, start - line_starts[line - 1], line, end - line_starts[line - 1]
        name = position.name if position.keys else f"{module}.value"
        form: Form = "item" if position.is_in_table or int in map(type, position.keys[-1:]) else "named"
        comment = _COMMENT.match(text, end)
        help_text = comment[1].strip()[:_LONGEST_HELP].encode(errors="replace").decode() if comment else ""
        label = name.removeprefix(module + ".")
        weight = _weight(position, value, form)
        entries.append(Entry(name, value, [span], form, position.family, position.context, label, help_text, weight))
        cells.append(Cell(position.keys, position.container, (start, end)))
    return NamedNumbers(entries, cells, namer.containers)


class _Namer:
    """Walks an outline."""

    def __init__(self, text: str, outline: Outline) -> None:
        self.containers: list[Container] = []
        self._text = text
        self._offsets = outline.offsets
        self._skips_tables = len(outline.offsets) > MAX_NUMBERS

    def numbers(self, node: Any, position: _Position) -> Iterator[tuple[int, Amount, _Position]]:
        """Yield the serial, the value and the position of each number in NODE."""
        if type(node) is int:
            value = value_of(self._literal(node))
            if abs(value) <= _LARGEST_INTEGER if type(value) is int else math.isfinite(value):
                yield node, value, position
        elif isinstance(node, (dict, list)) and not (
            self._skips_tables and len(node) > _MOST_RECORDS and _is_table(node)
        ):
            self.containers.append(Container(position.container, position.keys[-1] if position.keys else ""))
            inside = position._replace(
                container=len(self.containers) - 1, is_in_table=position.is_in_table or _is_table(node)
            )
            children = self._in_dict(node, inside) if isinstance(node, dict) else self._in_list(node, inside)
            for child, child_position in children:
                yield from self.numbers(child, child_position)

    def _in_dict(self, node: dict[str, Any], position: _Position) -> Iterator[tuple[Any, _Position]]:
        parts = {key: safe_name(key) for key in node}
        counts = Counter(parts.values())
        for key, child in node.items():
            if type(child) is not str:
                exact = key if parts[key] == key else f"{parts[key]}@{_short_hash(key)}"
                name = f"{position.name}.{parts[key] if counts[parts[key]] == 1 else exact}"
                yield child, _Position((*position.keys, key), name, f"{position.family}.{exact}", *position[3:])

    def _in_list(self, node: list[Any], position: _Position) -> Iterator[tuple[Any, _Position]]:
        """An item's place changes when another is put before it, so a record is known by what it holds."""
        is_colour = len(node) in (3, 4) and all(type(item) is int and self._is_channel(item) for item in node)
        identities = [_identity_of(child) if isinstance(child, dict) else "" for child in node]
        counts = Counter(identities)
        for index, (child, identity) in enumerate(zip(node, identities, strict=True)):
            context = f"{index}/{len(node)}"
            if identity and counts[identity] == 1:
                context = ""
            elif isinstance(child, dict):
                context = _short_hash(self._numbers_of_record(child))
            yield (
                child,
                _Position(
                    (*position.keys, index),
                    f"{position.name}.{index}",
                    f"{position.family}.*{identity}",
                    position.container,
                    f"{position.context} {context}".lstrip(),
                    position.is_in_table,
                    is_colour,
                ),
            )

    def _numbers_of_record(self, record: dict[str, Any]) -> str:
        """Return the numbers of RECORD and of its vectors as text."""
        items = (value if type(value) is list else [value] for _, value in sorted(record.items()))
        return " ".join(self._literal(item) for each in items for item in each[:_LONGEST_VECTOR] if type(item) is int)

    def _is_channel(self, serial: int) -> bool:
        literal = self._literal(serial)
        return literal.isdigit() and len(literal) <= 3 and int(literal) <= 255

    def _literal(self, serial: int) -> str:
        start, end = self._offsets[serial]
        return self._text[start:end]


def _is_table(node: dict[str, Any] | list[Any]) -> bool:
    """Return whether NODE is bulk data, such as a tile map, and no group of settings."""
    if isinstance(node, list):
        return len(node) > _LONGEST_VECTOR and (len(node) > _MOST_RECORDS or not isinstance(node[0], dict))
    return len(node) > _MOST_KEYS or sum(isinstance(child, (dict, list)) for child in node.values()) > _MOST_SECTIONS


def _identity_of(record: dict[str, Any]) -> str:
    texts = {key: value for key, value in record.items() if type(value) is str}
    names = [texts[key] for key in _IDENTIFYING_KEYS if key in texts] or sorted(texts.values())
    return _short_hash("\n".join(names)) if names else ""


def _weight(position: _Position, value: Amount, form: Form) -> float:
    if position.is_in_table:
        return DATA
    if position.is_colour:
        return _COLOUR
    *outer, word = [key for key in ("", *position.keys) if isinstance(key, str)]
    weight = weight_of_name(word) + (weight_of_name(outer[-1]) / 2 if outer else 0)
    return weight + (2 if form == "named" else -0.5) - (5 if value == 0 else 0)


def _short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"

"""Finds where each number is in a JSON or TOML text, and which keys lead to it.

The format's own parser works out the keys. It is made to give each number's position in the text's order, in place of
its value. So duplicate keys, dotted keys and arrays of tables mean just what they mean to the game.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..numbers.catalog import Amount

Parser = Callable[..., Any]  # a library's `loads`

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[0-9][0-9.eE+-]*)', re.DOTALL)
_TOML_TOKEN = re.compile(
    r'''\#[^\n]*
      | """(?:[^"\\]|\\.|"(?!""))*"{3,5}
      | '{3}.*?'{3,5}
      | "(?:[^"\\\n]|\\.)*"
      | '[^'\n]*'
      | [\w+.:-]+
      | [][{}=,]''',
    re.VERBOSE | re.DOTALL,
)
_TOML_NUMBER = re.compile(r"0[xob]\w+|[+-]?[0-9][0-9_]*(?:\.[0-9_]+)?(?:[eE][+-]?[0-9_]+)?")


class Outline(NamedTuple):
    """A parsed text in which each number is an index into `offsets`. No other value is an `int`."""

    tree: Any
    offsets: list[tuple[int, int]]  # where each number starts and ends


def outline_json(text: str, loads: Parser) -> Outline:
    """Raise `ValueError` if TEXT is not JSON."""
    serials = itertools.count()
    tree = loads(text, parse_int=lambda _: next(serials), parse_float=lambda _: next(serials), strict=False)
    return Outline(tree, [token.span() for token in _JSON_TOKEN.finditer(text) if token.lastindex])


def outline_toml(text: str, loads: Parser) -> Outline:
    """Raise `ValueError` if TEXT is not TOML."""
    offsets = list(_toml_numbers(text))
    return Outline(loads(spliced(text, {offset: str(serial) for serial, offset in enumerate(offsets)})), offsets)


def value_of(literal: str) -> Amount:
    """Return the value of a number of either format. Raise `ValueError` if it has none."""
    try:
        return int(literal, 0)
    except ValueError:
        return float(literal)


def spliced(text: str, replacements: dict[tuple[int, int], str]) -> str:
    """Return TEXT with REPLACEMENTS, which are by their starts and ends."""
    pieces = []
    position = 0
    for (start, end), new in sorted(replacements.items()):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def _toml_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Yield the numbers that are values. A key may look like one too."""
    brackets: list[str] = []  # of the arrays and inline tables that are open
    is_value = False
    for match in _TOML_TOKEN.finditer(text):
        token = match[0]
        if token == "=":
            is_value = True
        elif token == ",":
            is_value = brackets[-1:] == ["["]
        elif token in ("[", "{"):
            if is_value:  # Otherwise it opens a table's heading.
                brackets.append(token)
            is_value = is_value and token == "["
        elif token in ("]", "}"):
            del brackets[-1:]
            is_value = False
        elif is_value and not token.startswith("#"):
            is_value = False
            if _TOML_NUMBER.fullmatch(token):
                yield match.span()

"""Reads the FILE:LINE that a command is given, and finds that line in the game's code."""

import base64
import os
import re
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from ..core.engine import Engine
from ..core.errors import CommandError, near_matches, quoted
from ..core.file_names import files_named
from ..core.game import LineStop
from ..core.jobs import Job
from ..probe.source.anchors import lines_in

_PLACE = re.compile(r"""["']?(?P<file>.+?)["']?:(?P<line>\d{1,9})["']?(?:\s+(?P<rest>.+))?""", re.DOTALL)


class TypedPlace(NamedTuple):
    """A FILE:LINE as it was typed."""

    name: str
    line: int


class Place(NamedTuple):
    """A line of the game's code."""

    file: str
    line: int
    anchor: str  # its text


def split_place(text: str) -> tuple[TypedPlace, str]:
    """Return the FILE:LINE that TEXT begins with, and the rest of TEXT."""
    found = _PLACE.fullmatch(text.strip())
    if found is None:
        raise CommandError(f"expected FILE:LINE, as in game.py:12, got {quoted(text)}")
    return TypedPlace(found["file"], int(found["line"])), found["rest"] or ""


def find_line(engine: Engine, typed: TypedPlace) -> Job[Place]:
    """Return the first line with code from TYPED on, in the source that the game has now."""
    file = own_file(engine, typed.name)
    sources = yield from engine.require_game().answer_to({"kind": "source", "files": [file]})
    source = base64.b64decode(sources.get(file, ""))
    line = _next_line_of_code(file, source, typed.line)
    return Place(file, line, "".join(lines_in(source)[line - 1 : line]))


def own_file(engine: Engine, name: str) -> str:
    """Return the path of the game's file that NAME is, or is the end of."""
    files = engine.require_game().sources()
    matches = files_named(name, files) or files_named(name + ".py", files)
    if len(matches) > 1:
        raise CommandError(f"{quoted(name)} could be {' or '.join(matches[:5])}")
    if not matches:
        near = near_matches(name, map(os.path.basename, files))
        raise CommandError(f"the game has not imported a file of its own named {quoted(name)}{near}")
    return matches[0]


def place_of(stop: LineStop | None) -> dict[str, Any] | None:
    """Return the result of a command that ends at STOP."""
    return None if stop is None else stop.stack[-1]._asdict()


def place_text(place: dict[str, Any] | None) -> str:
    """Return the result of `place_of` as the console shows it."""
    return "the frame is over" if place is None else f"{os.path.basename(place['file'])}:{place['line']}"


def _lines_of(code: CodeType) -> Iterator[int]:
    """Yield the lines that a frame can stop at. A function's first line only defines it, so it is left out."""
    is_function = not code.co_name.startswith("<")
    for *_, line in code.co_lines():
        if line and not (is_function and line == code.co_firstlineno):
            yield line
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _lines_of(constant)


def _next_line_of_code(file: str, source: bytes, line: int) -> int:
    """Return the first line from LINE on that has code, or LINE itself if that cannot be known."""
    if not source:  # It is imported only at a later frame.
        return line
    try:
        with warnings.catch_warnings(action="ignore"):
            code = compile(source, file, "exec", dont_inherit=True)
    except SyntaxError:  # It is for a later Python than ours.
        return line
    found = min((number for number in _lines_of(code) if number >= line), default=None)
    if found is None:
        raise CommandError(f"{os.path.basename(file)} has no code at or after line {line}")
    return found

"""Reads the FILE:LINE that a command is given, and finds that line in the game's code."""

import base64
import itertools
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from ..core.engine import Engine
from ..core.errors import CommandError, near_matches, quoted
from ..core.file_names import files_named
from ..core.game import LineStop
from ..core.jobs import Job
from ..core.spec import GameSpec
from ..probe.line_request import LinePoint
from ..probe.ownership import is_games_own
from ..probe.questions import Sources
from ..probe.source.anchors import anchored_line, lines_in
from ..systems.storage.file_io import read_bytes
from .hot_reload import MAX_SOURCE_BYTES

_MAX_FOLDERS = 2000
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

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"

    def moved_to(self, source: bytes) -> "Place":
        """Return the place where this line is in SOURCE, which may have been edited."""
        lines = lines_in(source)
        line = anchored_line(self.line, self.anchor, lines)
        return Place(self.file, line, "".join(lines[line - 1 : line]))

    def as_point(self, number: int = 1, expression: str = "", is_per_statement: bool = True) -> LinePoint:
        """Return this place as the probe takes it."""
        return {
            "id": number,
            "file": self.file,
            "line": self.line,
            "anchor": self.anchor,
            "expression": expression,
            "is_per_statement": is_per_statement,
        }


def split_place(text: str) -> tuple[TypedPlace, str]:
    """Return the FILE:LINE that TEXT begins with, and the rest of TEXT."""
    found = _PLACE.fullmatch(text.strip())
    if found is None:
        raise CommandError(f"expected FILE:LINE, as in game.py:12, got {quoted(text)}")
    return TypedPlace(found["file"], int(found["line"])), found["rest"] or ""


class Places:
    """Finds the game's files and lines, whether or not it has imported them yet."""

    def __init__(self, engine: Engine, spec: GameSpec) -> None:
        self._engine = engine
        self._spec = spec

    def find(self, typed: TypedPlace, is_on_disk: bool = False) -> Job[Place]:
        """Return the first line with code from TYPED on, in the source that the game has now or else on disk."""
        file = self.file_named(typed.name)
        sources: Sources = {}
        if self._engine.game is not None and not is_on_disk:
            with suppress(CommandError):  # Its process may be gone.
                sources = yield from self._engine.game.answer_to({"kind": "source", "files": [file]})
        source = base64.b64decode(sources[file]) if file in sources else read_bytes(Path(file), MAX_SOURCE_BYTES)
        return Place(file, _next_line_of_code(file, source, typed.line), "").moved_to(source)

    def file_named(self, name: str) -> str:
        """Return the path of the game's file that NAME is, or is the end of."""
        imported = self._imported()
        matches = _named(name, imported) or self._at_path(self._without_links(name))
        if not matches:
            on_disk = self._in_folder()
            matches = _named(name, on_disk)
            if not matches:
                near = near_matches(name, dict.fromkeys(map(os.path.basename, [*imported, *on_disk])))
                raise CommandError(f"the game has no file named {quoted(name)}{near}")
        if len(matches) > 1:
            raise CommandError(f"{quoted(name)} could be {' or '.join(matches[:5])}")
        entry_file = self._spec.entry_file
        if matches[0] not in imported and entry_file is not None and not is_games_own(matches[0], str(entry_file)):
            raise CommandError(f"{matches[0]} is a library's file, and only the game's own are traced")
        return matches[0]

    def _without_links(self, name: str) -> str:
        """If a link leads from the whole path NAME into the game's folder, return the path as the game spells it."""
        folder = self._spec.folder
        if os.path.isabs(name) and not Path(name).is_relative_to(folder):
            with suppress(ValueError, OSError):
                return str(folder / Path(name).resolve().relative_to(folder.resolve()))
        return name

    def _imported(self) -> list[str]:
        return list(dict.fromkeys(self._engine.game.sources())) if self._engine.game else []

    def _at_path(self, name: str) -> list[str]:
        """Return the Python file that NAME leads to from the game's folder or its working directory, if any."""
        paths = (os.path.normpath(folder / name) for folder in (self._spec.folder, self._spec.cwd))
        return [path for path in paths if path.endswith(".py") and os.path.isfile(path)][:1]

    def _in_folder(self) -> list[str]:
        """Return the Python files under the game's folder, as far as a quick look finds them."""
        files: list[str] = []
        for folder, folders, names in itertools.islice(os.walk(self._spec.folder), _MAX_FOLDERS):
            is_environment = "pyvenv.cfg" in names
            folders[:] = [] if is_environment else sorted(name for name in folders if not name.startswith((".", "__")))
            files += [os.path.join(folder, name) for name in sorted(names) if name.endswith(".py")]
        return files


def _named(name: str, files: list[str]) -> list[str]:
    return files_named(name, files) or files_named(name + ".py", files)


def place_of(stop: LineStop | None) -> dict[str, Any] | None:
    """Return the result of a command that ends at STOP."""
    return None if stop is None else stop.stack[-1]._asdict()


def place_text(place: Mapping[str, Any] | None) -> str:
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
    try:
        with warnings.catch_warnings(action="ignore"):
            code = compile(source, file, "exec", dont_inherit=True)
    except SyntaxError:  # It is for a later Python than ours.
        return line
    found = min((number for number in _lines_of(code) if number >= line), default=None)
    if found is None:
        raise CommandError(f"{os.path.basename(file)} has no code at or after line {line}")
    return found

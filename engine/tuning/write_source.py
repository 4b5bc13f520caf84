"""Writes tuned values into a game's source. Only the literals change: comments, encoding and line ends stay."""

import ast
import codecs
import difflib
import io
import itertools
import os
import re
import shutil
import tokenize
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..core.cvars.variable import Literal
from ..core.errors import CommandError
from ..probe.source.instrument import source_digest
from ..probe.source.lines import Span
from ..systems.storage.file_io import read_bytes, reason, write_atomically

_MAX_SOURCE_BYTES = 32 << 20
_POWER = re.compile(rb"[\s\\]*\*\*")


@dataclass
class _File:
    loaded: bytes
    written: bytes
    edits: dict[tuple[Span, ...], Any] = field(default_factory=dict)


class Rewrite(NamedTuple):
    """A planned change to one source file."""

    path: Path
    before: bytes
    after: bytes
    edits: dict[tuple[Span, ...], Any]

    def diff(self) -> str:
        """Return the change as a unified diff."""
        before, after = (
            data.decode(_encoding(data), "replace").removeprefix("\ufeff").splitlines()
            for data in (self.before, self.after)
        )
        return "\n".join(difflib.unified_diff(before, after, str(self.path), str(self.path), n=1, lineterm=""))


class SourceEdits:
    """Plans and writes changes to source files, and remembers earlier ones so that a file can be changed again."""

    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}

    def plan(self, values: dict[Literal, Any]) -> list[Rewrite]:
        """Return the rewrites that put VALUES into the source.

        Raise `CommandError` if something else has changed one of the files since the game loaded it.
        """
        edits: dict[Path, dict[tuple[Span, ...], Any]] = {}
        for literal, value in values.items():
            path = Path(os.path.realpath(literal.file))
            if path not in edits:
                now = read_bytes(path, _MAX_SOURCE_BYTES)
                known = self._files.get(path)
                if known is None or literal.digest != source_digest(known.loaded):  # The game may have loaded it again.
                    known = self._files[path] = _File(now, now)
                edits[path] = dict(known.edits)
                is_as_left = now == known.written
            if not is_as_left or literal.digest != source_digest(self._files[path].loaded):
                raise CommandError(f"{path} has changed since the game loaded it. `restart`, and then try again")
            edits[path][literal.spans] = value
        return [
            Rewrite(path, self._files[path].written, _edited(self._files[path].loaded, file_edits), file_edits)
            for path, file_edits in edits.items()
        ]

    def write(self, rewrite: Rewrite) -> None:
        """Write one rewrite to disk."""
        path = rewrite.path
        try:
            if not os.access(path, os.W_OK):
                raise OSError("it is read-only")
            if path.stat().st_nlink > 1:  # Replacing it would part it from its other names.
                path.write_bytes(rewrite.after)
            else:
                write_atomically(
                    path, rewrite.after, durably=True, before_replacing=lambda new: shutil.copymode(path, new)
                )
        except OSError as error:
            raise CommandError(f"cannot write {path}: {reason(error)}") from None
        self._files[path].written = rewrite.after
        self._files[path].edits = rewrite.edits


def _encoding(source: bytes) -> str:
    # Python lets a comment have bytes that are not in the file's encoding.
    plain = source.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n").decode("ascii", "ignore").encode()
    return tokenize.detect_encoding(io.BytesIO(plain).readline)[0]


def _edited(source: bytes, edits: dict[tuple[Span, ...], Any]) -> bytes:
    """Return SOURCE with EDITS made. Bytes are spliced in, because some encodings do not round-trip."""
    encoding = _encoding(source)
    body = source.removeprefix(codecs.BOM_UTF8)
    lines = body.splitlines(keepends=True)
    starts = list(itertools.accumulate(map(len, lines), initial=len(source) - len(body)))

    def offset(line: int, column: int) -> int:
        before = lines[line - 1].decode(encoding, "surrogateescape")[:column]
        return starts[line - 1] + len(before.encode(encoding, "surrogateescape"))

    changes: dict[tuple[int, int], str] = {}  # A vector and one of its numbers may both be tuned. The later one wins.
    for spans, value in edits.items():
        places = [(offset(*span[:2]), offset(*span[2:])) for span in spans]
        olds = [source[start:end].decode(encoding, "replace") for start, end in places]
        if not all(map(_is_one_literal, olds)):
            raise CommandError(f"the value on line {spans[0][0]} is in pieces, and writing it could lose a comment")
        changes.update(zip(places, _new_literals(value, olds), strict=True))
    for (start, end), new in sorted(changes.items(), reverse=True):
        if new.startswith("-") and _POWER.match(source, end):  # `-2 ** 2` would be -4.
            new = f"({new})"
        elif new[:1].isdigit() and source[start - 1 : start].isalpha():  # as in `return-1`
            new = f" {new}"
        source = source[:start] + new.encode(encoding, "backslashreplace") + source[end:]
    return source


def _is_one_literal(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return False
    return True


def _new_literals(value: Any, olds: list[str]) -> list[str]:
    """Return the new text for each literal in OLDS. `Color("red")` has fewer than the value has parts."""
    parts = list(value) if isinstance(value, tuple) else [value]
    if len(parts) == 4 and len(olds) < 4 and parts[3] == 255:
        parts.pop()
    texts = [_in_style_of(part, olds[index] if index < len(olds) else "") for index, part in enumerate(parts)]
    return [*texts[: len(olds) - 1], ", ".join(texts[len(olds) - 1 :])]


def _in_style_of(value: Any, old: str) -> str:
    """Return VALUE as source text, in the style of the literal OLD."""
    if isinstance(value, str):
        text = repr(value)
        if old.endswith('"') and text[0] == "'" and '"' not in value:
            text = f'"{text[1:-1]}"'
        return text
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, int) and re.match(r"-?0[xX]", old) and (value >= 0 or old[0] == "-"):  # TOML has no -0x1.
        return hex(value)
    try:
        if float(old) == value:  # A component that has not changed keeps its spelling.
            return old
    except ValueError:
        pass
    return repr(value)

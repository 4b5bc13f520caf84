"""Writes tuned values into a game's source. Only the literals change: comments, encoding and line ends stay."""

import difflib
import io
import os
import re
import shutil
import tokenize
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import CommandError
from ..probe.declarations import Span, source_digest
from ..systems.files import read_bytes, reason, write_atomically

_LARGEST_SOURCE = 32 << 20
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Literal(NamedTuple):
    """Where a cvar's value is written, in its file as the game loaded it."""

    file: str
    line: int
    digest: str
    spans: tuple[Span, ...]


@dataclass
class _File:
    loaded: bytes
    written: bytes
    edits: dict[tuple[Span, ...], Any] = field(default_factory=dict)


class Rewrite(NamedTuple):
    path: Path
    before: bytes
    after: bytes
    edits: dict[tuple[Span, ...], Any]

    def diff(self) -> str:
        before, after = (_text(data)[0].splitlines() for data in (self.before, self.after))
        return "\n".join(difflib.unified_diff(before, after, str(self.path), str(self.path), n=1, lineterm=""))


class SourceEdits:
    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}

    def plan(self, values: dict[Literal, Any]) -> list[Rewrite]:
        """Raise `CommandError` if any file is not as the game loaded it, or as we last left it."""
        edits: dict[Path, dict[tuple[Span, ...], Any]] = {}
        for literal, value in values.items():
            path = Path(os.path.realpath(literal.file))
            if path not in edits:
                now, known = read_bytes(path, _LARGEST_SOURCE), self._files.get(path)
                if now != known.written if known else source_digest(now) != literal.digest:
                    raise CommandError(f"{path} has changed since the game loaded it. `restart`, and then try again")
                edits[path] = dict(self._files.setdefault(path, _File(now, now)).edits)
            edits[path][literal.spans] = value
        return [
            Rewrite(path, self._files[path].written, _edited(self._files[path].loaded, each), each)
            for path, each in edits.items()
        ]

    def write(self, rewrite: Rewrite) -> None:
        path = rewrite.path
        try:
            if not os.access(path, os.W_OK):
                raise OSError("it is read-only")
            write_atomically(path, rewrite.after, durably=True, before_replacing=lambda new: shutil.copymode(path, new))
        except OSError as error:
            raise CommandError(f"cannot write {path}: {reason(error)}") from None
        self._files[path].written, self._files[path].edits = rewrite.after, rewrite.edits


def _text(source: bytes) -> tuple[str, str]:
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source.replace(b"\r", b"\n")).readline)
    return source.decode(encoding), encoding


def _edited(source: bytes, edits: dict[tuple[Span, ...], Any]) -> bytes:
    text, encoding = _text(source)
    lines, starts = _LINE.findall(text), [0]
    for line in lines:
        starts.append(starts[-1] + len(line))

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    changes: list[tuple[tuple[int, int], str]] = []
    for spans, value in edits.items():
        places = [(offset(*span[:2]), offset(*span[2:])) for span in spans]
        olds = [text[start:end] for start, end in places]
        changes += zip(places, _spelt(value, olds, encoding), strict=True)
    for (start, end), new in sorted(changes, reverse=True):
        text = text[:start] + new + text[end:]
    return text.encode(encoding)


def _spelt(value: Any, olds: list[str], encoding: str) -> list[str]:
    """New text for each of the OLDS. `Color("red")` has fewer of those than the value has parts."""
    parts = list(value) if isinstance(value, tuple) else [value]
    if len(parts) == 4 and len(olds) < 4 and parts[3] == 255:
        parts.pop()
    texts = [_like(part, olds[index] if index < len(olds) else "", encoding) for index, part in enumerate(parts)]
    return [*texts[: len(olds) - 1], ", ".join(texts[len(olds) - 1 :])]


def _like(value: Any, old: str, encoding: str) -> str:
    if isinstance(value, str):
        text = repr(value)
        if old.endswith('"') and text[0] == "'" and '"' not in value:
            text = f'"{text[1:-1]}"'
        return text.encode(encoding.removesuffix("-sig"), "backslashreplace").decode(encoding.removesuffix("-sig"))
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, int) and re.match(r"-?0[xX]", old):
        return hex(value)
    try:
        if float(old) == value:  # A component that has not changed keeps its spelling.
            return old
    except ValueError:
        pass
    return repr(value)

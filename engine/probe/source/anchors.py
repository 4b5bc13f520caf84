"""A breakpoint is anchored to the text of its line, so that it follows that line as others come and go above it."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from functools import lru_cache

LONGEST_ANCHOR = 200


def text_of(source: bytes) -> str:
    try:
        return importlib.util.decode_source(source)
    except (SyntaxError, UnicodeError):
        return b"\n".join(source.splitlines()).decode(errors="replace")


def anchors_in(text: str) -> list[str]:
    return [line.strip()[:LONGEST_ANCHOR] for line in text.split("\n")]


@lru_cache(maxsize=16)
def lines_in(source: bytes) -> list[str]:
    return anchors_in(text_of(source))


def anchored_line(line: int, anchor: str, lines: Sequence[str]) -> int:
    """The nearest that has that text. If none has, the line itself has been edited."""
    if not anchor or anchor in lines[line - 1 : line]:
        return line
    return min((at for at, text in enumerate(lines, 1) if text == anchor), key=lambda at: abs(at - line), default=line)

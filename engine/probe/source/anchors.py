"""Anchors a breakpoint to the text of its line, so that it follows that line when others are added or removed."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from functools import lru_cache

LONGEST_ANCHOR = 200


def text_of(source: bytes) -> str:
    """Decode SOURCE as Python does. If that fails, replace the bytes that are not UTF-8."""
    try:
        return importlib.util.decode_source(source)
    except (SyntaxError, UnicodeError):
        return b"\n".join(source.splitlines()).decode(errors="replace")


def anchors_in(text: str) -> list[str]:
    """Return the anchor of each line of TEXT."""
    return [line.strip()[:LONGEST_ANCHOR] for line in text.split("\n")]


@lru_cache(maxsize=16)
def lines_in(source: bytes) -> list[str]:
    """Return the anchor of each line of SOURCE."""
    return anchors_in(text_of(source))


def anchored_line(line: int, anchor: str, lines: Sequence[str]) -> int:
    """Return the line nearest to LINE whose text is ANCHOR. If there is none, it was edited, so return LINE."""
    if not anchor or anchor in lines[line - 1 : line]:
        return line
    return min(
        (number for number, text in enumerate(lines, 1) if text == anchor),
        key=lambda number: abs(number - line),
        default=line,
    )

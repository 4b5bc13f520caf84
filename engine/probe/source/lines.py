"""Reads the text of a source file by the positions in its syntax tree."""

from __future__ import annotations

import ast
import importlib.util

Span = tuple[int, int, int, int]  # first line and column, last line and column; columns count characters from 0


class SourceLines:
    """The lines of one source file. Python counts a node's columns in UTF-8 bytes, and this converts them."""

    def __init__(self, source: bytes) -> None:
        try:
            self._lines = importlib.util.decode_source(b"\n".join(source.splitlines())).split("\n")
        except (UnicodeError, SyntaxError):  # Python lets an imported file have any bytes in a comment.
            self._lines = b"\n".join(source.splitlines()).decode("utf-8-sig", "replace").split("\n")

    def line(self, number: int) -> str:
        """Return the line with that NUMBER, counted from 1."""
        return self._lines[number - 1]

    def span_of(self, node: ast.expr | ast.stmt | ast.keyword) -> Span:
        last = node.end_lineno or node.lineno
        return node.lineno, self._column(node.lineno, node.col_offset), last, self._column(last, node.end_col_offset)

    def code_of(self, node: ast.expr | ast.stmt) -> str:
        """Return the text of NODE, without spaces and line breaks."""
        first, start, last, end = self.span_of(node)
        lines = self._lines[first - 1 : last]
        lines[-1] = lines[-1][:end]
        return "".join("".join(lines)[start:].split())

    def comment_after(self, node: ast.expr | ast.stmt) -> str:
        """Return the comment that follows NODE on its last line, unless another statement or a string comes between."""
        _, _, line, column = self.span_of(node)
        before, _, comment = self.line(line)[column:].partition("#")
        return "" if any(mark in before for mark in ";'\"") else comment.strip()

    def _column(self, line: int, byte: int | None) -> int:
        text = self.line(line)
        return byte or 0 if text.isascii() else len(text.encode()[:byte].decode(errors="replace"))

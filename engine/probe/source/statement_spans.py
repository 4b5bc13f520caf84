"""Turns Python's line events into runs of statements.

One run of a statement may give several events for its first line: Python comes back to that line to finish a call that
spans lines, to leave a `with` block, and for each item of a comprehension.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ..own_warnings import ignoring_warnings
from .instrument import FUNCTIONS, statements_in

Moves = Mapping[tuple[int, int], int]  # how often a function went from one line to another; from 0 as it began


class StatementSpan(NamedTuple):
    """The lines of a simple statement, or of the head of a compound one."""

    lines: range
    inside: range  # An event that follows one of these lines goes on with the same run.
    is_one_line_loop: bool = False
    body: range = range(0)  # of a function or a class

    def begins(self, before: int, line: int) -> bool:
        """Return whether a move from the line BEFORE to LINE begins a run of the statement."""
        return line in self.lines and (before not in self.inside or self.is_one_line_loop)


@lru_cache(maxsize=16)
def spans_in(source: bytes) -> dict[int, StatementSpan]:
    """Return the span of each statement that has code to run, by its first line."""
    try:
        with ignoring_warnings():
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    spans: dict[int, StatementSpan] = {}
    for node in statements_in(tree):
        if isinstance(node, (ast.stmt, ast.ExceptHandler)) and not _has_no_code(node):
            spans.setdefault(node.lineno, _span_of(node))
    return spans


def run_counts(source: bytes, moves: Moves) -> dict[int, int]:
    """Return how often each line of SOURCE ran. A line with no code of its own is left out."""
    spans = spans_in(source)
    span_at = {line: span for span in spans.values() for line in span.lines}
    events: Counter[int] = Counter()
    runs: Counter[int] = Counter()
    for (before, line), times in moves.items():
        events[line] += times
        if (span := span_at.get(line)) is not None:
            runs[span.lines.start] += times * span.begins(before, line)
            if before < line != span.lines.start:
                runs[line] += times
    counts = {line: runs[line] or events[line] for line in events.keys() | (+runs).keys()}
    for span in spans.values():
        if counts.keys().isdisjoint(span.lines) and not any(map(events.__contains__, span.body)):
            counts.update(dict.fromkeys(span.lines, 0))
    return counts


def _has_no_code(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, (ast.Global, ast.Nonlocal))


def _span_of(node: ast.stmt | ast.ExceptHandler) -> StatementSpan:
    whole = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    body = [case.pattern for case in node.cases] if isinstance(node, ast.Match) else getattr(node, "body", None)
    if not body:
        return StatementSpan(whole, whole)
    head = range(node.lineno, max(body[0].lineno, node.lineno + 1))
    return StatementSpan(
        head,
        whole if isinstance(node, (ast.With, ast.AsyncWith)) else head,
        isinstance(node, (ast.For, ast.While)) and body[0].lineno == node.lineno,
        whole if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else range(0),
    )

"""Reads the loops round a call from the source, to tell a later call in one pass from a call in the next pass."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from ..toolkit_table import PRESENT_CALLS
from .call_sites import COLUMNS, Site, code_of

_own_source: Callable[[CodeType], bytes | None] = lambda code: None  # noqa: E731


def use_own_sources(source_for: Callable[[CodeType], bytes | None]) -> None:
    """Get the game's source from SOURCE_FOR. A replay must end its frames where it did, even if a file is edited."""
    global _own_source
    _own_source = source_for


class LoopSite(NamedTuple):
    """Where a call is, within the innermost `while` loop on its stack."""

    loop: tuple[object, ...]
    positions: tuple[int, ...]  # from the loop's function inwards
    presents_at: tuple[int, ...]  # the positions at which every pass is sure to present


@lru_cache(maxsize=1024)
def place_of(site: Site) -> LoopSite | None:
    """Return where SITE is within the innermost `while` loop on its stack, if there is one."""
    for depth, (code_id, position) in enumerate(site):
        if around := _loops_round(code_id, position):
            first, _, presents_at = max(around)
            positions = tuple(position for _, position in reversed(site[: depth + 1]))
            return LoopSite((code_id, first, site[depth + 1 :]), positions, presents_at)
    return None


@lru_cache(maxsize=1024)
def is_in_inner_loop(site: Site) -> bool:
    """Return whether SITE is inside more than one `while` loop."""
    return sum(len(_loops_round(*frame)) for frame in site) > 1


@lru_cache(maxsize=1024)
def in_order(*sites: Site) -> bool:
    """Whether one pass of one loop makes these calls in this order."""
    places = [place for site in sites if (place := place_of(site)) is not None]
    pairs = pairwise(places)
    return len(places) == len(sites) and all(
        one.loop == other.loop and one.positions < other.positions for one, other in pairs
    )


def surely_presents_after(site: Site) -> bool:
    """Return whether every pass of the loop presents after it has been at SITE."""
    place = place_of(site)
    return place is not None and any(position > place.positions[0] for position in place.presents_at)


def _loops_round(code_id: int, position: int) -> list[tuple[int, int, tuple[int, ...]]]:
    code = code_of(code_id)
    line = position // COLUMNS
    source = _own_source(code) or "".join(linecache.getlines(code.co_filename))
    return [loop for loop in _while_loops(source) if code.co_firstlineno <= loop[0] <= line <= loop[1]]


@lru_cache(maxsize=64)
def _while_loops(source: str | bytes) -> list[tuple[int, int, tuple[int, ...]]]:
    has_loop = "while" in source if isinstance(source, str) else b"while" in source
    try:
        tree = ast.parse(source) if has_loop else ast.Module([], [])
    except (SyntaxError, ValueError, RecursionError):  # A library's file has changed since it was run.
        return []
    return [
        (node.lineno, node.end_lineno or node.lineno, _sure_presents(node))
        for node in ast.walk(tree)
        if isinstance(node, ast.While)
    ]


def _sure_presents(loop: ast.While) -> tuple[int, ...]:
    positions = []
    for statement in loop.body:
        if any(isinstance(node, ast.Continue) for node in ast.walk(statement)):
            break
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(PRESENT_CALLS):
            column = statement.col_offset if sys.version_info >= (3, 11) else 0  # Python 3.10 has only lines.
            positions.append(statement.lineno * COLUMNS + column)
    return tuple(positions)

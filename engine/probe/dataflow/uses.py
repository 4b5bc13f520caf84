"""Tells whether the game will run a place in its source again. If not, a new value has no effect there."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..dataflow.flow import Use
from ..dataflow.places import LiveGame
from ..dataflow.program import CONSTRUCTORS, has_decorator
from ..ownership import is_plumbing, is_standard_library
from ..source.instrument import FUNCTIONS
from ..source.loops import enclosing_loops

_MAX_CALLER_DEPTH = 3


def where(node: Any, game: LiveGame) -> str:
    """Return the file and line of NODE."""
    return f"{os.path.basename(game.program.index_of(node).module.file)}:{getattr(node, 'lineno', 1)}"


def why_used_up(use: Use, game: LiveGame) -> str:
    """Return why USE will not see a new value, or "" if it may."""
    scope = game.program.scope_of(use.node)
    if use.trail.calls and _running(scope, game) is None and getattr(scope, "name", "") not in CONSTRUCTORS:
        return why_stale(use.trail.calls[0], game)
    return why_stale(use.node, game)


def why_stale(node: Any, game: LiveGame, depth: int = _MAX_CALLER_DEPTH) -> str:
    """Return why the game will not run NODE again, or "" if it may."""
    program = game.program
    scope = program.scope_of(node)
    while isinstance(scope, ast.ClassDef):
        scope = program.scope_of(scope)
    running = _running(scope, game)
    if running is not None:
        loop = program.loop_around(node)
        line = game.codebase.current_line(running.f_code, running.f_lineno or 0)
        is_past = (node.lineno if loop is None else loop.end_lineno) < line
        # A function that a loop further out calls will run again from its top, but not while it has a loop of its own.
        is_outermost = isinstance(scope, ast.Module) or not any(map(_is_looping, _callers(running)))
        is_stale = (is_past and is_outermost) or node.lineno < _start_of_while(scope.body, line)
        return f"{where(node, game)} read it once, before the loop" if is_stale else ""
    if isinstance(scope, ast.Module):
        return f"{where(node, game)} read it once, at start-up"
    if not isinstance(scope, FUNCTIONS):
        return ""
    if has_decorator(scope, "cache", "lru_cache", "cached_property"):
        return f"{where(node, game)} read it in {scope.name}(), whose results are cached"
    if isinstance(owner := program.scope_of(scope), ast.ClassDef) and scope.name in (*CONSTRUCTORS, "start"):
        instances = game.instances(owner)
        if scope.name in CONSTRUCTORS:
            return f"objects that exist already took it at {where(node, game)}" if instances else ""
        if instances and game.codebase.hooks.runs_once(type(instances[0]), scope.name):
            return f"{where(node, game)} read it once, at start-up"
    calls = program.calls_of(scope.name) if depth else []
    is_only_called = len(calls) == len(program.mentions(scope.name))  # and not passed on, to be called later
    if calls and is_only_called and all(why_stale(call, game, depth - 1) for call in calls):
        return f"{where(node, game)} read it in {scope.name}(), which is called only to set things up"
    return ""


def _start_of_while(body: Any, line: int) -> int:
    """Return the first line of the innermost `while` in BODY that has LINE in it, or 0."""
    start = 0
    while isinstance(body, list):
        around = next((node for node in body if node.lineno <= line <= node.end_lineno), None)
        start = around.lineno if isinstance(around, ast.While) else start
        body = around and [*getattr(around, "body", ()), *getattr(around, "orelse", ())]
    return start


def _running(scope: Any, game: LiveGame) -> FrameType | None:
    return next((frame for frame in game.stack if game.is_code_of(frame.f_code, scope)), None)


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


def _is_looping(frame: FrameType) -> bool:
    filename = frame.f_code.co_filename
    return not is_plumbing(filename) and not is_standard_library(filename) and bool(enclosing_loops(frame))

"""Finds the places where a game has read a value and will not read it again, so that tuning it has no effect there."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NamedTuple

from ..ownership import is_plumbing, is_standard_library
from ..source.instrument import FUNCTIONS, plain_defaults
from ..source.loops import enclosing_loops

_LOOPS = (ast.While, ast.For, ast.AsyncFor)


class Use(NamedTuple):
    """One place in the source that reads a name."""

    owner: str  # what stands before the dot; "" for a bare name
    line: int
    scope: str  # the function's name, or <module>
    scope_line: int
    classes: tuple[str, ...]
    loop: tuple[int, int] | None  # the lines of the outermost loop around it, in that scope
    is_call: bool = False


def index_uses(source: bytes) -> dict[str, list[Use]]:
    """Return the places in SOURCE that read each name."""
    uses: dict[str, list[Use]] = {}
    for name, use in _walk(ast.parse(source), Use("", 0, "<module>", 1, (), None), frozenset()):
        uses.setdefault(name, []).append(use)
    return uses


def why_stale(
    use: Use, file: str, stack: list[FrameType], uses_of: Callable[[str], list[tuple[Use, str]]], depth: int = 3
) -> str:
    """Return why the game will not run USE again, or "" if it may."""
    where = f"{os.path.basename(file)}:{use.line}"
    running = next(
        (
            frame
            for frame in stack
            if (frame.f_code.co_filename, frame.f_code.co_name) == (file, use.scope)
            and (use.scope == "<module>" or frame.f_code.co_firstlineno == use.scope_line)
        ),
        None,
    )
    if use.scope in ("__init__", "__post_init__") and running is None:
        return f"objects that exist already took it at {where}"
    if running is None and use.scope == "<module>":
        return f"{where} read it once, at start-up"
    if running is None:  # It may be a helper that only set-up calls.
        callers = uses_of(use.scope) if depth else []
        is_set_up = callers and all(
            caller.is_call and why_stale(caller, caller_file, stack, uses_of, depth - 1)
            for caller, caller_file in callers
        )
        return f"{where} read it in {use.scope}(), which is called only to set things up" if is_set_up else ""
    is_past = (use.loop[1] if use.loop else use.line) < running.f_lineno
    # A function that a loop further out calls will run again from its top.
    is_outermost = use.scope == "<module>" or not any(_is_looping(frame) for frame in _callers(running))
    return f"{where} read it once, before the loop" if is_past and is_outermost else ""


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


def _is_looping(frame: FrameType) -> bool:
    filename = frame.f_code.co_filename
    return not is_plumbing(filename) and not is_standard_library(filename) and bool(enclosing_loops(frame))


def _walk(node: ast.AST, context: Use, local_names: frozenset[str]) -> Iterator[tuple[str, Use]]:
    """Yield each name that NODE reads, apart from LOCAL_NAMES, with its `Use`."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local_names:
        yield node.id, context._replace(line=node.lineno)
    elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        owner = getattr(node.value, "id", None) or getattr(node.value, "attr", "?")
        yield node.attr, context._replace(owner=owner, line=node.lineno)
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        tracked = [] if isinstance(node, ast.Lambda) else [default for _, default in plain_defaults(node)]
        for default in (*node.args.defaults, *filter(None, node.args.kw_defaults)):
            if default not in tracked:
                yield from _walk(default, context, local_names)
        first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        inside = Use("", 0, getattr(node, "name", "<lambda>"), first_line, (), None)
        body = node.body if isinstance(node.body, list) else [node.body]
        for statement in body:
            yield from _walk(statement, inside, local_names | _locals_of(node))
        return
    if isinstance(node, ast.ClassDef):
        context = context._replace(classes=(*context.classes, node.name))
    elif isinstance(node, _LOOPS) and context.loop is None:
        context = context._replace(loop=(node.lineno, node.end_lineno or node.lineno))
    for child in ast.iter_child_nodes(node):
        yield from _walk(
            child, context._replace(is_call=isinstance(node, ast.Call) and child is node.func), local_names
        )


def _locals_of(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}) - shared

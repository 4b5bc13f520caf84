"""Says which edited functions get their new code too late, as they are running or have had their turn."""

from __future__ import annotations

import ast
from types import FrameType
from typing import Any

from .heap import Heap
from .report import ReloadReport
from .scopes import Scope, body_of, is_idle
from .swapping import Swap
from .versions import Version

TOP_LEVEL_RUNNING = "the module's top level is still running, with the old code"


def note_running(swap: Swap, frames: list[FrameType], progress: ReloadReport) -> None:
    for frame in frames if swap.edited else ():
        if (origin := swap.origin(frame.f_code)) is None:
            continue
        version, old = origin
        new = swap.after.by_lineage.get(old.lineage)
        if new is None:
            continue
        why = f"{new.name}() is still running, with the old code" if new.is_function else TOP_LEVEL_RUNNING
        if new in swap.edited and version.meaning(old) != swap.after.meaning(new):
            line = first_difference(version, old.node, swap.after, new.node)
            progress.needs_restart(swap.module, line, why)
        # The functions that it has yet to make will have the old code too.
        for child in old.children:
            if child.setting.is_in_loop or child.node.lineno > (frame.f_lineno or 0):
                for inner in child.walk():
                    if (edited := swap.after.by_lineage.get(inner.lineage)) is not None and edited in swap.edited:
                        progress.needs_restart(swap.module, edited.node.lineno, why)


def note_set_up(swap: Swap, heap: Heap, progress: ReloadReport) -> None:
    for scope in swap.edited:
        if _has_run(scope, swap, heap, progress):
            why = f"objects that exist have already run {scope.qualified_name}()"
            progress.needs_restart(swap.module, scope.node.lineno, why)


def _has_run(scope: Scope, swap: Swap, heap: Heap, progress: ReloadReport) -> bool:
    outer = scope.parent
    if outer is None or not isinstance(outer.node, ast.ClassDef) or outer.lineage not in swap.before.by_lineage:
        return False
    is_constructor = scope.name in ("__init__", "__post_init__")
    if (owner := swap.class_of(outer)) is None:
        return is_constructor
    return (is_constructor or progress.hooks.runs_once(owner, scope.name)) and heap.has_instance(owner)


def first_difference(before: Version, old: Any, after: Version, new: Any) -> int:
    """A line of NEW, as near to the edit as can be told."""
    if type(old) is type(new) and hasattr(new, "body"):
        olds, news = ([each for each in (*body_of(node), *_else_of(node)) if not is_idle(each)] for node in (old, new))
        for was, now in zip(olds, news, strict=False):
            if before.shape(was) != after.shape(now):
                return first_difference(before, was, after, now)
        if len(news) > len(olds):
            return int(news[len(olds)].lineno)
    return int(new.lineno)


def _else_of(node: ast.AST) -> list[ast.stmt]:
    return getattr(node, "orelse", []) if isinstance(node, ast.stmt) else []

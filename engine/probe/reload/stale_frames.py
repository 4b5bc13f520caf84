"""Reports the edited functions whose new code comes too late, because they are running or run only once."""

from __future__ import annotations

import ast
from types import FrameType
from typing import Any

from .heap import Heap
from .report import ReloadReport
from .scopes import LexicalScope, body_of, is_no_op
from .swapping import CodeSwap
from .versions import Version

TOP_LEVEL_RUNNING = "the module's top level is still running, with the old code"


def note_running(swap: CodeSwap, frames: list[FrameType], report: ReloadReport) -> None:
    """Add a restart note for each edited function that one of FRAMES is running."""
    if not swap.edited:
        return
    for frame in frames:
        if (origin := swap.origin(frame.f_code)) is None:
            continue
        version, old = origin
        new = swap.after.by_lineage.get(old.lineage)
        if new is None:
            continue
        why = f"{new.name}() is still running, with the old code" if new.is_function else TOP_LEVEL_RUNNING
        if new in swap.edited and version.meaning(old) != swap.after.meaning(new):
            line = first_difference(version, old.node, swap.after, new.node)
            report.needs_restart(swap.module, line, why)
        # The functions that it has yet to make will have the old code too.
        for child in old.children:
            if child.context.is_in_loop or child.node.lineno > (frame.f_lineno or 0):
                for inner in child.walk():
                    edited = swap.after.by_lineage.get(inner.lineage)
                    if edited is not None and edited in swap.edited:
                        report.needs_restart(swap.module, edited.node.lineno, why)


def note_set_up(swap: CodeSwap, heap: Heap, report: ReloadReport) -> None:
    """Add a restart note for each edited constructor or set-up method that existing objects have run."""
    for scope in swap.edited:
        if _has_run(scope, swap, heap, report):
            why = f"objects that exist have already run {scope.qualified_name}()"
            report.needs_restart(swap.module, scope.node.lineno, why)


def _has_run(scope: LexicalScope, swap: CodeSwap, heap: Heap, report: ReloadReport) -> bool:
    outer = scope.parent
    if outer is None or not isinstance(outer.node, ast.ClassDef) or outer.lineage not in swap.before.by_lineage:
        return False
    is_constructor = scope.name in ("__init__", "__post_init__")
    if (owner := swap.class_of(outer)) is None:
        return is_constructor
    return (is_constructor or report.hooks.runs_once(owner, scope.name)) and heap.has_instance(owner)


def first_difference(before: Version, old: Any, after: Version, new: Any) -> int:
    """Return the line in NEW that is nearest to its first difference from OLD."""
    if type(old) is type(new) and hasattr(new, "body"):
        old_children = _children(old)
        new_children = _children(new)
        for old_child, new_child in zip(old_children, new_children, strict=False):
            if before.shape(old_child) != after.shape(new_child):
                return first_difference(before, old_child, after, new_child)
        if len(new_children) > len(old_children):
            return int(new_children[len(old_children)].lineno)
    return int(new.lineno)


def _children(node: ast.AST) -> list[Any]:
    """Return the body and the `else` branch of NODE, without the statements that do nothing."""
    else_branch = getattr(node, "orelse", []) if isinstance(node, ast.stmt) else []
    return [child for child in (*body_of(node), *else_branch) if not is_no_op(child)]

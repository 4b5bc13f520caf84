"""Builds the rows of the object tree a page at a time, marking what the last frame changed."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from itertools import islice
from time import perf_counter
from typing import Any

from ..frame_request import NodeRequest
from ..questions import FoundRows, TreeRow
from .bounds import box_of
from .children import is_opaque, named_children, walk
from .labels import label_of
from .paths import PathError, as_between_frames, parse_path, path_to, resolve, roots
from .scope import Scope, Variables
from .summary import shallow_snapshot, short_text
from .type_adapters import (
    PathStep,
    adapter_of,
    count_of,
    fields_of,
    is_scalar,
    items_of,
    name_of,
    numbers_in,
    properties_of,
    unboxed,
)

PAGE = 100
MAX_FIELDS = 1000
MAX_SEARCHED = 30_000
MAX_FOUND = 200

_TIME_LIMIT_SECONDS = 0.0003
_ICON_SIDE = 20
_SNAPSHOT_WIDTH = 40
_MAX_EDITABLE_LENGTH = 2000


class Tree:
    """Lists the children of objects, and compares them with snapshots taken before the frame."""

    def __init__(self) -> None:
        self._before: dict[tuple[str, int], dict[PathStep, Any]] = {}
        self._depth = 0

    def remember(self, nodes: list[NodeRequest], spare: int, scope: Scope) -> None:
        """Take snapshots of the children of NODES, just before a frame.

        SPARE is how many more values to record, under nodes that are not open. If it is 0, a short time limit applies.
        """
        self._before = {}
        self._depth = 1 if spare > 0 else 0
        deadline = perf_counter() + _TIME_LIMIT_SECONDS
        for path, start, stop in nodes:
            if not spare and perf_counter() > deadline:
                return
            with suppress(PathError):
                self._remember(path, start, stop, resolve(parse_path(path), scope), scope)
        if not spare:
            return
        pending = deque((path, value) for _, path, value in roots(scope))
        while pending and spare > 0:
            path, value = pending.popleft()
            children = self._remember(path, 0, None, value, scope)
            spare -= len(children) + 1
            pending += [
                (path_to(child, step, value, path, scope), child)
                for step, child in children
                if not is_opaque(child, scope)
            ]

    def _remember(
        self, path: str, start: int, stop: int | None, value: Any, scope: Scope
    ) -> list[tuple[PathStep, Any]]:
        children = _children(value, start, stop, scope)
        snapshots = {step: shallow_snapshot(child, self._depth, _SNAPSHOT_WIDTH) for step, child in children}
        self._before.setdefault((path, start), {}).update(snapshots)
        return children

    def forget(self) -> None:
        self._before = {}

    def rows(self, node: NodeRequest, scope: Scope) -> list[TreeRow]:
        """Return the rows under NODE, or raise `PathError`."""
        path, start, stop = node
        if not path:
            return [
                {**_row(label, root_path, value, scope), "more": True}
                for label, root_path, value in roots(scope)
                if type(value) is not Variables or named_children(value, scope)
            ]
        value = resolve(parse_path(path), scope)
        before = self._before.get((path, start))
        rows: list[TreeRow] = []
        for step, child in _children(value, start, stop, scope):
            row = _row(_label(value, step), path_to(child, step, value, path, scope), child, scope)
            rows.append(row)
            if before is not None and before.get(step, before) != shallow_snapshot(child, self._depth, _SNAPSHOT_WIDTH):
                row["changed"] = True
        if stop is None and type(value) is not Variables:
            shown = {row["name"] for row in rows}
            rows += [
                {"name": name, "path": f"{path}.{name}", "type": "property", "text": ""}
                for name in properties_of(value)
                if name not in shown
            ]
        return rows + _ranges(path, start, _end(value, stop))

    def row_at(self, path: str, scope: Scope) -> TreeRow:
        """Return the row for PATH. If the path leads nowhere, the row's text says why."""
        try:
            return {**describe(as_between_frames(path, scope), _ICON_SIDE, scope), "name": path}
        except PathError as error:
            return {"name": path, "path": path, "type": "", "text": f"<{error}>"}


def search(text: str, scope: Scope) -> FoundRows:
    """Return rows for the values whose name, type or string contains TEXT, and whether the search was complete."""
    query = text.lower()
    walking = walk(scope, MAX_SEARCHED)
    rows: list[TreeRow] = []
    while text and len(rows) < MAX_FOUND:
        try:
            found = next(walking)
        except StopIteration as end:
            return {"rows": rows, "is_whole": end.value}
        value = found.value
        name = found.step[1]
        texts = (name if type(name) is str else "", value[:1000] if type(value) is str else "", name_of(type(value)))
        if found.parent is not None and query in "\n".join(texts).lower():
            path = found.path(scope)
            rows.append(_row(path, path, value, scope))
    return {"rows": rows, "is_whole": not text}


def describe(path: str, side: int, scope: Scope) -> TreeRow:
    """Return the row for PATH, with a picture of at most SIDE pixels each way."""
    return _row(path, path, resolve(parse_path(path), scope), scope, side)


def row_for(name: str, path: str, value: Any, scope: Scope) -> TreeRow:
    """Return the row for a VALUE that has been found already."""
    return _row(name, path, value, scope)


def _end(value: Any, stop: int | None) -> int:
    """Return the index after the last item to list. A named tuple's items are listed as fields instead."""
    is_named_tuple = adapter_of(value).shape == "()" and fields_of(value)
    if is_named_tuple:
        return 0
    return count_of(value) if stop is None else min(stop, count_of(value))


def _children(value: Any, start: int, stop: int | None, scope: Scope) -> list[tuple[PathStep, Any]]:
    named = named_children(value, scope)[:MAX_FIELDS] if stop is None else []
    end = _end(value, stop)
    return named + (items_of(value, start, end) if 0 < end - start <= PAGE else [])


def _ranges(path: str, start: int, end: int) -> list[TreeRow]:
    """Return rows such as `[100:200]` that divide the items, if there are more than fit on one page."""
    if end - start <= PAGE:
        return []
    size = PAGE
    while end - start > size * PAGE:
        size *= PAGE
    rows: list[TreeRow] = []
    for first in range(start, end, size):
        last = min(first + size, end)
        name = f"[{first}:{last}]"
        rows.append({"name": name, "path": path, "type": "", "text": "", "more": True, "items": (first, last)})
    return rows


def _label(parent: Any, step: PathStep) -> str:
    step_kind, key = step
    if step_kind == "value":
        return f"{key}: {short_text(next(islice(dict.keys(parent), key, None)))}"
    return key if step_kind == "attr" else f"[{key!r}]"


def _row(name: str, path: str, value: Any, scope: Scope, side: int = _ICON_SIDE) -> TreeRow:
    value = unboxed(value)
    row: TreeRow = {"name": name, "path": path, "type": name_of(type(value)), "text": short_text(value)}
    if is_opaque(value, scope):
        is_short = (
            len(value) <= _MAX_EDITABLE_LENGTH if type(value) in (str, bytes) else not row["text"].startswith("<")
        )
        return {**row, "literal": repr(value)} if is_scalar(value) and is_short else row
    fields = fields_of(value)
    numbers = numbers_in(value)
    if type(value) is Variables:
        row["type"] = ""
    row["more"] = bool(fields or count_of(value) or properties_of(value))
    if count := _end(value, None):
        row["count"] = count
    is_unnamed = path.startswith("_") or path.endswith("]")
    if is_unnamed and type(value) is not Variables and (label := label_of(value)):
        row["label"] = label
    row["has_place"] = box_of(value) is not None
    if numbers is not None:
        row["literal"] = repr(numbers if type(value) is list else tuple(numbers))
        is_bytes = len(numbers) > 2 and all(type(number) is int and 0 <= number < 256 for number in numbers)
        if adapter_of(value).shape == "color" or (
            is_bytes and type(value) is tuple and (len(numbers) == 3 or "col" in name)
        ):
            row["color"] = numbers
    pictured = fields.get("image", value) if type(value) is not Variables else None
    if (picture := adapter_of(pictured).picture) is not None:
        with suppress(Exception):  # Its display may have been closed.
            row["picture"] = picture(pictured, side)
    return row

"""The rows of the object tree, a page at a time, with what the last frame changed."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from itertools import islice
from time import perf_counter
from typing import Any

from .bounds import box_of
from .children import is_opaque, named_children, walk
from .paths import PathError, as_between_frames, parse_path, path_to, resolve, roots
from .scope import Names, Scope
from .summary import glimpse, token
from .type_adapters import (
    Step,
    count_of,
    fields_of,
    is_scalar,
    items_of,
    name_of,
    numbers_in,
    properties_of,
    unboxed,
    view_of,
)

PAGE = 100
MAX_FIELDS = 1000
MAX_SEARCHED, MAX_FOUND = 30_000, 200

_SECONDS_IN_PLAY = 0.0003
_ICON = 20
_TOKEN_WIDTH = 40
_LONGEST_EDITED = 2000

Node = list[Any]  # a path ("" for the top), and which of its items: the first, and the end or None


class Tree:
    def __init__(self) -> None:
        self._before: dict[tuple[str, int], dict[Step, Any]] = {}
        self._depth = 0

    def remember(self, nodes: list[Node], spare: int, scope: Scope) -> None:
        """Just before a frame. With SPARE fields to spend, also the nodes that are not open yet. Else it hurries."""
        self._before, self._depth = {}, int(spare > 0)
        deadline = perf_counter() + _SECONDS_IN_PLAY
        for path, start, stop in nodes:
            if not spare and perf_counter() > deadline:
                return
            with suppress(PathError):
                self._remember(path, start, stop, resolve(parse_path(path), scope), scope)
        waiting = deque((path, value) for _, path, value in (roots(scope) if spare else ()))
        while waiting and spare > 0:
            path, value = waiting.popleft()
            children = self._remember(path, 0, None, value, scope)
            spare -= len(children) + 1
            waiting += [
                (path_to(child, step, value, path, scope), child)
                for step, child in children
                if not is_opaque(child, scope)
            ]

    def _remember(self, path: str, start: int, stop: int | None, value: Any, scope: Scope) -> list[tuple[Step, Any]]:
        children = _children(value, start, stop, scope)
        tokens = {step: token(child, self._depth, _TOKEN_WIDTH) for step, child in children}
        self._before.setdefault((path, start), {}).update(tokens)
        return children

    def forget(self) -> None:
        self._before = {}

    def rows(self, node: Node, scope: Scope) -> list[dict[str, Any]]:
        path, start, stop = node
        if not path:
            filled = (each for each in roots(scope) if type(each[2]) is not Names or named_children(each[2], scope))
            return [{**_row(label, its, value, scope), "more": True} for label, its, value in filled]
        value = resolve(parse_path(path), scope)
        before = self._before.get((path, start))
        rows = []
        for step, child in _children(value, start, stop, scope):
            rows.append(row := _row(_label(value, step), path_to(child, step, value, path, scope), child, scope))
            if before is not None and before.get(step, before) != token(child, self._depth, _TOKEN_WIDTH):
                row["changed"] = True
        if stop is None and type(value) is not Names:
            shown = {row["name"] for row in rows}
            rows += [
                {"name": name, "path": f"{path}.{name}", "type": "property", "text": ""}
                for name in properties_of(value)
                if name not in shown
            ]
        return rows + _ranges(path, start, _end(value, stop))

    def row_at(self, path: str, scope: Scope) -> dict[str, Any]:
        try:
            return {**describe(as_between_frames(path, scope), _ICON, scope), "name": path}
        except PathError as error:
            return {"name": path, "path": path, "type": "", "text": f"<{error}>"}


def search(text: str, scope: Scope) -> dict[str, Any]:
    """By name, by type, or in a string."""
    wanted, walking = text.lower(), walk(scope, MAX_SEARCHED)
    rows: list[dict[str, Any]] = []
    while text and len(rows) < MAX_FOUND:
        try:
            each = next(walking)
        except StopIteration as end:
            return {"rows": rows, "is_whole": end.value}
        value, name = each.value, each.step[1]
        texts = (name if type(name) is str else "", value[:1000] if type(value) is str else "", name_of(type(value)))
        if each.parent is not None and wanted in "\n".join(texts).lower():
            rows.append(_row(path := each.path(scope), path, value, scope))
    return {"rows": rows, "is_whole": not text}


def describe(path: str, side: int, scope: Scope) -> dict[str, Any]:
    return _row(path, path, resolve(parse_path(path), scope), scope, side)


def _end(value: Any, stop: int | None) -> int:
    is_named_tuple = view_of(value).shape == "()" and fields_of(value)
    return 0 if is_named_tuple else count_of(value) if stop is None else min(stop, count_of(value))


def _children(value: Any, start: int, stop: int | None, scope: Scope) -> list[tuple[Step, Any]]:
    named, end = named_children(value, scope)[:MAX_FIELDS] if stop is None else [], _end(value, stop)
    return named + (items_of(value, start, end) if 0 < end - start <= PAGE else [])


def _ranges(path: str, start: int, end: int) -> list[dict[str, Any]]:
    size = PAGE
    while end - start > size * PAGE:
        size *= PAGE
    return [
        {"name": f"[{first}:{last}]", "path": path, "type": "", "text": "", "more": True, "items": [first, last]}
        for first in (range(start, end, size) if end - start > PAGE else ())
        for last in [min(first + size, end)]
    ]


def _label(parent: Any, step: Step) -> str:
    how, what = step
    if how == "value":
        return f"{what}: {glimpse(next(islice(dict.keys(parent), what, None)))}"
    return what if how == "attr" else f"[{what!r}]"


def _row(name: str, path: str, value: Any, scope: Scope, side: int = _ICON) -> dict[str, Any]:
    value = unboxed(value)
    row: dict[str, Any] = {"name": name, "path": path, "type": name_of(type(value)), "text": glimpse(value)}
    if is_opaque(value, scope):
        is_short = len(value) <= _LONGEST_EDITED if type(value) in (str, bytes) else not row["text"].startswith("<")
        return {**row, "literal": repr(value)} if is_scalar(value) and is_short else row
    fields, numbers = fields_of(value), numbers_in(value)
    row["type"] = "" if type(value) is Names else row["type"]
    row["more"] = bool(fields or count_of(value) or properties_of(value))
    row["has_place"] = box_of(value) is not None
    if numbers is not None:
        row["literal"] = repr(numbers if type(value) is list else tuple(numbers))
        is_bytes = len(numbers) > 2 and all(type(each) is int and 0 <= each < 256 for each in numbers)
        if view_of(value).shape == "color" or (
            is_bytes and type(value) is tuple and (len(numbers) == 3 or "col" in name)
        ):
            row["color"] = numbers
    pictured = fields.get("image", value) if type(value) is not Names else None
    if (picture := view_of(pictured).picture) is not None:
        with suppress(Exception):  # Its display may have been closed.
            row["picture"] = picture(pictured, side)
    return row

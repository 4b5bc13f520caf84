"""Evaluates watch expressions and conditions, leaving the game's state as it was."""

from __future__ import annotations

import ast
import json
import math
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any

from ..determinism import stable_hash
from ..errors import summarise
from ..frame_request import SampleMode, SampleRequest
from ..observations import SampleResult
from ..watchdog import Hung, call_with_deadline
from .bounds import box_of
from .exact_data import exact_data
from .summary import TooLarge, fingerprint, short_text
from .type_adapters import is_json_number_or_none, numbers_in, unboxed

_MAX_TEXT_LENGTH = 500
_MAX_DATA_ITEMS = 100
_HARMLESS_CALLS = {
    "len",
    "abs",
    "min",
    "max",
    "sum",
    "any",
    "all",
    "round",
    "int",
    "float",
    "bool",
    "_object",
    "_count",
}
_PEEK = "__framescope_peek__"


class _Peeking(ast.NodeTransformer):
    """Rewrites each `container[key]` as a call of `_peek`."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or any(isinstance(part, ast.Slice) for part in ast.walk(node.slice)):
            return node
        return ast.copy_location(ast.Call(ast.Name(_PEEK, ast.Load()), [node.value, node.slice], []), node)


def _peek(container: Any, key: Any) -> Any:
    """Return `container[key]` without adding an item to a `defaultdict`."""
    if issubclass(type(container), defaultdict) and key not in container and container.default_factory is not None:
        return container.default_factory()
    return container[key]


@lru_cache(maxsize=256)
def _compiled(expression: str) -> CodeType:
    tree = _Peeking().visit(ast.parse(expression.strip(), "<eval>", "eval"))
    return compile(ast.fix_missing_locations(tree), "<eval>", "eval")


@lru_cache(maxsize=64)
def _analyse(expressions: tuple[str, ...]) -> tuple[frozenset[str], bool]:
    """Return the names in EXPRESSIONS, and whether they call anything that might draw a random number."""
    nodes: list[ast.AST] = []
    for expression in expressions:
        with suppress(SyntaxError, ValueError):
            nodes += ast.walk(ast.parse(expression.strip(), mode="eval"))
    calls = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name)), not calls <= _HARMLESS_CALLS


def sample(
    requests: list[SampleRequest],
    variables_named: Callable[[frozenset[str]], dict[str, Any]],
    seconds: float,
    anchors: dict[str, str] | None = None,
) -> list[SampleResult]:
    """Evaluate each request and return the results in order. SECONDS limits the time that any one may take."""
    names, may_use_random = _analyse(tuple(text for _, text in requests))
    variables = variables_named(names)
    results: list[SampleResult] = []
    variables[_PEEK] = _peek

    def evaluate_remaining() -> None:
        for mode, expression in requests[len(results) :]:
            try:
                anchor = anchors.get(expression, "") if anchors else ""
                results.append(_result_for(mode, eval(_compiled(expression), variables), anchor))
            except TooLarge as error:
                results.append({"error": str(error), "is_fatal": True})
            except (Exception, SystemExit) as error:
                results.append({"error": summarise(error)[:_MAX_TEXT_LENGTH]})

    with _Undisturbed(may_use_random):
        while len(results) < len(requests):
            try:
                call_with_deadline(seconds, evaluate_remaining)
            except Hung as hang:
                results.append({"error": str(hang), "is_fatal": True})
    return results[: len(requests)]


@lru_cache(maxsize=64)
def names_in(expression: str) -> list[str]:
    """Return the names that EXPRESSION uses."""
    return sorted(_analyse((expression,))[0])


def evaluate_quietly(expression: str, variables: dict[str, Any]) -> Any:
    """Return the value of EXPRESSION as a watch would get it, but with no time limit."""
    variables[_PEEK] = _peek
    with _Undisturbed(_analyse((expression,))[1]):
        return eval(_compiled(expression), variables)


class _Undisturbed:
    """Gives back the hashes and random numbers that a block uses up, as even an expression that only reads can."""

    def __init__(self, may_use_random: bool) -> None:
        self._last_hash = stable_hash.counter[0]
        self._random_state = random.getstate() if may_use_random else None
        self._numpy = sys.modules.get("numpy.random") if may_use_random else None
        self._numpy_state = self._numpy and self._numpy.get_state()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        stable_hash.take_back(self._last_hash)
        if self._random_state is not None:
            random.setstate(self._random_state)
        if self._numpy is not None:
            self._numpy.set_state(self._numpy_state)


def _result_for(mode: SampleMode, value: Any, anchor: str) -> SampleResult:
    """Convert VALUE to the result for MODE."""
    if mode == "truth":
        return bool(value)
    if mode == "change":
        return fingerprint(value)
    if mode == "exact":
        return {"text": json.dumps(exact_data(value)), "is_json": True}
    if mode == "place" and numbers_in(value) is None and (box := box_of(value, anchor)) is not None:
        value = list(box) if box.width else [box.x, box.y]
    if mode == "data" and type(value) in (list, tuple, dict):
        with suppress(TypeError, ValueError):
            return {"text": json.dumps(_as_data(value, [_MAX_DATA_ITEMS]), ensure_ascii=False), "is_json": True}
    value = unboxed(value)
    kind = type(value)
    if is_json_number_or_none(value):
        scalar: float | None = value
        return scalar
    if kind is str:
        return str(value[:_MAX_TEXT_LENGTH])
    numbers = numbers_in(value)
    return numbers if numbers is not None and all(map(math.isfinite, numbers)) else {"text": short_text(value)}


def _as_data(value: Any, room: list[int]) -> Any:
    """Copy a container for JSON, or raise `ValueError` if ROOM, which holds a count of items, runs out."""
    room[0] -= 1
    if room[0] < 0:
        raise ValueError
    if type(value) in (list, tuple):
        return [_as_data(item, room) for item in value]
    if type(value) is dict and all(type(key) is str for key in value):
        return {key: _as_data(item, room) for key, item in value.items()}
    result = _result_for("value", value, "")
    return result.get("text") if isinstance(result, dict) else result

"""Evaluates the watches and the conditions after a frame."""

from __future__ import annotations

import ast
import math
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any

from ..debugging.tracebacks import summarise
from ..debugging.watchdog import Hung, call_with_deadline
from ..determinism import stable_hash
from .bounds import box_of
from .summary import TooLarge, fingerprint, glimpse
from .type_adapters import numbers_in, unboxed

_LONGEST_TEXT = 500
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

# How, and what. A `value` comes as JSON or as {"text"}, and so does a `place`, which is an object's if it has one. A
# `truth` is a bool, and a `change` the value's `fingerprint`. Any may come as {"error"} instead, with
# "is_endless" if it must not be tried again.
Sampled = list[str]


class _Peeking(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or any(isinstance(part, ast.Slice) for part in ast.walk(node.slice)):
            return node
        return ast.copy_location(ast.Call(ast.Name(_PEEK, ast.Load()), [node.value, node.slice], []), node)


def _peek(container: Any, key: Any) -> Any:
    """`container[key]`, except that a `defaultdict` gains no item."""
    if issubclass(type(container), defaultdict) and key not in container and container.default_factory is not None:
        return container.default_factory()
    return container[key]


@lru_cache(maxsize=256)
def _compiled(expression: str) -> CodeType:
    tree = _Peeking().visit(ast.parse(expression.strip(), "<eval>", "eval"))
    return compile(ast.fix_missing_locations(tree), "<eval>", "eval")


@lru_cache(maxsize=64)
def _survey(expressions: tuple[str, ...]) -> tuple[frozenset[str], bool]:
    """The names in them, and whether they call anything that might draw a random number."""
    nodes: list[ast.AST] = []
    for expression in expressions:
        with suppress(SyntaxError, ValueError):
            nodes += ast.walk(ast.parse(expression.strip(), mode="eval"))
    calls = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name)), not calls <= _HARMLESS_CALLS


def sample(
    wanted: list[Sampled], variables_named: Callable[[frozenset[str]], dict[str, Any]], seconds: float
) -> list[Any]:
    names, may_draw = _survey(tuple(text for _, text in wanted))
    variables = variables_named(names)
    results: list[Any] = []
    variables[_PEEK] = _peek

    def take_the_rest() -> None:
        for how, expression in wanted[len(results) :]:
            try:
                results.append(_as(how, eval(_compiled(expression), variables)))
            except TooLarge as error:
                results.append({"error": str(error), "is_endless": True})
            except (Exception, SystemExit) as error:
                results.append({"error": summarise(error)[:_LONGEST_TEXT]})

    # An expression that only asks could still use up hashes and random numbers.
    last_hash, drawn = stable_hash.counter[0], random.getstate() if may_draw else None
    numpy = sys.modules.get("numpy.random") if may_draw else None
    drawn_by_numpy = numpy and numpy.get_state()
    while len(results) < len(wanted):
        try:
            call_with_deadline(seconds, take_the_rest)
        except Hung as hang:
            results.append({"error": str(hang), "is_endless": True})
    stable_hash.take_back(last_hash)
    if drawn is not None:
        random.setstate(drawn)
    if numpy is not None:
        numpy.set_state(drawn_by_numpy)
    return results[: len(wanted)]


def _as(how: str, value: Any) -> Any:
    if how == "truth":
        return bool(value)
    if how == "change":
        return fingerprint(value)
    if how == "place" and numbers_in(value) is None and (box := box_of(value)) is not None:
        value = list(box) if box.width else [box.x, box.y]
    kind = type(value := unboxed(value))
    if (
        value is None
        or kind is bool
        or (kind is int and abs(value) < 1e300)
        or (kind is float and math.isfinite(value))
    ):
        return value
    if kind is str:
        return value[:_LONGEST_TEXT]
    numbers = numbers_in(value)
    return numbers if numbers is not None and all(map(math.isfinite, numbers)) else {"text": glimpse(value)}

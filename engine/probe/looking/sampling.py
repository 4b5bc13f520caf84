"""Evaluates the watches and the conditions after a frame."""

from __future__ import annotations

import math
import random
import zlib
from functools import lru_cache
from types import CodeType
from typing import Any

from .. import hashing
from ..tracebacks import summarise
from ..watchdog import Hung, call_with_deadline
from .boxes import box_of
from .glimpse import glimpse, token
from .scope import Scope
from .views import numbers_in, unboxed

_LONGEST_TEXT = 500
_CHANGE_DEPTH, _CHANGE_WIDTH = 2, 1000

# How, and what. A `value` comes as JSON or as {"text"}, and so does a `place`, which is an object's if it has one. A
# `truth` is a bool, and a `change` a number that differs when the value does. Any may come as {"error"} instead, with
# "is_endless" if it must not be tried again.
Sampled = list[str]


@lru_cache(maxsize=256)
def compiled(expression: str) -> CodeType:
    return compile(expression.strip(), "<eval>", "eval")


def sample(wanted: list[Sampled], scope: Scope, seconds: float) -> list[Any]:
    results: list[Any] = []

    def take_the_rest() -> None:
        for how, expression in wanted[len(results) :]:
            try:
                results.append(_as(how, eval(compiled(expression), scope.variables)))
            except (Exception, SystemExit) as error:
                results.append({"error": summarise(error)[:_LONGEST_TEXT]})

    # The two ways in which an expression that only asks would still change later frames.
    last_hash, drawn = hashing.counter[0], random.getstate() if any("(" in text for _, text in wanted) else None
    while len(results) < len(wanted):
        try:
            call_with_deadline(seconds, take_the_rest)
        except Hung as hang:
            results.append({"error": str(hang), "is_endless": True})
    hashing.take_back(last_hash)
    if drawn is not None:
        random.setstate(drawn)
    return results[: len(wanted)]


def _as(how: str, value: Any) -> Any:
    if how == "truth":
        return bool(value)
    if how == "change":
        return zlib.crc32(ascii(token(value, _CHANGE_DEPTH, _CHANGE_WIDTH)).encode())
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

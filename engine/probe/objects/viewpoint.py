"""Evaluates a `View`: how the world maps to the screen in this frame, and where an object was drawn."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..transform import Transform
from ..view_rules import AxisRule, Tracking, View, ViewRule
from .bounds import Box
from .camera import box_at
from .paths import PathError, parse_path, resolve
from .sampling import sample
from .scope import Scope
from .type_adapters import as_number, is_scalar, numbers_in

_DOUBT_PIXELS = 16


def numbers_of(value: Any) -> list[float] | None:
    """Return the numbers of a vector or a rect, or a plain number as a list of one."""
    number = as_number(value)
    if number is not None:
        return [number]
    numbers = None if is_scalar(value) else numbers_in(value)
    return numbers if numbers is not None and all(abs(number) < 1e300 for number in numbers) else None


def users_transform(expression: str, scope: Scope) -> Transform:
    """Return the transform that the user's EXPRESSION for the camera gives."""
    given: Any = sample([("value", expression)], scope.variables_named, 0.1)[0]
    if type(given) is list:
        return Transform.of_camera(*(given if len(given) == 3 else given[:2]))
    return Transform.of_camera(as_number(given) or 0)


class Viewpoint:
    """Reads the variables of rules. Many games move the camera after they present, so it notes them at the present."""

    def __init__(self) -> None:
        self._numbers: dict[str, list[float]] = {}  # by path
        self._boxes: dict[tuple[int, str], Box] = {}  # by the object's id and its anchor

    def note_presented(self, view: View, path: str, scope: Scope) -> None:
        """Note the values that VIEW reads, and the position of the object at PATH."""
        tracking = view["tracking"]
        for rule in (view["rule"], tracking and tracking["rule"]):
            for variable in _paths_in(rule) if rule else ():
                self._numbers.pop(variable, None)
                if (numbers := self._read(variable, scope)) is not None:
                    self._numbers[variable] = numbers
        if tracking and path:
            with suppress(PathError):
                value, box = box_at(path, scope, tracking["anchor"])
                if box is not None and not is_scalar(value):
                    self._boxes[id(value), tracking["anchor"]] = box

    def forget(self) -> None:
        if self._numbers or self._boxes:
            self._numbers = {}
            self._boxes = {}

    def transform(self, rule: ViewRule, scope: Scope) -> Transform | None:
        """Return what RULE gives, or None if one of its variables is gone."""
        zoom = self._read(rule["zoom"], scope) if rule["zoom"] else [1.0]
        if zoom is None:
            return None
        x = self._offset(rule["x"], zoom[0], scope)
        y = self._offset(rule["y"], zoom[0], scope)
        if x is None or y is None:
            return None
        return Transform(rule["x"]["scale"] * zoom[0], rule["y"]["scale"] * zoom[0], x, y)

    def is_in_doubt(self, rule: ViewRule, scope: Scope) -> bool:
        """Return whether a term of RULE that was a guess now moves the picture far."""
        guesses = (term for term in (*rule["x"]["terms"], *rule["y"]["terms"]) if term["is_guess"])
        return any(
            abs((self._part(term["path"], term["part"], scope) or 0) * term["weight"]) > _DOUBT_PIXELS
            for term in guesses
        )

    def drawn_box(self, value: Any, box: Box, tracking: Tracking) -> Box:
        """Return the bounds in the world of what is drawn for VALUE, whose position is BOX."""
        x, y, width, height = self._boxes.get((id(value), tracking["anchor"]), box)
        left, top, right, bottom = tracking["margins"]
        return Box(x - left, y - top, width + left + right, height + top + bottom)

    def _offset(self, rule: AxisRule, zoom: float, scope: Scope) -> float | None:
        offset = rule["shift"]
        for term in rule["terms"]:
            if (number := self._part(term["path"], term["part"], scope)) is None:
                return None
            offset += number * term["weight"] * (zoom if term["is_zoomed"] else 1)
        return offset

    def _part(self, path: str, part: int, scope: Scope) -> float | None:
        numbers = self._read(path, scope)
        return numbers[part] if numbers is not None and part < len(numbers) else None

    def _read(self, path: str, scope: Scope) -> list[float] | None:
        try:
            return self._numbers.get(path) or numbers_of(resolve(parse_path(path), scope))
        except PathError:
            return None


def _paths_in(rule: ViewRule) -> set[str]:
    return {rule["zoom"], *(term["path"] for term in (*rule["x"]["terms"], *rule["y"]["terms"]))} - {""}

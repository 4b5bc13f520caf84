"""Finds an object's position and size in the game's world, from the names that games usually give such fields."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .scope import Variables
from .type_adapters import adapter_of, as_number, fields_of, is_code, is_scalar, items_of, numbers_in

_RECTS = ("rect", "_rect", "hitbox", "hit_box", "box", "bounds")
_CORNERS = ("pos", "position", "_pos", "_position", "location", "loc", "topleft", "xy")
_CENTRES = ("center", "centre")
_PAIRS = (("x", "y"), ("_x", "_y"), ("left", "top"), ("pos_x", "pos_y"), ("posx", "posy"), ("xpos", "ypos"))
_SIDES = (("width", "height"), ("w", "h"))
_SIZES = ("size", "_size")
_MAX_RECORD_LENGTH = 20
_IMAGES = ("image", "_surf", "surf", "surface", "img", "sprite")
POSITION_NAMES = (*_RECTS, *_CORNERS, *_CENTRES)
_POSITION_FIELDS = frozenset((*POSITION_NAMES, *(x for x, _ in _PAIRS)))


class Box(NamedTuple):
    """A rectangle, given by its top left corner and its size."""

    x: float
    y: float
    width: float = 0  # Both are 0 if only a point is known.
    height: float = 0


def box_of(value: Any, anchor: str = "") -> Box | None:
    """Return the bounds of VALUE, or None if it seems to have no position. ANCHOR names the field to prefer."""
    if anchor and (box := next((box for name, box in positions_of(value) if name == anchor), None)):
        return box
    if is_scalar(value) or is_code(value) or type(value) is Variables:
        return None
    if (box := _own_box(value)) is not None:
        return box
    shape = adapter_of(value).shape
    numbers = numbers_in(value)
    if numbers is not None and (shape == "rect" or (len(numbers) == 2 and shape != "color")):
        return Box(*numbers)
    fields = {} if shape in ("color", "image", "event") else fields_of(value)
    return None if _POSITION_FIELDS.isdisjoint(fields) else next((box for _, box in _usual_positions(fields)), None)


def positions_of(value: Any) -> Iterator[tuple[str, Box]]:
    """Yield all that may be the bounds of VALUE, the likeliest first, each with its *anchor*.

    An anchor is the name of the field that gives the position, "[N]" for a record's item, or "." for VALUE itself.
    """
    if is_scalar(value) or is_code(value) or type(value) is Variables:
        return
    if (own := _own_box(value)) is not None:
        yield ".", own
        return
    shape = adapter_of(value).shape
    if shape in ("color", "image", "event"):
        return
    numbers = numbers_in(value)
    if numbers is not None:
        if len(numbers) == 4:
            yield ".", Box(*numbers)
        if shape != "rect":
            yield "[0]", Box(*numbers[:2])
        return
    fields = record_fields(value)
    yield from _usual_positions(fields)
    for name, field in fields.items():
        if name in POSITION_NAMES or is_scalar(field):
            continue
        is_position = adapter_of(field).shape == "rect" or name.endswith(("_pos", "_position"))
        if is_position and (box := box_of(field)) is not None:
            yield name, box
    if shape in ("[]", "()") and not fields:
        items = [item for _, item in items_of(value, 0, _MAX_RECORD_LENGTH + 1)]
        if len(items) <= _MAX_RECORD_LENGTH and len({id(type(item)) for item in items}) > 1:  # Not a list of points.
            yield from _item_positions(items)


def record_fields(value: Any) -> dict[str, Any]:
    """Return the fields of VALUE. The entries of a small dict count as fields."""
    if type(value) is dict and len(value) <= _MAX_RECORD_LENGTH:
        return {key: item for key, item in value.items() if type(key) is str}
    return fields_of(value)


def paired_name(name: Any) -> str:
    """Return the name of the y that goes with a variable such as `ball_x`, `ballX` or `x`, or else ""."""
    if type(name) is not str or not name:
        return ""
    if name[-1] in "xX":
        return name[:-1] + chr(ord(name[-1]) + 1)
    return "y" + name[1:] if name.startswith(("x_", "xpos")) else ""


def pair_in(owner: Any, name: str) -> Box | None:
    """Return the point made of OWNER's field NAME and its matching y, if both are numbers."""
    fields = fields_of(owner)
    x, y = as_number(fields.get(name)), as_number(fields.get(paired_name(name)))
    return None if x is None or y is None else Box(x, y)


def image_in(fields: dict[str, Any]) -> Any:
    """Return the image that FIELDS hold under one of the usual names, or None."""
    return next(
        (fields[name] for name in _IMAGES if name in fields and adapter_of(fields[name]).shape == "image"), None
    )


def _own_box(value: Any) -> Box | None:
    """Return the bounds of VALUE, if its library says what they are."""
    read = adapter_of(value).box
    box = None if read is None else read(value)
    return None if box is None else Box(*box)


def _usual_positions(fields: dict[str, Any]) -> Iterator[tuple[str, Box]]:
    for name in _RECTS:
        if name in fields and not is_scalar(rect := fields[name]):
            numbers = numbers_in(rect) or _own_box(rect) or _rect_from_fields(fields_of(rect))
            if numbers is not None and len(numbers) == 4:
                yield name, Box(*numbers)
    for pair in _PAIRS:
        if pair[0] in fields and (point := _first_pair(fields, (pair,))):
            yield pair[0], _around(point, fields, is_centre=False)
    for name in (*_CORNERS, *_CENTRES):
        if name in fields and (point := _first_vector(fields, (name,))):
            yield name, _around(point, fields, is_centre=name in _CENTRES)


def _item_positions(items: list[Any]) -> Iterator[tuple[str, Box]]:
    """Yield the positions in a record such as `[[x, y], speed]` or `(kind, x, y)`."""
    for index, item in enumerate(items):
        pair = [as_number(number) for number in items[index : index + 2]]
        if len(pair) == 2 and pair[0] is not None and pair[1] is not None:
            yield f"[{index}]", Box(pair[0], pair[1])
        elif not is_scalar(item) and numbers_in(item) is not None and (box := box_of(item)) is not None:
            yield f"[{index}]", box


def _around(point: tuple[float, float], fields: dict[str, Any], is_centre: bool) -> Box:
    """Return the bounds of an object at POINT, by the size that its FIELDS give."""
    r_is_red = "g" in fields and "b" in fields
    radius = as_number(fields.get("radius", None if r_is_red else fields.get("r")))
    if radius:
        return Box(point[0] - radius, point[1] - radius, 2 * radius, 2 * radius)
    image = image_in(fields)
    size = _first_pair(fields, _SIDES) or (image is not None and _first_pair(fields_of(image), _SIDES))
    size = size or _first_vector(fields, _SIZES) or (0, 0)
    share = 0.5 if is_centre else 0.0  # how much of its size lies before the point
    return Box(point[0] - size[0] * share, point[1] - size[1] * share, *size)


def _rect_from_fields(fields: dict[str, Any]) -> list[float] | None:
    corner = _first_pair(fields, _PAIRS)
    size = _first_pair(fields, _SIDES)
    return [*corner, *size] if corner and size else None


def _first_pair(fields: dict[str, Any], pairs: tuple[tuple[str, str], ...]) -> tuple[float, float] | None:
    for first, second in pairs:
        if first in fields and (x := as_number(fields[first])) is not None:  # noqa: SIM102
            if (y := as_number(fields.get(second))) is not None:
                return x, y
    return None


def _first_vector(fields: dict[str, Any], names: tuple[str, ...]) -> tuple[float, float] | None:
    for name in names:
        if name in fields and not is_scalar(vector := fields[name]):
            numbers = numbers_in(vector) or _first_pair(fields_of(vector), _PAIRS)
            if numbers is not None:
                return numbers[0], numbers[1]
    return None

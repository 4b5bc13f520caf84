"""Labels an object by its class and the field that best tells it from others of that class."""

from __future__ import annotations

import enum
from typing import Any

from .bounds import box_of, record_fields
from .type_adapters import adapter_of, as_number, fields_of, is_code, is_scalar, name_of, numbers_in

_TELLING_FIELDS = ("name", "label", "title", "kind", "type", "tag", "text", "_image_name", "id", "color", "colour")
_TELLING_ENDS = ("_name", "_type", "_kind")
_MAX_TEXT_LENGTH = 24


def label_of(value: Any) -> str:
    """Return a label such as `Zombie 'conehead'` or `Alien at 60, 120`, or "" for a plain value or a container."""
    if is_scalar(value) or is_code(value) or numbers_in(value) is not None:
        return ""
    if adapter_of(value).shape not in ("", "sprite") and not fields_of(value):
        return ""
    kind = name_of(type(value))
    fields = record_fields(value)
    for name in (*_TELLING_FIELDS, *(name for name in fields if name.endswith(_TELLING_ENDS))):
        text = _telling_text(name, fields.get(name))
        if text and text.strip("'").lower() != kind.lower():
            return f"{kind} {text}"
    box = box_of(value)
    if box is not None and adapter_of(value).box is not None:  # Its library places it by its centre or its anchor.
        x, y = (as_number(fields.get(f"center_{axis}", fields.get(axis))) for axis in "xy")
        box = box if x is None or y is None else box._replace(x=x, y=y)
    return kind if box is None else f"{kind} at {box.x:.0f}, {box.y:.0f}"


def _telling_text(name: str, field: Any) -> str:
    if issubclass(type(field), enum.Enum):
        field = fields_of(field).get("_name_")
    if type(field) is str and field.strip():
        return repr(field if len(field) <= _MAX_TEXT_LENGTH else field[: _MAX_TEXT_LENGTH - 3] + "...")
    return f"#{field}" if name == "id" and type(field) is int and abs(field) < 10**9 else ""

"""Tells a capture which of pyglet's or arcade's sprites a draw is made of, by what has reached OpenGL."""

from __future__ import annotations

import functools
import gc
import sys
import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ....gl.capture.batches import Batch, Elements, Fault, Span, Sprite
from ....gl.capture.vertices import read_attribute, read_indexes
from ....objects.references import CapturePatches
from ....objects.type_adapters import fields_of, is_code, is_scalar, stored_fields, stored_in
from ....transform import Transform
from ....view_rules import Four
from .absences import why_not_drawn
from .arcade_types import sprite_box
from .cameras import Projection, current_window
from .geometry import attribute_of, is_a, turned_box, vertex_list_box, vertex_lists_of

# arcade's `Text` comes first, because it stands for its label.
_DRAWABLES = (
    ("arcade", "Text"),
    ("pyglet.sprite", "Sprite"),
    ("pyglet.shapes", "ShapeBase"),
    ("pyglet.text.layout", "TextLayout"),
)
_HOLDERS = (("arcade", "SpriteList"), ("arcade", "Scene"), ("pyglet.graphics", "Batch"))
_LIBRARIES = ("arcade", "pyglet")


class Sprites:
    """Is the `SpriteLibrary` of pyglet and arcade, for one capture."""

    def __init__(self, shown_window: Any) -> None:
        self._window = shown_window
        self._drawables: list[weakref.ref[Any]] = []  # A batch does not know what its vertices belong to.
        self._drawn_holders: list[Any] = []
        self._read_lists: list[Any] = []  # those of them whose sprites could be told apart

    def install(self, patches: CapturePatches) -> None:
        kinds = tuple(getattr(sys.modules[module], name) for module, name in _DRAWABLES if module in sys.modules)
        gc.unfreeze()
        self._drawables = [weakref.ref(value) for value in gc.get_objects() if issubclass(type(value), kinds)]
        for kind in kinds:
            patches.attribute(kind, "__init__", self._noting(kind.__init__))

    def is_in_shown_window(self) -> bool:
        return current_window() is self._window or self._window not in sys.modules["pyglet.app"].windows

    def batch_of(self, caller: FrameType, elements: Elements | None, viewport: Transform) -> Batch | None:
        values = list(_values_in_library(caller))
        holders = [value for value in values if _is_one_of(value, _HOLDERS)]
        self._drawn_holders += holders
        projection = Projection(current_window(), viewport)
        lists = [holder for holder in holders if is_a(holder, "arcade", "SpriteList")]
        domains = [value for value in values if is_a(value, "pyglet.graphics.vertexdomain", "VertexDomain")]
        if lists:
            if elements is None:
                return Batch([], holders, projection.rule)
            sprites = _sprites_of_list(lists[0], elements, projection)
            self._read_lists.append(lists[0])
        elif domains:
            drawn_alone = [weakref.ref(value) for value in reversed(values) if _is_one_of(value, _DRAWABLES)]
            candidates = drawn_alone or ([] if elements is None else self._drawables)
            sprites = _sprites_of_domain(domains[0], candidates, elements, projection)
        else:
            sprites = [_lone_sprite(each, projection) for each in values if is_a(each, "arcade", "BasicSprite")][:1]
        return Batch(sprites, holders, projection.rule) if sprites or holders else None

    def sprites_in(self, value: Any) -> list[Any]:
        if _is_drawn(value):
            return [value]
        return [] if is_scalar(value) or is_code(value) else [*filter(_is_drawn, fields_of(value).values())]

    def why_not_drawn(self, value: Any) -> Fault:
        drawn = set(map(id, self._drawn_holders))
        unread = drawn - set(map(id, self._read_lists))
        if is_a(value, "arcade", "BasicSprite") and unread & set(map(id, stored_fields(value)["sprite_lists"])):
            return "not known", "It is not known, because its SpriteList is drawn in a way that cannot be taken apart."
        return why_not_drawn(value, lambda holder: id(holder) in drawn)

    def _noting(self, real: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(real)
        def init(made: Any, *given: Any, **named: Any) -> None:
            self._drawables.append(weakref.ref(made))
            real(made, *given, **named)

        return init


def _is_one_of(value: Any, classes: tuple[tuple[str, str], ...]) -> bool:
    return any(is_a(value, module, name) for module, name in classes)


def _is_drawn(value: Any) -> bool:
    return _is_one_of(value, (*_DRAWABLES, *_HOLDERS, ("arcade", "BasicSprite")))


def _values_in_library(frame: FrameType | None) -> Iterator[Any]:
    """Yield what the library's functions are drawing, from FRAME outwards to the game's call."""
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in _LIBRARIES or ".examples." in module:
            return
        code = frame.f_code
        if code.co_argcount and code.co_varnames[0] in ("self", "sprite"):
            yield frame.f_locals[code.co_varnames[0]]
        frame = frame.f_back


def _sprites_of_list(sprite_list: Any, elements: Elements, projection: Projection) -> list[Sprite]:
    """Return the sprites that OpenGL's buffers have for SPRITE_LIST. The list itself may hold others."""
    stored = stored_in(sprite_list)
    by_slot = {slot: sprite for sprite, slot in stored["sprite_slot"].items()}
    positions, angles, sizes, colors = map(read_attribute, ("in_pos", "in_angle", "in_size", "in_color"))
    sprites = []
    for element, slot in read_indexes(elements):
        if (sprite := by_slot.get(slot)) is None:
            continue
        box = None
        if positions and sizes:
            angle = angles[slot][0] if angles else positions[slot][-1]  # arcade 3.3 has it beside the position.
            box = turned_box(positions[slot][0], positions[slot][1], sizes[slot][0], sizes[slot][1], angle)
        is_clear = bool(colors) and not colors[slot][3]
        sprites.append(_sprite(sprite, (element, 1), box, is_clear, projection))
    return sprites


def _lone_sprite(sprite: Any, projection: Projection) -> Sprite:
    """Return the one sprite of `draw_sprite`, which takes no notice of `visible`."""
    is_clear = not stored_fields(sprite)["_color"][3]
    return _sprite(sprite, None, sprite_box(sprite), is_clear, projection)


def _sprites_of_domain(
    domain: Any, candidates: list[weakref.ref[Any]], elements: Elements | None, projection: Projection
) -> list[Sprite]:
    """Return those of CANDIDATES that have vertices among the ELEMENTS of a DOMAIN, in their order."""
    owners: dict[int, tuple[Any, Any]] = {}  # by the id of the vertex list
    for owner in (reference() for reference in candidates):
        is_text = is_a(owner, "arcade", "Text")
        for vertex_list in vertex_lists_of(stored_in(owner).get("_label") if is_text else owner):
            if vertex_list.domain is domain and (is_text or id(vertex_list) not in owners):
                owners[id(vertex_list)] = owner, vertex_list
    sprites = []
    for owner, vertex_list in owners.values():
        stored = stored_in(vertex_list)
        span = stored.get("index_start", stored["start"]), stored.get("index_count", stored["count"])
        if elements is None or elements.has(span):
            colors = attribute_of(vertex_list, "colors")
            is_clear = bool(colors) and not any(color[-1] for color in colors)
            sprites.append(_sprite(owner, elements and span, vertex_list_box(vertex_list), is_clear, projection))
    return sorted(sprites, key=lambda sprite: sprite.span or (0, 0))[: None if elements else 1]


def _sprite(value: Any, span: Span | None, box: Four | None, is_clear: bool, projection: Projection) -> Sprite:
    shown = None if box is None else projection.to_pixels(box)

    def fault() -> Fault | None:
        if not fields_of(value).get("visible", True):
            return "hidden", "leaves it out, because its `visible` is False"
        if is_clear:
            return "transparent", "draws it with an alpha of 0"
        if box is not None and not min(box[2:]):
            return "zero size", "draws it with a size of {2:.4g}x{3:.4g}".format(*box)
        if box is not None and shown is not None and (view := projection.view_without(shown)):
            return "off screen", f"draws it at ({box[0] + box[2] / 2:.0f}, {box[1] + box[3] / 2:.0f}), outside {view}"
        return None

    return Sprite(weakref.ref(value), span, shown, fault)

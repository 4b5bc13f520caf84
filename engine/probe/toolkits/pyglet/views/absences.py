"""Says why one of pyglet's or arcade's sprites, or a holder of them, was in none of a frame's draws."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....gl.capture.batches import Fault
from ....objects.type_adapters import count_of, fields_of, stored_fields, stored_in
from .geometry import is_a, vertex_lists_of

_NEVER = "never drawn"
_NOT_UPLOADED = (
    "Its SpriteList was drawn, but the order of sprites that OpenGL had for the list lacks it. In arcade 3.3.3, "
    "`SpriteList.insert` does not send the new order, until something else changes the list. Use `append`, and `sort`."
)


def why_not_drawn(value: Any, was_drawn: Callable[[Any], bool]) -> Fault:
    """Return the verdict on VALUE. WAS_DRAWN says whether a list or a batch has made a draw in this frame."""
    if is_a(value, "arcade", "BasicSprite"):
        return _of_arcade_sprite(value, was_drawn)
    if is_a(value, "arcade", "SpriteList"):
        return _fault_of_list(value, "It") or (_NEVER, "Nothing drew this SpriteList in this frame.")
    if is_a(value, "arcade", "Scene") or is_a(value, "pyglet.graphics", "Batch"):
        return _NEVER, "Nothing drew it in this frame, or it has nothing to show."
    return _of_drawable(stored_in(value).get("_label") if is_a(value, "arcade", "Text") else value, was_drawn)


def _of_arcade_sprite(sprite: Any, was_drawn: Callable[[Any], bool]) -> Fault:
    lists = stored_fields(sprite)["sprite_lists"]
    if not lists:
        return _NEVER, "It is in no SpriteList, and nothing drew it by itself."
    if drawn := [*filter(was_drawn, lists)]:
        if any(stored_in(each).get("_sprite_index_changed") for each in drawn):  # It has changed since its draw.
            return _NEVER, "It was added to its SpriteList after that was drawn, so the next frame may show it."
        return _NEVER, _NOT_UPLOADED
    subject = "Its SpriteList" if len(lists) == 1 else "One of its SpriteLists"
    faults = (fault for each in lists if (fault := _fault_of_list(each, subject)))
    held = "a SpriteList" if len(lists) == 1 else f"{len(lists)} SpriteLists"
    return next(faults, (_NEVER, f"It is in {held}, but in none that this frame drew."))


def _fault_of_list(sprites: Any, subject: str) -> Fault | None:
    stored = stored_in(sprites)
    if not stored["_visible"]:
        return "hidden", f"{subject} has `visible` set to False."
    if not stored["_color"][3]:
        return "transparent", f"{subject} has an alpha of 0."
    return None if count_of(sprites) else (_NEVER, f"{subject} is empty.")


def _of_drawable(value: Any, was_drawn: Callable[[Any], bool]) -> Fault:
    stored = stored_in(value)
    fields = fields_of(value)
    if fields.get("text") == "":
        return "zero size", "Its text is empty."
    if value is not None and not vertex_lists_of(value):
        return _NEVER, "It has no vertices, as after `delete`."
    group = stored.get("_user_group") or stored.get("_group")  # That is a child of the game's own.
    while group is not None:
        if not stored_in(group).get("_visible", True):
            return "hidden", "Its Group, or a parent of that, has `visible` set to False."
        group = stored_in(group).get("parent")
    batch = None if stored.get("_own_batch") else stored.get("_batch")
    if batch is None:
        return _NEVER, "It is in no Batch, and nothing called its `draw` in this frame."
    if not was_drawn(batch):
        return _NEVER, "Nothing drew its Batch in this frame."
    return "not known", "It is not known, because its Batch was drawn, but its vertices were not found in those draws."

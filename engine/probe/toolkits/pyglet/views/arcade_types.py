"""The adapters for arcade's types."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from types import ModuleType
from typing import Any

from ....objects.library_views import Fields, class_view, numbers_text, thumbnail
from ....objects.type_adapters import (
    PathStep,
    TypeAdapter,
    adapter_of,
    fields_of,
    name_of,
    numbered,
    register,
    stored_fields,
    stored_in,
)
from ....questions import EncodedPicture
from ....view_rules import Four
from .geometry import drawable_box, turned_box
from .pyglet_types import label_text, sprite_text, window_view

_LABEL_FIELDS = ("text", "x", "y", "color", "font_size", "rotation", "visible", "anchor_x", "anchor_y", "batch")
_LIST_INTERNALS = ("sprite_list", "sprite_slot", "spatial_hash", "ctx", "program", "atlas")
_TEXTURE_INTERNALS = ("image_data", "cache_name", "atlas_name", "hit_box_algorithm")
_RECT_AXES = (("left", "right", "x", "width"), ("bottom", "top", "y", "height"))


def install(arcade: ModuleType) -> None:
    """Register the adapters."""
    for kind in (arcade.BasicSprite, arcade.Sprite):
        view = class_view(kind, "sprite", _sprite_fields, ["hit_box"])
        register(kind, view._replace(text=sprite_text, box=sprite_box, picture=_sprite_picture))
    view = class_view(arcade.SpriteList, "group", _list_fields, _LIST_INTERNALS, text=_count_text, items=_list_items)
    register(arcade.SpriteList, view._replace(length=lambda sprites: len(members_of_list(sprites))))
    view = class_view(arcade.Scene, "group", text=_count_text, items=_scene_items)
    register(arcade.Scene, view._replace(length=lambda scene: len(layers_of(scene))))
    view = class_view(arcade.Camera2D, "", camera_fields, ["view_data", "projection_data"], text=_camera_text)
    register(arcade.Camera2D, view)
    register(arcade.Text, class_view(arcade.Text, "sprite", _text_fields, text=label_text, box=_text_box))
    view = class_view(arcade.Texture, "image", _texture_fields, _TEXTURE_INTERNALS)
    register(arcade.Texture, view._replace(text=_texture_text, picture=_texture_picture))
    register(arcade.Window, window_view(arcade.Window))
    register(arcade.types.Rect, adapter_of(())._replace(text=_rect_text, box=_rect_box, with_field=_rect_with))
    register(
        arcade.types.Color,
        TypeAdapter(
            "color",
            lambda color: numbers_text(color, _channels(color).values()),
            _channels,
            lambda color: list(_channels(color).values()),
            with_field=lambda color, name, value: arcade.types.Color(*(_channels(color) | {name: value}).values()),
        ),
    )


def sprite_box(sprite: Any) -> Four | None:
    stored = stored_fields(sprite)
    with suppress(KeyError, TypeError, ValueError):  # It is half made, or has been given something that is no number.
        x, y = stored["_position"]
        return turned_box(x, y, stored["_width"], stored["_height"], stored["_angle"])
    return None


def members_of_list(sprites: Any) -> list[Any]:
    return stored_in(sprites).get("sprite_list", [])  # type: ignore[no-any-return]


def layers_of(scene: Any) -> dict[str, Any]:
    """Return the lists of a scene by their names, in the order in which they are drawn."""
    stored = stored_in(scene)
    names = {id(sprites): name for name, sprites in stored.get("_name_mapping", {}).items()}
    return {names[id(sprites)]: sprites for sprites in stored.get("_sprite_lists", ()) if id(sprites) in names}


def camera_fields(stored: Fields) -> Fields:
    data = stored_fields(stored["_camera_data"])
    angle = math.degrees(math.atan2(data["up"][0], data["up"][1]))
    return {"position": tuple(data["position"][:2]), "zoom": data["zoom"], "angle": angle}


def _sprite_fields(stored: Fields) -> Fields:
    fields = dict(zip(("center_x", "center_y"), stored["_position"], strict=False))
    fields |= dict(zip(("change_x", "change_y"), stored.get("_velocity", ()), strict=False))
    return fields | {"alpha": stored["_color"][3]} | ({"properties": p} if (p := stored.get("_properties")) else {})


def _sprite_picture(sprite: Any, most: int) -> EncodedPicture | None:
    stored = stored_fields(sprite)
    return _texture_picture(stored["_texture"], most, stored["_color"])


def _list_fields(stored: Fields) -> Fields:
    return {"alpha": int(stored["_color"][3] * 255)}


def _list_items(sprites: Any, start: int, stop: int) -> Iterable[tuple[PathStep, Any]]:
    return numbered(members_of_list(sprites)[start:stop], start, "member")


def _scene_items(scene: Any, start: int, stop: int) -> Iterable[tuple[PathStep, Any]]:
    return [(("item", name), sprites) for name, sprites in layers_of(scene).items()][start:stop]


def _count_text(group: Any) -> str:
    count = len(members_of_list(group) or layers_of(group))
    return f"<{name_of(type(group))} of {count:,}{'' if stored_in(group).get('_visible', True) else ', hidden'}>"


def _camera_text(camera: Any) -> str:
    fields = fields_of(camera)
    return "<{} at {:.6g}, {:.6g}, zoom {:.4g}>".format(name_of(type(camera)), *fields["position"], fields["zoom"])


def _text_fields(stored: Fields) -> Fields:
    fields = fields_of(stored["_label"]) if "_label" in stored else stored["_arguments"]  # It is made on first use.
    return {name: fields[name] for name in _LABEL_FIELDS if name in fields}


def _text_box(text: Any) -> Four | None:
    return drawable_box(stored_in(text).get("_label"))


def _texture_fields(stored: Fields) -> Fields:
    return dict(zip(("width", "height"), stored["_size"], strict=True))


def _texture_text(texture: Any) -> str:
    stored = stored_fields(texture)
    name = f", {stored['_file_path'].name}" if hasattr(stored["_file_path"], "name") else ""
    return "<{} {}x{}{}>".format(name_of(type(texture)), *stored["_size"], name)


def _texture_picture(texture: Any, most: int, tint: Iterable[int] = (255, 255, 255)) -> EncodedPicture | None:
    """Return a picture of TEXTURE. arcade flips and turns one by giving its image's corners in another order."""
    stored = stored_fields(texture)
    image = stored["_image_data"].image
    width, height = stored["_size"]
    origin, right, below, _ = ((corner % 2, corner // 2) for corner in stored["_vertex_order"])
    weights = [*islice(tint, 3), 255]
    pixels = image.load()

    def pixel_at(x: int, y: int) -> bytes:
        across, down = (x + 0.5) / width, (y + 0.5) / height
        u, v = (origin[n] + across * (right[n] - origin[n]) + down * (below[n] - origin[n]) for n in (0, 1))
        color = pixels[int(u * image.width), int(v * image.height)]
        return bytes(int(channel * weight) // 255 for channel, weight in zip(color, weights, strict=True))

    return thumbnail(int(width), int(height), most, pixel_at) if image.mode == "RGBA" else None


def _channels(color: Any) -> Fields:
    return dict(zip("rgba", tuple.__iter__(color), strict=False))


def _rect_box(rect: Any) -> Four:
    fields = fields_of(rect)
    return fields["left"], fields["bottom"], fields["width"], fields["height"]


def _rect_text(rect: Any) -> str:
    return "<{} left={:.6g} bottom={:.6g} {:.6g}x{:.6g}>".format(name_of(type(rect)), *_rect_box(rect))


def _rect_with(rect: Any, name: str, value: float) -> Any:
    """Return RECT with one field changed, and the others to match. An edge or the centre moves all of it."""
    fields = fields_of(rect)
    low, high, centre, size = next(axis for axis in _RECT_AXES if name in axis)
    length = value if name == size else fields[size]
    start = fields[low] if name == size else fields[low] + value - fields[name]
    return rect._replace(**{low: start, high: start + length, centre: start + length / 2, size: length})

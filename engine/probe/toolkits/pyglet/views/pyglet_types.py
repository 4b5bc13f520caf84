"""The adapters for pyglet's types. Each function registers those of one module, once the game has imported it."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from ....objects.library_views import Fields, class_view, numbers_text
from ....objects.type_adapters import TypeAdapter, adapter_of, fields_of, name_of, register, stored_in
from .geometry import drawable_box
from .images import image_picture, texture_picture

_INTERNALS = ("program", "group_class", "group_cache")


def install_math(module: ModuleType) -> None:
    for kind in (module.Vec2, module.Vec3, module.Vec4):
        if issubclass(kind, tuple):  # Before pyglet 2.1 they are plain objects, which show well enough.
            register(kind, TypeAdapter("vector", lambda vector: numbers_text(vector, _items(vector)), numbers=_items))
    for kind in (module.Mat3, module.Mat4):
        register(kind, adapter_of(())._replace(text=_matrix_text))


def install_images(module: ModuleType) -> None:
    hidden = ("tex_coords", "mipmap_images", "owner", "target", "min_filter", "mag_filter")
    for kind, picture in ((module.ImageData, image_picture), (module.Texture, texture_picture)):
        register(kind, class_view(kind, "image", hidden=hidden, text=_image_text, picture=picture))
    region = class_view(module.TextureRegion, "image", hidden=hidden, text=_image_text, picture=texture_picture)
    register(module.TextureRegion, region)


def install_sprite(module: ModuleType) -> None:
    view = class_view(module.Sprite, "sprite", _sprite_fields, _INTERNALS, text=sprite_text, box=drawable_box)
    register(module.Sprite, view)


def install_shapes(module: ModuleType) -> None:
    for kind in vars(module).values():
        if isinstance(kind, type) and issubclass(kind, module.ShapeBase):
            register(kind, class_view(kind, "sprite", _shape_fields, _INTERNALS, text=sprite_text, box=drawable_box))


def install_text(module: ModuleType) -> None:
    for kind in (module.layout.TextLayout, module.DocumentLabel):
        register(kind, class_view(kind, "sprite", label_fields, _INTERNALS, text=label_text, box=drawable_box))


def install_graphics(module: ModuleType) -> None:
    hidden = ("group_map", "group_children")
    register(module.Batch, class_view(module.Batch, hidden=hidden, text=_batch_text))
    register(module.Group, class_view(module.Group))


def install_window(module: ModuleType) -> None:
    register(module.BaseWindow, window_view(module.BaseWindow))


def window_view(kind: type) -> TypeAdapter:
    """Return the adapter of a window. It leaves out the context, which holds thousands of the library's values."""
    hidden = ("context", "ctx", "config", "screen", "display", "canvas", "ubo")
    return class_view(kind, "", _window_fields, hidden, shown=["_event_stack"], text=_window_text)


def sprite_text(sprite: Any) -> str:
    fields = fields_of(sprite)
    x, y = (fields.get(f"center_{axis}", fields.get(axis)) for axis in "xy")
    return f"<{name_of(type(sprite))} at {x:.6g}, {y:.6g}{'' if fields.get('visible', True) else ', hidden'}>"


def label_text(label: Any) -> str:
    return f"<{name_of(type(label))} {fields_of(label)['text'][:60]!r}>"


def label_fields(stored: Fields) -> Fields:
    document = stored_in(stored["_document"])
    styles = {name: value for name, value in document.get("styles", {}).items() if name in ("color", "font_size")}
    return {"text": document["_text"], **styles}


def _items(vector: Any) -> list[Any]:
    return list(tuple.__iter__(vector))


def _matrix_text(matrix: Any) -> str:
    numbers = [f"{number:.4g}" for number in _items(matrix)]
    side = round(len(numbers) ** 0.5)
    columns = (", ".join(numbers[start : start + side]) for start in range(0, len(numbers), side))
    return f"{name_of(type(matrix))}({' | '.join(columns)})"


def _image_text(image: Any) -> str:
    return "<{} {width}x{height}>".format(name_of(type(image)), **stored_in(image))


def _sprite_fields(stored: Fields) -> Fields:
    fields = {"x": stored["_x"], "y": stored["_y"], "image": stored.get("_animation") or stored["_texture"]}
    return fields | ({"opacity": stored["_rgba"][3]} if "_rgba" in stored else {})


def _shape_fields(stored: Fields) -> Fields:
    return {"x": stored["_x"], "y": stored["_y"], "opacity": stored["_rgba"][3]}


def _batch_text(batch: Any) -> str:
    domains = [domain for domains in stored_in(batch)["group_map"].values() for domain in domains.values()]
    vertices = sum(sum(domain.allocator.sizes) for domain in domains)
    return f"<{name_of(type(batch))} of {vertices:,} vertices in {len(domains):,} draw{'s' * (len(domains) != 1)}>"


def _window_fields(stored: Fields) -> Fields:
    return {"width": stored["_width"], "height": stored["_height"]}


def _window_text(window: Any) -> str:
    return "<{} {_width}x{_height}>".format(name_of(type(window)), **stored_in(window))

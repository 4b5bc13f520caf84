"""Says which of pyglet's and arcade's objects hash by serial number, and what the digest of the state has of them."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any

from ...determinism.stable_hash import hash_by_counter
from ...patching.imports import after_import
from ...snapshots.layouts import Surroundings, module_of, name_of

# A game keeps these in sets, or arcade does. The digest looks inside them, and inside no other object of theirs.
_COUNTED = {
    "pyglet.sprite": "Sprite",
    "pyglet.shapes": "ShapeBase",
    "arcade.sprite.base": "BasicSprite",
    "arcade.sprite_list.sprite_list": "SpriteList",
    "arcade.texture.texture": "Texture",
}
# So it does these, which the digest does not look inside, because they depend on the machine's fonts or hold addresses.
_OPAQUE = {
    "pyglet.text.layout.base": "TextLayout",
    "pyglet.gui.widgets": "WidgetBase",
    "pyglet.media.player": "Player",
    "arcade.text": "Text",
    "arcade.sound": "Sound",
    "arcade.gui.widgets": "UIWidget",
    "pymunk.body": "Body",  # A space has a set of what is to be removed after its step.
    "pymunk.shapes": "Shape",
    "pymunk.constraints": "Constraint",
}
# The attributes that hold OpenGL's names, paths, or facts about the driver, by the package and name of their class.
_UNHASHED = {
    ("pyglet", "BaseWindow"): (
        "_context",
        "_config",
        "_screen",
        "_display",
        "_framescope_drawable",
        "_caption",
        "_event_queue",
    ),
    ("pyglet", "EventDispatcher"): ("_event_stack",),  # arcade may order it by a set, which a .pyc can reorder.
    ("arcade", "SpriteList"): ("_sprite_texture_data",),  # Slots in the atlas are freed by the garbage collector.
    ("arcade", "Texture"): ("_file_path",),
}


def install() -> Surroundings:
    """Make the sets of sprites repeat, and return what the digest must know."""
    for module, name in (_COUNTED | _OPAQUE).items():
        after_import(module, partial(_count, name))
    return Surroundings(unhashed_attributes=_unhashed_attributes, is_opaque=_is_opaque)


def _count(name: str, module: Any) -> None:
    hash_by_counter(getattr(module, name, None))  # Another version may have moved it.


def _is_opaque(kind: type) -> bool:
    return any(_OPAQUE.get(module_of(base)) == name_of(base) for base in vars(type)["__mro__"].__get__(kind))


def _unhashed_attributes(kind: type) -> Collection[str]:
    bases = vars(type)["__mro__"].__get__(kind)
    return {name for base in bases for name in _UNHASHED.get((module_of(base).partition(".")[0], name_of(base)), ())}

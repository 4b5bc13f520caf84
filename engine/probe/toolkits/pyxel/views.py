"""How pyxel's own types are shown, and which of its names read input."""

from __future__ import annotations

import base64
from typing import Any

import pyxel

from ...cause_report import InputRead
from ...causes.inputs import BUTTON_EVENTS, KEY_EVENTS, recognisers
from ...objects import type_adapters
from ...objects.bounds import Box
from ...objects.type_adapters import TypeAdapter, name_of, numbered, register
from ...patching.hooks import HOOK_TYPE
from ...questions import EncodedPicture
from .banks import FIELDS, plain
from .display import size_of
from .handles import BANKS, SCREEN, memory_of
from .input import MOUSE_BUTTONS
from .palette import colored, current_palette

_TILE_BYTES = 4
_MAX_TILES_SHOWN = 256  # each way
_VARIABLE_EVENTS = {
    "mouse_x": ["mousemove"],
    "mouse_y": ["mousemove"],
    "mouse_wheel": ["wheel"],
    "input_keys": ["keydown"],
    "input_text": ["keydown", "text"],
}
_VALUE_EVENTS = {
    **dict.fromkeys((pyxel.MOUSE_POS_X, pyxel.MOUSE_POS_Y), "mousemove"),
    **dict.fromkeys((pyxel.MOUSE_WHEEL_X, pyxel.MOUSE_WHEEL_Y), "wheel"),
}
_ENGINE_NAMES = {"LGUI": "lmeta", "RGUI": "rmeta", "NUMLOCKCLEAR": "numlock", "APPLICATION": "menu"}


def install() -> None:
    """Register the adapters for pyxel's types, and the recogniser of its input."""
    register(pyxel.Image, TypeAdapter("image", _canvas_text, _size, picture=_picture, contents=memory_of))
    register(pyxel.Tilemap, TypeAdapter("image", _canvas_text, _map_parts, picture=_map_picture, contents=memory_of))
    register(Root, TypeAdapter("", lambda _: "pyxel's banks", _root_parts))
    for kind in FIELDS:
        register(kind, TypeAdapter("", parts=_fields))
    for name in BANKS:
        register(type(BANKS[name]), TypeAdapter("[]", length=len, items=_bank_items))
    type_adapters.library_constants.update({name: value for name, value in vars(pyxel).items() if name.isupper()})
    recognisers.append(_recognise)


def expose_banks() -> None:
    """Make the banks plain attributes of the module, so that a path such as `pyxel.images[0]` leads to one."""
    vars(pyxel).setdefault("__all__", [name for name in vars(pyxel) if not name.startswith("_")])
    vars(pyxel).update(BANKS, screen=SCREEN)


class Root:
    """Puts pyxel's banks in the object tree, with the cameras that the game has set."""

    def __init__(self, cameras: dict[str, tuple[int, int]]) -> None:
        self.cameras = cameras

    def __getattr__(self, name: str) -> Any:
        return getattr(pyxel, name)


class PyxelScreen:
    """Is the probe's `Screen`. A pyxel game's objects hold no images, so only its draw calls show where they are."""

    def __init__(self) -> None:
        self.size = size_of(SCREEN)

    def shows(self, value: Any, box: Box) -> bool:
        return False

    def fit(self, point: Box) -> Box | None:
        return None


def _root_parts(_: Root) -> dict[str, Any]:
    banks = {name: BANKS[name] for name in ("images", "tilemaps", "colors")}
    return {"frame_count": pyxel.frame_count, "screen": SCREEN, **banks}


def _canvas_text(canvas: Any) -> str:
    return f"<{name_of(type(canvas))} {canvas.width}x{canvas.height}>"


def _size(canvas: Any) -> dict[str, Any]:
    return {"width": canvas.width, "height": canvas.height}


def _map_parts(tilemap: Any) -> dict[str, Any]:
    return {**_size(tilemap), "imgsrc": tilemap.imgsrc}


def _fields(value: Any) -> dict[str, Any]:
    return {name: plain(getattr(value, name)) for name in FIELDS[type(value)]}


def _bank_items(bank: Any, start: int, stop: int) -> Any:
    return numbered(bank[start:stop], start)


def _picture(image: Any, most: int) -> EncodedPicture | None:
    width, height = size_of(image)
    if not width or not height:
        return None
    step = -(-max(width, height) // most)
    pixels = bytes(memory_of(image))
    rows = [pixels[y * width : (y + 1) * width : step] for y in range(0, height, step)]
    return len(rows[0]), len(rows), base64.b64encode(colored(b"".join(rows), current_palette())).decode()


def _map_picture(tilemap: Any, most: int) -> EncodedPicture | None:
    """Draw TILEMAP as far as its last row and column that are in use."""
    source = tilemap.imgsrc
    if not tilemap.width or not tilemap.height or (type(source) is int and source >= len(BANKS["images"])):
        return None
    tiles = bytes(memory_of(tilemap)).rstrip(b"\0") or b"\1"
    pitch = tilemap.width * _TILE_BYTES
    rows = [tiles[start : start + pitch].rstrip(b"\0") for start in range(0, len(tiles), pitch)]
    columns = -(-max(map(len, rows)) // _TILE_BYTES)
    width, height = (min(count, _MAX_TILES_SHOWN) * pyxel.TILE_SIZE for count in (columns, len(rows)))
    image = pyxel.Image(width, height)
    image.bltm(0, 0, tilemap, 0, 0, width, height)
    return _picture(image, most)


def _recognise(owner: Any, name: str, argument: Any) -> InputRead | None:
    if type(owner) is HOOK_TYPE and vars(owner)["__module__"] == "pyxel":  # as after `from pyxel import btn`
        owner, name = pyxel, vars(owner)["__name__"]
    if owner is not pyxel:
        return None
    if name in _VARIABLE_EVENTS:
        return {"kinds": _VARIABLE_EVENTS[name], "keys": []}
    if name not in ("btn", "btnp", "btnr", "btnv"):
        return None
    code = argument if type(argument) is int else None
    if name == "btnv":
        return {"kinds": [_VALUE_EVENTS.get(code, "padaxis")], "keys": []}
    if code is None:
        return {"kinds": [*KEY_EVENTS, *BUTTON_EVENTS, "padbutton", "padhat"], "keys": []}
    if code in MOUSE_BUTTONS.values():
        return {"kinds": BUTTON_EVENTS, "keys": []}
    if code >= pyxel.GAMEPAD1_AXIS_LEFTX:
        return {"kinds": ["padbutton", "padhat"], "keys": []}
    return {"kinds": KEY_EVENTS, "keys": _key_names(code)}


def _key_names(code: int) -> list[str]:
    """Return the engine's names for the keys that give CODE."""
    names = [name[4:] for name, value in vars(pyxel).items() if name.startswith("KEY_") and value == code]
    names = [side + name for name in names for side in ("LR" if name in ("SHIFT", "CTRL", "ALT", "GUI") else [""])]
    return [_ENGINE_NAMES.get(name, name.lower()) for name in names] or [chr(code) if code < 0x110000 else "unknown"]

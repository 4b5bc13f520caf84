"""The parts of pygame's own types that a snapshot keeps. A native game may use them too, so pygame is not imported."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from ...snapshots import buffers
from ...snapshots.cpython.memory import view
from ...snapshots.parts import Derived, Memory, Mortal, Part, Plain, Requirement, plain_fields
from ...snapshots.standard_types import bytes_in

_RLE_FLAGS = 0x4000 | 0x2000  # RLEACCEL, and RLEACCELOK, which says that it is wanted
_RLEACCEL = 0x4000
_MAX_KEPT_SAMPLE_BYTES = 1 << 20  # A game edits short effects through `sndarray`, if any.
_UNREADABLE = "has RLEACCEL, a colour key and an alpha, so SDL would change its pixels if they were read"

_FIELDS = {
    "Rect": "x y w h",
    "FRect": "x y w h",
    "Vector2": "x y epsilon",
    "Vector3": "x y z epsilon",
    "Color": "r g b a",
    "Circle": "x y r",
    "Line": "ax ay bx by",
}
_FONT_FIELDS = "bold italic underline strikethrough align point_size outline"
_FREETYPE_FIELDS = (
    "size style strength underline_adjustment antialiased kerning vertical pad ucs4 origin use_bitmap_strikes rotation"
)


def pygame_parts(base: Any) -> Sequence[Part] | None:
    """Return the parts of BASE's objects, if it is one of pygame's types that can be kept."""
    module = base.__module__
    if module.partition(".")[0] != "pygame":
        return None
    match base.__name__:
        case name if name in _FIELDS:
            return plain_fields(base, _FIELDS[name])
        case "Surface":
            return _surface_parts(base)
        case "Event":  # Its fields are in its `__dict__`.
            return [Plain("type", base.type.__get__)]
        case "Mask":
            return [Memory(_mask_bytes)]
        case "Sound":
            return _sound_parts(base)
        case "Font":
            return _freetype_parts(base) if "freetype" in module else _font_parts(base)
        case "Joystick" | "JoystickType" | "Channel" | "VidInfo":  # The hooks hold the state of the first three.
            return []
    return None


def _mask_bytes(mask: Any) -> memoryview | bytes:
    return bytes_in(mask) if all(mask.get_size()) else b""


def _while_open(get: Any) -> Any:
    """Wrap GET so that it gives None for an object whose module has quit."""
    error = sys.modules["pygame"].error

    def get_or_none(value: Any) -> Any:
        try:
            return get(value)
        except (error, RuntimeError):
            return None

    return get_or_none


def _surface_parts(base: Any) -> list[Part]:
    from .surface_flags import is_spoilt_by_reading  # It imports pygame, as the game has by now.

    error = sys.modules["pygame"].error
    get_address = base._pixels_address.__get__

    def settings(surface: Any) -> tuple[Any, ...]:
        key = base.get_colorkey(surface)
        is_rle = bool(base.get_flags(surface) & _RLE_FLAGS)
        return (
            tuple(base.get_clip(surface)),
            key and tuple(key),
            base.get_alpha(surface),
            base.get_blendmode(surface),
            is_rle,
        )

    def apply(surface: Any, kept: tuple[Any, ...]) -> None:
        clip, key, alpha, blend_mode, is_rle = kept
        flags = _RLEACCEL if is_rle else 0
        base.set_clip(surface, clip)
        if settings(surface) == kept:
            return
        base.set_alpha(surface, 255 if alpha is None else alpha, flags)
        if base.get_blendmode(surface) != blend_mode:
            base.set_alpha(surface, None, flags)
        base.set_colorkey(surface, key, flags)

    def palette(surface: Any) -> list[tuple[int, ...]]:
        return list(map(tuple, base.get_palette(surface))) if base.get_bytesize(surface) == 1 else []

    def pixels(surface: Any) -> memoryview | bytes:
        try:
            length = base.get_pitch(surface) * base.get_height(surface)
            if not length or base.get_parent(surface) is not None:  # A subsurface's are its parent's.
                return b""
        except error:
            return b""
        # Run-length encoding frees the pixels. A buffer decodes them, but is slower.
        address = get_address(surface)
        if address:
            return view(address, length)
        return b"" if is_spoilt_by_reading(surface) else bytes(base.get_buffer(surface).raw)

    def fill(surface: Any, chunks: buffers.Chunks) -> None:
        with memoryview(base.get_buffer(surface)) as memory:
            buffers.write(memory, chunks)

    is_locked = _while_open(base.get_locked)
    is_unreadable = _while_open(is_spoilt_by_reading)
    get_parent = _while_open(base.get_parent)
    return [
        Requirement(lambda surface: "is locked by an array that views it" if is_locked(surface) else "", Mortal),
        Requirement(lambda surface: _UNREADABLE if is_unreadable(surface) else ""),
        Plain("get_size()", _while_open(base.get_size)),
        Plain("settings", _while_open(settings), apply, is_hashed=False),
        Plain("get_palette()", _while_open(palette), base.set_palette, is_hashed=False),
        Derived(lambda surface: [get_parent(surface)]),
        Memory(pixels, fill, is_hashed=False),
    ]


def _sound_parts(base: Any) -> list[Part]:
    read = _while_open(bytes_in)

    def short_samples(sound: Any) -> memoryview | bytes:
        samples = read(sound) or b""
        return samples if len(samples) <= _MAX_KEPT_SAMPLE_BYTES else b""

    def fill(sound: Any, chunks: buffers.Chunks) -> None:
        if len(samples := short_samples(sound)) == sum(map(len, chunks)) and isinstance(samples, memoryview):
            buffers.write(samples, chunks)
        elif chunks:  # Another version of its file has been swapped in since.
            base.__init__(sound, buffer=b"".join(chunks))

    return [
        Memory(short_samples, fill, is_hashed=False),
        Plain("get_length()", _while_open(base.get_length)),
        Plain("get_volume()", _while_open(base.get_volume), base.set_volume),
    ]


def _font_parts(base: Any) -> list[Part]:
    parts = _guarded_fields(base, _FONT_FIELDS)
    if hasattr(base, "set_linesize"):
        parts.append(Plain("get_linesize()", _while_open(base.get_linesize), base.set_linesize))
    return parts


def _freetype_parts(base: Any) -> list[Part]:
    parts = _guarded_fields(base, _FREETYPE_FIELDS)
    for name in ("fgcolor", "bgcolor"):
        field = getattr(base, name)
        parts.append(Plain(name, _while_open(lambda font, field=field: tuple(field.__get__(font))), field.__set__))
    return parts


def _guarded_fields(base: Any, names: str) -> list[Part]:
    fields = {name: getattr(base, name) for name in names.split() if hasattr(base, name)}
    return [Plain(name, _while_open(field.__get__), field.__set__) for name, field in fields.items()]

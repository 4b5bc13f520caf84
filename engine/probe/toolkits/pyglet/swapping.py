"""Swaps a saved image or sound into the objects that the game has loaded from its file."""

from __future__ import annotations

import base64
import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...errors import summarise
from ...gl.functions import gl
from ...host.asset_files import AssetFile
from ...questions import AssetError, AssetQuestion, AssetResult
from .audio import Audio
from .loading import Loading

_TEXTURE_BINDING_2D = 0x8069
_NOT_KEPT = "the game has not kept what it loaded, or has kept only a copy"
_CHANGED = "the game has changed its pixels since loading it"


def swap_asset(question: AssetQuestion, loading: Loading, audio: Audio) -> AssetResult:
    """Swap in the file, and say what that has not reached. Raise `AssetError` if it cannot be decoded."""
    path = question["path"]
    data = base64.b64decode(question["data"])
    earlier = [base64.b64decode(version) for version in question["earlier"]]
    kinds = loading.kinds.get(path, set())  # It has none if the game loads it only after this frame.
    problems = []
    if "sound" in kinds:
        problems += _swap_sound(path, data, loading, audio)
    if "image" in kinds:
        problems += _swap_pyglet_image(path, data, earlier, loading)
    if "Pillow" in kinds:
        problems += _swap_arcade_image(path, data, earlier)
    if "animation" in kinds:
        problems.append("it is an animation")
    return {"needs_restart": list(dict.fromkeys(problems)), "may_have_copies": path in loading.opened_by_game}


def _decoded(decode: Callable[[io.BytesIO], Any], data: bytes, earlier: list[bytes]) -> tuple[Any, list[Any]]:
    """Return what DECODE makes of DATA, and of each EARLIER version that is valid."""
    try:
        new = decode(io.BytesIO(data))
    except Exception as error:  # Each decoder has its own.
        raise AssetError(summarise(error)) from None
    olds = []
    for version in earlier:
        with suppress(Exception):
            olds.append(decode(io.BytesIO(version)))
    return new, olds


def _size_problems(new: Any, olds: list[Any]) -> list[str]:
    if not olds:
        return ["the game failed to load it before"]
    sizes = [f"{image.width}x{image.height}" for image in (new, *olds)]
    return [f"its size has changed from {size} to {sizes[0]}" for size in sizes if size != sizes[0]][:1]


def _swap_sound(path: str, data: bytes, loading: Loading, audio: Audio) -> list[str]:
    media = sys.modules["pyglet.media"]
    load = media.load.__wrapped__
    new, _ = _decoded(lambda file: load(os.path.basename(path), file, streaming=False), data, [])
    sources = [source for source, file in loading.sounds.items() if file.path == path]
    problems = [] if sources else [_NOT_KEPT]
    for source in sources:
        loading.sounds[source] = AssetFile(path, data)
        if hasattr(source, "_max_offset"):  # A player is reading it.
            source.__init__(new._data, new.audio_format)
        elif isinstance(source, media.StaticSource):
            source._data, source.audio_format, source._duration = new._data, new.audio_format, new.duration
        else:
            source._duration = new.duration
            if audio.whole_clip(source, 1) is None:
                problems.append("it is streamed in a format that only the game can decode")
    for player in audio.players:
        if any(player.source == source for source in sources):
            player.reload()
    return problems


def _swap_pyglet_image(path: str, data: bytes, earlier: list[bytes], loading: Loading) -> list[str]:
    load = sys.modules["pyglet.image"].load.__wrapped__
    new, olds = _decoded(lambda file: load(os.path.basename(path), file).get_image_data(), data, earlier)
    if problems := _size_problems(new, olds):
        return problems
    if any(len(old.format) < len(new.format) for old in olds):
        return ["its colour format has changed"]
    known = [bytes(image._current_data) for image in (new, *olds)]
    images = [image for image, origin in loading.images.items() if origin == path]
    if not all(hasattr(image, "_current_data") for image in images):
        return ["it is a compressed texture"]
    # A region is given a copy of its own part when that is read, so only a whole image can be compared.
    if any(not hasattr(image, "x") and bytes(image._current_data) not in known for image in images):
        return [_CHANGED]
    for image in images:
        if hasattr(image, "x") and len(bytes(image._current_data)) != len(known[1]):
            problems.append("the game has made copies of it")
            continue
        image._current_data, image._current_pitch = new._current_data, new._current_pitch
        image._current_format = new._current_format
        if image._current_mipmap_texture is not None:
            problems.append("the game has made mipmaps of it")
    uploads = [(texture, each) for texture, all_ in loading.uploads.items() for each in all_ if each.path == path]
    bound = gl.integer(_TEXTURE_BINDING_2D)
    for texture, upload in uploads:
        gl.glBindTexture(texture.target, texture.id)
        texture.blit_into(new.get_region(*upload.area), *upload.place)
        gl.glBindTexture(texture.target, bound)
    return problems if images or uploads else [_NOT_KEPT]


def _swap_arcade_image(path: str, data: bytes, earlier: list[bytes]) -> list[str]:
    """Refill the pictures of arcade's textures and sprite sheets, which are recognised by their file and pixels."""
    open_image = sys.modules["PIL.Image"].open
    new, olds = _decoded(lambda file: open_image(file).convert("RGBA"), data, earlier)
    if problems := _size_problems(new, olds):
        return problems
    if (arcade := sys.modules.get("arcade")) is None:
        return [_NOT_KEPT]
    kinds = arcade.Texture, arcade.SpriteSheet, arcade.DefaultTextureAtlas
    found = [each for each in gc.get_objects() if issubclass(type(each), kinds)]
    textures, sheets, atlases = ([each for each in found if isinstance(each, kind)] for kind in kinds)
    refills = []  # each texture that is of this file, with its new picture
    wanted: dict[str, set[bytes]] = {}  # by the name under which an atlas keeps a picture
    for texture in textures:
        picture = texture.image
        is_from_file = texture.file_path is not None and os.path.abspath(texture.file_path) == path
        if is_from_file or texture.file_path is None:  # Sheets and crops often lose the path.
            if (fresh := _new_picture(texture, new, olds)) is not None:
                refills.append((texture, picture := fresh))
            elif is_from_file:
                problems.append(_CHANGED)
        wanted.setdefault(texture.image_data.hash, set()).add(
            picture.tobytes() if picture is not texture.image else b""
        )
    for texture, picture in refills:
        if picture.tobytes() != texture.image.tobytes() and len(wanted[texture.image_data.hash]) > 1:
            return ["arcade has merged a part of it with another picture that was the same"]
    for texture, picture in refills:
        if texture.hit_box_algorithm.calculate(picture) != texture.hit_box_algorithm.calculate(texture.image):
            problems.append("its hit box was worked out from the old picture")
    for texture, picture in refills:
        texture.image.paste(picture)
        for atlas in atlases:
            if atlas.has_image(texture.image_data):
                region = atlas.get_image_region_info(texture.image_data.hash)
                atlas.write_image(picture, region.x - atlas.border, region.y - atlas.border)
    sheets = [sheet for sheet in sheets if any(_is_same(sheet.image, old) for old in olds)]
    for sheet in sheets:
        sheet.image.paste(new)
    return problems if refills or sheets or problems else [_NOT_KEPT]


def _new_picture(texture: Any, new: Any, olds: list[Any]) -> Any:
    """Return the part of NEW that TEXTURE is to have, if it has that part of one of the OLDS."""
    areas = [(0, 0, *new.size)]
    if any(texture.crop_values or ()):
        x, y, width, height = texture.crop_values
        areas = [(x, top, x + width, top + height) for top in (y, new.height - y - height)]  # y may point up.
    for area in areas:
        has_its_size = texture.image.size == (area[2] - area[0], area[3] - area[1])
        if has_its_size and any(_is_same(texture.image, old.crop(area)) for old in (*olds, new)):
            return new.crop(area)
    return None


def _is_same(one: Any, other: Any) -> bool:
    return bool(one.size == other.size and one.tobytes() == other.tobytes())

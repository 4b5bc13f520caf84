"""Makes thumbnails of pyglet's images. Only the driver has a texture's pixels, so what was uploaded is remembered."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ....objects.library_views import thumbnail
from ....objects.type_adapters import stored_in
from ....questions import EncodedPicture
from ..hooks import wrap
from .geometry import is_a

_MAX_PIXELS = 8_000_000  # that are remembered. The oldest go first.
_GLYPH_TEXTURE = "pyglet.font.base", "GlyphTexture"


class _Uploads:
    """The images that were put in textures, by the texture's name and then by their place in it."""

    def __init__(self) -> None:
        self.images: dict[int, dict[tuple[int, int], Any]] = {}
        self._pixels = 0

    def add(self, texture: Any, x: int, y: int, image: Any) -> None:
        images = self.images.setdefault(texture.id, {})
        self._pixels += _pixels_in(image) - _pixels_in(images.pop((x, y), None))
        images[x, y] = image
        while self._pixels > _MAX_PIXELS:
            self.forget(next(iter(self.images)))

    def forget(self, name: int) -> None:
        self._pixels -= sum(map(_pixels_in, self.images.pop(name, {}).values()))


def _pixels_in(image: Any) -> int:
    return 0 if image is None else int(image.width * image.height)


_uploads = _Uploads()


def remember_uploads(module: ModuleType) -> None:
    """Hook the two ways in which `pyglet.image`, which is MODULE, fills a texture."""

    def init(real: Callable[..., None], texture: Any, *given: Any, **named: Any) -> None:
        real(texture, *given, **named)
        if not issubclass(type(texture), module.TextureRegion):
            _uploads.forget(texture.id)  # The name may have been another texture's.

    def create_texture(real: Callable[..., Any], image: Any, *given: Any, **named: Any) -> Any:
        texture = real(image, *given, **named)
        _uploads.add(texture, 0, 0, image)
        return texture

    def blit_into(real: Callable[..., None], texture: Any, source: Any, x: int, y: int, z: int) -> None:
        real(texture, source, x, y, z)
        if issubclass(type(source), module.ImageData) and not is_a(texture, *_GLYPH_TEXTURE):
            _uploads.add(texture, x - source.anchor_x, y - source.anchor_y, source)

    wrap(module.Texture, "__init__", init)
    wrap(module.ImageData, "create_texture", create_texture)
    wrap(module.Texture, "blit_into", blit_into)


def texture_picture(texture: Any, most: int) -> EncodedPicture | None:
    """Return a picture of a texture or a region of one, if it lies within one image that was uploaded."""
    own = stored_in(texture)
    x, y, width, height = own.get("x", 0), own.get("y", 0), own["width"], own["height"]
    for (left, bottom), image in reversed(_uploads.images.get(own["id"], {}).items()):
        is_across = left <= x and x + width <= left + image.width
        if is_across and bottom <= y and y + height <= bottom + image.height:
            return _picture(image, x - left, y - bottom, width, height, most)
    return None


def image_picture(image: Any, most: int) -> EncodedPicture | None:
    """Return a picture of an `ImageData`."""
    return _picture(image, 0, 0, image.width, image.height, most)


def _picture(image: Any, left: int, bottom: int, width: int, height: int, most: int) -> EncodedPicture | None:
    own = stored_in(image)
    channels, pitch = own["_current_format"], own["_current_pitch"]
    data = memoryview(own["_current_data"]).cast("B")
    left, bottom = left + own.get("x", 0), bottom + own.get("y", 0)  # It may be a region of its data.
    last_row = len(data) // abs(pitch) - 1
    offsets = [max(channels.find(name), channels.find("L")) for name in "RGB"] + [channels.find("A")]

    def pixel_at(x: int, y: int) -> bytes:
        row = bottom + height - 1 - y
        start = (row if pitch > 0 else last_row - row) * abs(pitch) + (left + x) * len(channels)
        return bytes(data[start + offset] if offset >= 0 else 255 for offset in offsets)

    return thumbnail(width, height, most, pixel_at)

"""Makes images of material decls."""

import io
from collections.abc import Callable

import numpy as np

from ..core.cvars.value_types import Integer, parse_color
from ..core.errors import CommandError
from ..systems.content.decl_syntax import DeclError, Field
from ..systems.content.decls import Decls, Record, version
from ..systems.content.search_path import SearchPath
from .image import Image, load_image


def _checkerboard() -> Image:
    is_odd = (np.indices((16, 16)) // 4).sum(axis=0) % 2
    return Image(is_odd[..., None] * np.array((255, 0, 255)))


class Materials:
    """Builds an image for each material decl. One with a fault gets a checkerboard."""

    def __init__(self, files: SearchPath, decls: Decls) -> None:
        self.on_regions_outdated: Callable[[str], None] = lambda name: None  # The game has cut up that material.
        self._files = files
        self._decls = decls
        self._loaded: dict[str, tuple[object, Image]] = {}  # So that materials cut from one file share a texture.
        decls.builders["material"] = self._build

    def image(self, name: str) -> Image:
        """Return the image of the material NAME. A reload changes that image in place."""
        image: Image = self._decls.find("material", name).product
        return image

    def _build(self, record: Record) -> None:
        image = _checkerboard() if record.state == "defaulted" else self._make(record)
        if record.product is None:
            record.product = image.region(0, 0, image.width, image.height)
            return
        product: Image = record.product
        if product._has_regions and _look_of(product) != _look_of(image):
            self.on_regions_outdated(record.name)
        vars(product).update(vars(image), _has_regions=product._has_regions)  # In place, since the game may keep it.

    def _make(self, record: Record) -> Image:
        fields = {"map" if field.key == "diffusemap" else field.key: field for field in record.fields}
        if "map" not in fields:
            raise DeclError(record.block.line if record.block else 0, "it has no `map FILE`")
        image = self._load(record, fields["map"])
        for key, change in (("region", _region), ("color", _tinted)):
            try:
                image = change(image, fields[key].values) if key in fields else image
            except ValueError as error:
                raise DeclError(fields[key].line, f"{key}: {error}") from None
        return image

    def _load(self, record: Record, source: Field) -> Image:
        copy = self._decls.read_asset(record, source.values[0], source.line)
        cached = self._loaded.get(copy.name)
        if cached is None or cached[0] != version(copy):
            try:
                self._loaded[copy.name] = version(copy), load_image(io.BytesIO(self._files.read(copy)))
            except (CommandError, ValueError) as error:
                raise DeclError(source.line, f"{copy.name}: {error}") from None
            except Exception:  # Pillow's decoders raise many kinds.
                raise DeclError(source.line, f"{copy.name} is not a picture that can be read") from None
        return self._loaded[copy.name][1]


def _look_of(image: Image) -> tuple[object, ...]:
    return image._sheet.digest, image._uv


def _region(image: Image, words: tuple[str, ...]) -> Image:
    return image.region(*map(Integer().parse, words))


def _tinted(image: Image, words: tuple[str, ...]) -> Image:
    left, top = image._corner
    pixels = image._sheet.pixels[top : top + image.height, left : left + image.width]
    return Image(pixels * np.array(parse_color(words[0])) // 255)

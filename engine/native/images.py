"""Loads a native game's image files, and refills an image when its file is saved."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..core.engine import Engine
from ..core.journal.asset_history import note_loaded, version_to_load
from ..probe.asset_stamp import asset_stamp
from ..probe.questions import AssetError, AssetQuestion, AssetResult
from ..render.image import Image, load_image, refill, with_own_sheet


class LoadedImage(NamedTuple):
    """An image that the game has been given."""

    image: Image
    path: str  # "" if it is in an archive
    shows: Image  # a version of the file, which never changes


LoadedImages = dict[str, LoadedImage]  # by the name that the game asked for


class NativeImages:
    """Gives the game one `Image` for each name."""

    def __init__(self, engine: Engine, game_folder: Path) -> None:
        self.loaded: LoadedImages = {}  # It is replaced and never changed, because checkpoints share it.
        self._engine = engine
        self._game_folder = game_folder

    def add(self, name: str, path: str, decode: Callable[[], Image]) -> None:
        """Load the file PATH as NAME. DECODE reads it from the disk, unless a replay needs an earlier version."""
        replay = self._engine.replay
        version = version_to_load(replay, path) if path else None
        if version is None and path:
            note_loaded(replay, path, asset_stamp(path), self._game_folder)
        picture = decode() if version is None else load_image(io.BytesIO(version.data or b""))
        self.loaded = self.loaded | {name: LoadedImage(with_own_sheet(picture), path, picture)}

    def restore(self, loaded: LoadedImages) -> None:
        """Put the images back as they were when a checkpoint kept LOADED."""
        self.loaded = loaded
        for entry in loaded.values():
            refill(entry.image, entry.shows)

    def swap(self, question: AssetQuestion) -> AssetResult:
        """Refill the images of a file. Raise `AssetError` if its new version cannot be read."""
        try:
            picture = load_image(io.BytesIO(base64.b64decode(question["data"])))
        except ValueError as error:
            raise AssetError(str(error)) from None
        except Exception:  # Pillow's decoders raise many kinds.
            raise AssetError("it is not a picture that can be read") from None
        reasons = []
        for name, (image, path, _) in self.loaded.items():
            if path != question["path"]:
                continue
            if (image.width, image.height) == (picture.width, picture.height):
                refill(image, picture)
                self.loaded = self.loaded | {name: LoadedImage(image, path, picture)}
            else:
                sizes = f"{image.width}x{image.height} to {picture.width}x{picture.height}"
                reasons.append(f"its size has changed from {sizes}")
        return {"needs_restart": reasons, "may_have_copies": False}

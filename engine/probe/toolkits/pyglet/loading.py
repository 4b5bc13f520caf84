"""Times what the game loads for the start-up rows, and notes which file each image and sound comes from."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ...host.asset_files import AssetFile, AssetFiles
from ...host.startup_log import StartupLog, asset_name
from ...patching.imports import after_import
from .hooks import wrap


class Upload(NamedTuple):
    """A part of an image file that has been copied to a texture."""

    path: str
    area: tuple[int, int, int, int]  # in the file's picture, from its bottom left
    place: tuple[int, int, int]  # in the texture


class Loading:
    """Hooks the loaders of pyglet, and that of Pillow, which arcade uses."""

    def __init__(self, startup: StartupLog, files: AssetFiles) -> None:
        self.kinds: dict[str, set[str]] = {}  # by path: "image", "animation", "Pillow" or "sound"
        self.images: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # the path of each `ImageData`, or region of one
        self.uploads: WeakKeyDictionary[Any, list[Upload]] = WeakKeyDictionary()  # by texture
        self.sounds: WeakKeyDictionary[Any, AssetFile] = WeakKeyDictionary()  # by source
        self.opened_by_game: set[str] = set()  # the paths that the game has given to Pillow itself
        self._startup = startup
        self._files = files
        self._fonts: set[str] = set()
        after_import("pyglet.image", self._hook_images)
        after_import("PIL.Image", lambda module: wrap(module, "open", self._open_with_pillow))
        after_import("pyglet.media", self._hook_sounds)
        after_import("pyglet.font", lambda module: wrap(module, "load", self._load_font))
        after_import("pyglet.graphics.shader", lambda module: self._time_shaders(module.Shader, "shaders"))
        after_import(
            "pyglet.graphics.shader", lambda module: self._time_shaders(module.ShaderProgram, "shader programs")
        )
        for name, kind in (("arcade.gl.program", "Program"), ("arcade.gl.backends.opengl.program", "OpenGLProgram")):
            after_import(name, partial(self._time_arcade_programs, kind))

    def contents_of(self, source: Any) -> bytes | None:
        """Return the file that the streaming SOURCE was loaded from, if that is known."""
        with suppress(OSError, TypeError):  # A game's own source may have no hash.
            if (file := self.sounds.get(source)) is not None:
                if file.data is None:
                    with open(file.path, "rb") as opened:
                        file = self.sounds[source] = file._replace(data=opened.read())
                return file.data
        return None

    def _load(
        self, kind: str, real: Callable[..., Any], filename: Any, file: Any = None, *arguments: Any, **named: Any
    ) -> Any:
        """Call one of pyglet's loaders, which all take a name and perhaps an open file."""
        asset = self._files.open(filename if file is None else file)
        if asset is not None:
            self.kinds.setdefault(asset.path, set()).add(kind)
            file = file if asset.data is None else io.BytesIO(asset.data)
        row = f"{kind} {asset_name(filename)}"
        loaded = self._startup.timed(row, lambda: real(filename, file, *arguments, **named), _describe)
        if asset is not None and kind == "image":
            self.images[loaded] = asset.path
        elif asset is not None and kind == "sound":
            self.sounds[loaded] = asset
        return loaded

    def _hook_images(self, module: Any) -> None:
        def cut(real: Callable[..., Any], image: Any, *arguments: Any, **named: Any) -> Any:
            region = real(image, *arguments, **named)
            if image in self.images:
                self.images[region] = self.images[image]
            return region

        def create_texture(real: Callable[..., Any], image: Any, *arguments: Any, **named: Any) -> Any:
            texture = real(image, *arguments, **named)
            self._note_upload(image, texture, (0, 0, 0))
            return texture

        def blit_into(real: Callable[..., Any], texture: Any, source: Any, x: int, y: int, z: int) -> Any:
            self._note_upload(source, texture, (x - source.anchor_x, y - source.anchor_y, z))
            return real(texture, source, x, y, z)

        wrap(module, "load", partial(self._load, "image"))
        wrap(module, "load_animation", partial(self._load, "animation"))
        for kind in (module.ImageData, module.ImageDataRegion):
            wrap(kind, "get_region", cut)
        wrap(module.ImageData, "create_texture", create_texture)
        wrap(module.Texture, "blit_into", blit_into)

    def _note_upload(self, image: Any, texture: Any, place: tuple[int, int, int]) -> None:
        if self.images and (path := self.images.get(image)) is not None:
            upload = Upload(path, (getattr(image, "x", 0), getattr(image, "y", 0), image.width, image.height), place)
            if upload not in (uploads := self.uploads.setdefault(texture, [])):
                uploads.append(upload)

    def _open_with_pillow(self, real: Callable[..., Any], fp: Any, *arguments: Any, **named: Any) -> Any:
        if not isinstance(fp, (str, os.PathLike)):  # pyglet gives it a file that has been noted already.
            return real(fp, *arguments, **named)
        row = f"image {asset_name(fp)}"
        if (asset := self._files.open(fp)) is not None:
            self.kinds.setdefault(asset.path, set()).add("Pillow")
            if not str(sys._getframe(2).f_globals.get("__name__")).startswith("arcade.texture."):
                self.opened_by_game.add(asset.path)
            fp = fp if asset.data is None else io.BytesIO(asset.data)
        return self._startup.timed(row, lambda: real(fp, *arguments, **named), _describe)

    def _hook_sounds(self, module: Any) -> None:
        def decode_all(real: Callable[..., None], static: Any, source: Any) -> None:
            real(static, source)
            self._inherit(static, source)

        def queue(real: Callable[..., Any], static: Any) -> Any:
            queued = real(static)
            self._inherit(queued, static)
            return queued

        wrap(module, "load", partial(self._load, "sound"))
        wrap(module.StaticSource, "__init__", decode_all)
        wrap(module.StaticSource, "get_queue_source", queue)

    def _inherit(self, source: Any, original: Any) -> None:
        with suppress(TypeError, KeyError):
            self.sounds[source] = self.sounds[original]

    def _load_font(self, real: Callable[..., Any], name: Any = None, *arguments: Any, **named: Any) -> Any:
        row = f"font {(name[0] if isinstance(name, (list, tuple)) and name else name) or '(the default)'}"
        if row in self._fonts:  # Each label asks again.
            return real(name, *arguments, **named)
        self._fonts.add(row)
        return self._startup.timed(row, lambda: real(name, *arguments, **named))

    def _time_shaders(self, kind: type, row: str) -> None:
        def make(real: Callable[..., None], *arguments: Any, **named: Any) -> None:
            self._startup.timed(row, lambda: real(*arguments, **named))

        wrap(kind, "__init__", make)

    def _time_arcade_programs(self, name: str, module: Any) -> None:
        kind = getattr(module, name)
        if not getattr(kind, "__abstractmethods__", None):  # From arcade 3.3, only a subclass compiles anything.
            self._time_shaders(kind, "shader programs")


def _describe(loaded: Any) -> str:
    if hasattr(loaded, "width"):
        return f"{loaded.width}x{loaded.height}"
    return f"{seconds:.2f} s" if (seconds := getattr(loaded, "duration", None)) else ""

"""Sends a game's picture to an attached inspector, and rebuilds it there."""

import itertools
import weakref
from collections.abc import Callable

import numpy as np

from ..core.boot import Subsystem
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.game import GameLibrary, Picture
from ..core.window_requests import LARGEST_SIDE
from ..render.canvas import Canvas, serials
from ..render.draw import LARGEST_TEXT, LONGEST_TEXT, QUAD, DrawList, Mark, Text
from ..render.graphics import GLContext, Graphics
from ..render.image import Sheet
from .messages import Blank, Drawing, Pixels, Texture


class PictureSender:
    """Encodes pictures for one client. A texture is sent once, and a picture only if it is new."""

    def __init__(self) -> None:
        self._sent: object = None
        self._ids: weakref.WeakKeyDictionary[Sheet, int] = weakref.WeakKeyDictionary()
        self._versions: weakref.WeakKeyDictionary[Sheet, int] = weakref.WeakKeyDictionary()  # as they were sent
        self._at_client: set[int] = set()
        self._new_ids = itertools.count()

    def next(
        self, game: GameLibrary | None, stand_in: Picture | None, draw_list: DrawList | None
    ) -> Drawing | Pixels | Blank | None:
        """Return the picture to send, or None if the client has it already."""
        drawn = None if stand_in else draw_list
        try:
            picture = stand_in or (game.picture() if game is not None and drawn is None else None)
            identity = drawn or (picture and picture.serial)
            if identity == self._sent:
                return None
            self._sent = identity
            if game is None or identity is None:
                return Blank()
            if drawn is not None:
                return self._drawing(drawn, game.size)
            if picture is not None and picture.pixels is not None:
                return Pixels((picture.width, picture.height), "BGRX", bytes(picture.pixels))
            return Pixels(game.size, "RGB", game.read_pixels()[2])
        except (CommandError, FatalError):
            return Blank()

    def forget_last(self, picture: Drawing | Pixels | Blank | None) -> None:
        """Forget PICTURE's new textures, because it could not be sent."""
        lost = {texture.id for texture in picture.new_textures} if isinstance(picture, Drawing) else set()
        self._ids = weakref.WeakKeyDictionary({sheet: id for sheet, id in self._ids.items() if id not in lost})

    def _drawing(self, drawn: DrawList, size: tuple[int, int]) -> Drawing:
        new = []
        for _, source in drawn.marks:
            if isinstance(source, Sheet) and (source not in self._ids or self._versions[source] != source.version):
                self._versions[source] = source.version
                self._ids[source] = next(self._new_ids)
                height, width = source.pixels.shape[:2]
                new.append(Texture(self._ids[source], width, height, source.pixels.tobytes()))
        alive = set(self._ids.values())
        dead = sorted(self._at_client - alive)
        self._at_client = alive
        marks = [(first, self._ids[source] if isinstance(source, Sheet) else source) for first, source in drawn.marks]
        return Drawing(size, drawn.background, bytes(drawn.quads), list(marks), new, dead)


class PictureReceiver:
    """Turns the pictures that arrive into ones that the viewport can show."""

    def __init__(self, new_context: Callable[[], GLContext]) -> None:
        self._engine = Engine()  # Only for its boot, which starts GL as it would for a game.
        self._graphics = Graphics(self._engine, new_context)
        self._engine.declare([Subsystem("gl", self._graphics.start)])
        self._engine.advance_boot()
        self.failure = self._engine.boot.failure
        self._sheets: dict[int, Sheet] = {}
        self._canvas: Canvas | None = None
        self._get: Callable[[], Picture | None] = lambda: None

    def picture(self) -> Picture | None:
        """Return the latest picture, if there is one and it can be drawn."""
        try:
            return self._get()
        except FatalError:
            return None

    def take(self, sent: Drawing | Pixels | Blank) -> None:
        """Accept a picture.

        Raise `ValueError` or `LookupError` if it is inconsistent, as GL would read past its end.
        """
        self._get = lambda: None
        if isinstance(sent, Blank):
            return
        if not all(0 < side <= 4 * LARGEST_SIDE for side in sent.size):
            raise ValueError("a picture's size is out of range")
        if isinstance(sent, Pixels):
            picture = Picture(*sent.size, next(serials), pixels=_as_bgrx(sent))
            self._get = lambda: picture
            return
        if self._canvas is None or self._canvas.size != sent.size:
            self._drop_canvas()
            self._canvas = Canvas(self._graphics, sent.size, False, lambda _: None)
        self._canvas.show(self._draw_list(sent))
        self._get = self._canvas.picture

    def close(self) -> None:
        """Release the GL resources."""
        self._get = lambda: None
        self._drop_canvas()
        self._engine.boot.shut_down()

    def _drop_canvas(self) -> None:
        if self._canvas is not None:
            self._canvas.delete()
        self._canvas = None

    def _draw_list(self, sent: Drawing) -> DrawList:
        for dead in sent.dead_textures:
            self._sheets.pop(dead, None)
        for texture in sent.new_textures:
            self._sheets[texture.id] = Sheet(_rows(texture.rgba, (texture.width, texture.height), 4).copy())
        drawn = DrawList()
        count = len(np.frombuffer(sent.quads, QUAD))
        drawn.background = sent.background.ljust(4)[:4]
        drawn.quads = bytearray(sent.quads)
        for first, source in sent.marks:
            is_valid = isinstance(source, int) or (len(source[0]) <= LONGEST_TEXT and 1 <= source[1] <= LARGEST_TEXT)
            if not (is_valid and 0 <= first < count):
                raise ValueError("a draw list is inconsistent")
            drawn.marks.append(Mark(first, self._sheets[source] if isinstance(source, int) else Text(*source)))
        return drawn


def _rows(data: bytes, size: tuple[int, int], channels: int) -> np.ndarray:
    if min(size) < 1:
        raise ValueError("an image has no pixels")
    return np.frombuffer(data, np.uint8).reshape(size[1], size[0], channels)


def _as_bgrx(sent: Pixels) -> memoryview:
    rows = _rows(sent.data, sent.size, 3 if sent.layout == "RGB" else 4)
    return (rows[..., [2, 1, 0, 0]] if sent.layout == "RGB" else rows).copy().data.cast("B")

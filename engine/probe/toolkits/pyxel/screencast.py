"""Keeps the last seconds of the screen for `pyxel.screencast`, but only for a game whose source names that."""

from __future__ import annotations

import sys
import zlib
from collections import deque
from contextlib import suppress
from typing import Any

import pyxel

from ...ownership import is_installed, is_plumbing, is_standard_library
from .files import Files, unwatched
from .handles import BANKS, SCREEN, memory_of
from .palette import Palette, current_palette
from .patching import wrap

_DEFAULT_SECONDS = 10
# pyxel's encoder takes only the frames that have gone through its own `flip`, which really waits. So pyxel is given
# this rate, the kept frames are flipped when the game saves, and the GIF's delays are then put right.
_OWN_FPS = 500
_HEADER_BYTES = 13
_EXTENSION, _GRAPHIC_CONTROL, _IMAGE = 0x21, 0xF9, 0x2C


class Screencast:
    """Hooks `screencast` and `reset_screencast`."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._real_flip = pyxel.flip
        self._real_reset = pyxel.reset_screencast
        self._frames: deque[tuple[bytes, Palette]] = deque(maxlen=0)  # The pixels are compressed.
        self._size = 0  # of each, in pixels
        self._fps = 1
        self._is_wanted = False
        self._module_count = 0
        self._searched: set[str] = set()
        wrap(pyxel, "screencast", self._screencast)
        wrap(pyxel, "reset_screencast", self._reset)

    def prepare(self, fps: int, seconds: int | None) -> tuple[int, int]:
        """Begin to keep SECONDS at FPS. Return the rate and the seconds to give to pyxel's own `init`."""
        count = int(fps * (_DEFAULT_SECONDS if seconds is None else seconds))
        self._fps = int(fps)
        self._frames = deque(maxlen=max(0, count))
        return _OWN_FPS, -(-count // _OWN_FPS)

    def capture(self) -> None:
        """Keep the screen as it is."""
        if not self._is_wanted and len(sys.modules) != self._module_count:
            self._module_count = len(sys.modules)
            self._is_wanted = self._is_named_in_source()
        if self._is_wanted and self._frames.maxlen:
            pixels = memory_of(SCREEN)
            if len(pixels) != self._size:
                self._size = len(pixels)
                self._frames.clear()
            self._frames.append((zlib.compress(pixels, 1), current_palette()))

    def _is_named_in_source(self) -> bool:
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is type(sys) else None
            if type(file) is not str or file in self._searched or not file.endswith(".py"):
                continue
            self._searched.add(file)
            if name == "__main__" or not (is_plumbing(file) or is_standard_library(file) or is_installed(file)):
                with unwatched(), suppress(OSError), open(file, "rb") as source:
                    if b"screencast" in source.read():
                        return True
        return False

    def _reset(self, real: Any, /) -> None:
        real()
        self._frames.clear()

    def _screencast(self, real: Any, /, filename: str | None = None, scale: int | None = None) -> None:
        self._is_wanted = True
        if not self._frames or len(memory_of(SCREEN)) != self._size:
            return

        def save(place: str) -> None:
            self._flip_kept_frames()
            real(place, scale)
            with unwatched(), open(place, "r+b") as file:
                gif = bytearray(file.read())
                _set_delays(gif, round(100 / self._fps))
                file.seek(0)
                file.write(gif)

        self._files.write_capture(filename, ".gif", save)
        self._frames.clear()

    def _flip_kept_frames(self) -> None:
        pixels = memory_of(SCREEN)
        now = bytes(pixels), current_palette()
        self._real_reset()
        for compressed, palette in self._frames:
            pixels[:] = zlib.decompress(compressed)
            BANKS["colors"][:] = palette
            self._real_flip()
        pixels[:], BANKS["colors"][:] = now


def _set_delays(gif: bytearray, hundredths: int) -> None:
    """Make each frame of GIF last so many HUNDREDTHS of a second."""
    at = _HEADER_BYTES + _color_table_bytes(gif[10])
    while gif[at] in (_EXTENSION, _IMAGE):
        if gif[at] == _IMAGE:
            at += 11 + _color_table_bytes(gif[at + 9])
        else:
            if gif[at + 1] == _GRAPHIC_CONTROL:
                gif[at + 4 : at + 6] = hundredths.to_bytes(2, "little")
            at += 2
        while gif[at]:  # Each block of data begins with its length.
            at += gif[at] + 1
        at += 1


def _color_table_bytes(flags: int) -> int:
    return 3 << ((flags & 7) + 1) if flags & 0x80 else 0

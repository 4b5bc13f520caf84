"""Encodes a GIF one frame at a time, so that a long one is neither held in memory whole nor written in one stall."""

from PIL import GifImagePlugin, Image

_SHORTEST_MS = 20  # Browsers slow down anything shorter, so frames are left out instead.


class Gif:
    """A GIF that is being built. Each frame is encoded once the next one says how long it lasts."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._size = (0, 0)
        self._waiting: Image.Image | None = None
        self._shown_at_ms = 0

    def add(self, image: Image.Image, at_ms: int) -> None:
        """Add IMAGE, which appears at the game time AT_MS."""
        at_ms = round(at_ms, -1)  # A GIF counts in hundredths of a second.
        if self._waiting is None:
            self._size = image.size
        elif at_ms - self._shown_at_ms < _SHORTEST_MS:
            return
        else:
            self._encode(self._waiting, at_ms - self._shown_at_ms)
        self._waiting = image.resize(self._size)
        self._shown_at_ms = at_ms

    def finish(self) -> bytes:
        """Return the whole file."""
        assert self._waiting is not None
        self._encode(self._waiting, _SHORTEST_MS)
        return b"".join([*self._parts, b";"])

    def _encode(self, image: Image.Image, lasts_ms: int) -> None:
        is_plain = image.getcolors(256) is not None
        method = Image.Quantize.MEDIANCUT if is_plain else Image.Quantize.FASTOCTREE
        paletted = image.quantize(256, method, dither=Image.Dither.NONE)
        if not self._parts:
            self._parts += GifImagePlugin.getheader(paletted.copy(), info={"loop": 0})[0]
        self._parts += GifImagePlugin.getdata(paletted, duration=min(lasts_ms, 655_000), include_color_table=True)

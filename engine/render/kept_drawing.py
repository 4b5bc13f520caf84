"""Keeps a native game's picture as its draw list, which takes no copy and is far smaller than its pixels."""

from collections.abc import Callable, Set
from operator import itemgetter

from ..core.kept_picture import KeptPicture, Pixels
from .draw import DrawList
from .image import Sheet

_MARK_BYTES = 200  # with its text, if it has one


class KeptDrawing(KeptPicture):
    """A draw list, which is rasterised only if it is shown."""

    def __init__(self, drawn: DrawList, read: Callable[[DrawList], Pixels], counted: Set[Sheet]) -> None:
        """READ rasterises a list. COUNTED are the textures whose memory an earlier kept picture accounts for."""
        self._drawn = drawn
        self._read = read
        sources = set(map(itemgetter(1), drawn.marks))
        self.versions = {source: source.version for source in sources if isinstance(source, Sheet)}
        new_bytes = sum(sheet.pixels.nbytes for sheet in self.versions if sheet not in counted)
        self.weight = len(drawn.quads) + (len(drawn.marks) + 2) * _MARK_BYTES + new_bytes

    def digest(self) -> int | None:
        is_intact = all(sheet.version == version for sheet, version in self.versions.items())  # until a reload
        return self._drawn.digest() if is_intact else None

    def unpack(self) -> Pixels:
        return self._read(self._drawn)

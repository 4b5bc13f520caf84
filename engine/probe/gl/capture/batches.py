"""Says what a library of sprites must tell a capture, and draws a batch in pieces, so that each can be measured."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple, Protocol

from ...objects.draw_attribution import CameraRule
from ...objects.references import CapturePatches
from ...transform import Transform
from ...view_rules import Four
from ..functions import gl

Fault = tuple[str, str]  # a verdict of `whyHidden`, and its detail
Span = tuple[int, int]  # a draw's first vertex or index, and their number

_INDEX_SIZES = {0x1401: 1, 0x1403: 2, 0x1405: 4}  # by type
_SEPARATE_PRIMITIVES = (0, 1, 4)  # Points, lines and triangles. A strip or a fan cannot be cut.


class Sprite(NamedTuple):
    """One of the things in a batch."""

    reference: Callable[[], Any]  # A weak one, since a sprite may be removed from its batch by being dropped.
    span: Span | None  # None if it is the whole draw
    box: Four | None  # in pixels from the target's top left, if it is known
    fault: Callable[[], Fault | None]  # why it may have left no mark. The detail goes on from the draw's name.


class Batch(NamedTuple):
    """The sprites of one draw, in its order."""

    sprites: list[Sprite]
    holders: list[Any]  # the lists and scenes that are being drawn
    rule: Callable[[], CameraRule | None]  # It is called at the present.


class SpriteLibrary(Protocol):
    """Knows which of the game's objects a library's draws are made of."""

    def install(self, patches: CapturePatches) -> None:
        """Get ready for the frame that is about to run."""

    def is_in_shown_window(self) -> bool:
        """Return whether the context that is current is that of the window which is shown."""

    def batch_of(self, caller: FrameType, elements: Elements | None, viewport: Transform) -> Batch | None:
        """Describe the draw that CALLER is about to make. VIEWPORT maps clip space to the target's pixels."""

    def sprites_in(self, value: Any) -> list[Any]:
        """Return VALUE if it is a sprite or a holder of sprites, and otherwise those that it is drawn as."""

    def why_not_drawn(self, value: Any) -> Fault:
        """Return why no draw of the frame had VALUE, which `sprites_in` gave. The detail is a sentence."""


class Elements(NamedTuple):
    """The vertices of one draw, which may be drawn a few at a time for the same picture."""

    mode: int
    spans: list[Span]
    index_type: int = 0  # 0 if it has no indexes

    @classmethod
    def of_call(cls, name: str, given: Sequence[Any]) -> Elements | None:
        """Return what the GL function NAME is GIVEN to draw, or None if that cannot be taken apart."""
        if name.endswith("Instanced") and given[-1] == 1:
            name, given = name.removesuffix("Instanced"), given[:-1]
        match name, given:
            case "glDrawArrays", (int(mode), int(first), int(count)):
                elements = cls(mode, [(first, count)])
            case "glMultiDrawArrays", (int(mode), firsts, counts, int(length)):
                elements = cls(mode, list(zip(firsts[:length], counts[:length], strict=True)))
            case "glDrawElements", (int(mode), int(count), int(kind), int() | None as offset):
                elements = cls(mode, [((offset or 0) // _INDEX_SIZES[kind], count)], kind)
            case "glMultiDrawElements", (int(mode), counts, int(kind), offsets, int(length)):
                starts = ctypes.cast(offsets, ctypes.POINTER(ctypes.c_size_t))
                elements = cls(mode, [(starts[n] // _INDEX_SIZES[kind], counts[n]) for n in range(length)], kind)
            case _:
                return None
        return elements if elements.mode in _SEPARATE_PRIMITIVES else None

    def has(self, span: Span) -> bool:
        return any(first <= span[0] < first + count for first, count in self.spans)

    def between(self, start: float, end: float) -> Iterator[Span]:
        """Yield the spans from START up to END. A library lists its spans in rising order."""
        for first, count in self.spans:
            low, high = max(first, start), min(first + count, end)
            if low < high:
                yield int(low), int(high - low)

    def draw(self, start: float, end: float) -> None:
        """Draw the part from START up to END."""
        for first, count in self.between(start, end):
            if self.index_type:
                gl.glDrawElements(
                    self.mode, count, self.index_type, ctypes.c_void_p(first * _INDEX_SIZES[self.index_type])
                )
            else:
                gl.glDrawArrays(self.mode, first, count)

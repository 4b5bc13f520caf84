"""Cuts a draw list into batches, each of which is one GL draw. It touches no GL."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .draw import QUAD, DrawList, Text
from .image import Sheet
from .text import ATLAS, Quads


@dataclass
class Batch:
    """The quads from `first` up to `end`, drawn in one call. A text that spans two atlas pages is in two batches."""

    first: int
    end: int
    sheet: Sheet | None = None  # None for shapes only, or for glyphs
    reason: str = ""  # why it could not join the batch before it
    texture: Sheet | None = None  # `sheet`, or a page of glyphs
    parts: list[Quads] = field(default_factory=list, repr=False, compare=False)  # with each text as its glyphs


def batches_of(drawn: DrawList) -> list[Batch]:
    """Return the batches of a draw list, in order. A new one begins wherever the texture changes."""
    batches: list[Batch] = []
    for first, end, texture, is_text, quads in _runs(drawn):
        if not len(quads):
            continue
        if not batches:
            batches.append(Batch(first, end))
        last = batches[-1]
        if texture is not None:  # Shapes need none, so they join any batch.
            if last.texture not in (None, texture):
                last = Batch(first, end, reason=_reason(last.sheet is None, is_text))
                batches.append(last)
            last.texture = texture
            last.sheet = None if is_text else texture
        last.end = end
        last.parts.append(quads)
    return batches


def _reason(was_text: bool, is_text: bool) -> str:
    if is_text:
        return "another page of glyphs" if was_text else "text after a sprite"
    return "a sprite after text" if was_text else "another texture"


def _runs(drawn: DrawList) -> Iterator[tuple[int, int, Sheet | None, bool, Quads]]:
    """Yield each run of quads that share a texture: its range, the texture, whether it is text, and the quads."""
    ATLAS.begin_frame()
    quads = np.frombuffer(bytes(drawn.quads), QUAD)  # A copy, since a bytearray cannot grow while it has a view.
    starts = [mark.first for mark in drawn.marks] + [len(quads)]
    yield 0, starts[0], None, False, quads[: starts[0]]
    for (first, source), end in zip(drawn.marks, starts[1:], strict=True):
        if isinstance(source, Text):
            for page, layout in ATLAS.layout(source):
                glyphs = layout.copy()
                glyphs["centre"] += np.round(quads[first]["centre"])
                glyphs["color"] = quads[first]["color"]
                yield first, first + 1, page, True, glyphs
            yield first + 1, end, None, False, quads[first + 1 : end]
        else:
            yield first, end, source, False, quads[first:end]

"""Compares blocks of pixels. The probe has no numpy, so the loops are those of `bytes` and of large ints.

Everything here is in OpenGL's order, with the bottom row first. A *mask* has a byte for each pixel: 0 or 255.
"""

from __future__ import annotations

from ...area import Area

_BAND_ROWS = 24
_TO_MASK = bytes([0, *[255] * 255])
_INVERT = bytes(range(255, -1, -1))

NOWHERE = Area(0, 0, 0, 0)


def cropped(data: bytes, area: Area, part: Area) -> bytes:
    """Return the PART of DATA, which is the pixels or a mask of AREA."""
    if part == area:
        return data
    depth = len(data) // (area.width * area.height)
    stride = area.width * depth
    first = (part.y - area.y) * stride + (part.x - area.x) * depth
    starts = range(first, first + part.height * stride, stride)
    return b"".join(data[start : start + part.width * depth] for start in starts)


def difference_bounds(before: bytes, after: bytes, area: Area) -> Area:
    """Return the bounds of the pixels of AREA that differ."""
    if before is after or not area:
        return NOWHERE
    stride = area.width * 4
    old = memoryview(before)
    band = stride * _BAND_ROWS  # Most draws are small, so most bands are skipped whole.
    bands = (start for start in range(0, len(after), band) if not after.startswith(old[start : start + band], start))
    starts = (start for first in bands for start in range(first, min(first + band, len(after)), stride))
    rows = [start for start in starts if not after.startswith(old[start : start + stride], start)]
    if not rows:
        return NOWHERE
    columns = 0
    for start in rows:
        columns |= _number(before[start : start + stride]) ^ _number(after[start : start + stride])
        if columns & 0xFFFFFFFF and columns >> (area.width - 1) * 32:
            break
    left = ((columns & -columns).bit_length() - 1) // 32
    right = (columns.bit_length() + 31) // 32
    return Area(area.x + left, area.y + rows[0] // stride, right - left, (rows[-1] - rows[0]) // stride + 1)


def differences(first: bytes, second: bytes, counts_alpha: bool = False) -> bytes:
    """Return the mask of the pixels that differ."""
    bits = (_number(first) ^ _number(second)).to_bytes(len(first), "little")
    merged = 0
    for channel in range(4 if counts_alpha else 3):
        merged |= _number(bits[channel::4])
    return merged.to_bytes(len(first) // 4, "little").translate(_TO_MASK)


def either(first: bytes, second: bytes) -> bytes:
    return (_number(first) | _number(second)).to_bytes(len(first), "little")


def inverted(mask: bytes) -> bytes:
    return mask.translate(_INVERT)


def mask_bounds(mask: bytes, area: Area) -> Area:
    """Return the bounds of the pixels that are set in MASK, which covers AREA."""
    if (first := mask.find(255)) < 0:
        return NOWHERE
    bottom, top = first // area.width, mask.rfind(255) // area.width + 1
    rows = (mask[row * area.width : (row + 1) * area.width] for row in range(bottom, top))
    spans = [(left, row.rfind(255)) for row in rows if (left := row.find(255)) >= 0]
    left, right = min(span[0] for span in spans), max(span[1] for span in spans) + 1
    return Area(area.x + left, area.y + bottom, right - left, top - bottom)


def top_first(data: bytes, height: int) -> bytes:
    """Return the rows of DATA in the opposite order."""
    stride = len(data) // height
    return b"".join(data[start : start + stride] for start in range(len(data) - stride, -1, -stride))


def as_rgba(bgra: bytes, alpha: bytes, height: int) -> bytes:
    """Return the pixels as the engine takes them, with the mask ALPHA for their alpha."""
    rgba = bytearray(bgra)
    rgba[0::4], rgba[2::4], rgba[3::4] = bgra[2::4], bgra[0::4], alpha
    return top_first(bytes(rgba), height)


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")

"""The images that a frame used, and what in its drawing could be cheaper."""

from collections import Counter
from typing import Any

from ..core.errors import counted
from ..probe.draw_report import WorkRecord
from .model import DrawCall, FrameCapture

MANY_BATCHES = 20
HEAVY_OVERDRAW = 4  # times the screen

_MAX_OF_A_KIND = 10
_REDONE = {
    "image": ("image loaded every frame", "loads", "Load it once"),
    "font": ("font loaded every frame", "loads the font", "Make it once"),
    "Font": ("text rendered again", "renders", "Keep the surface until the text changes"),
    "transform": ("transform redone", "transforms", "Keep the result"),
}

Row = dict[str, Any]


def textures_of(frame: FrameCapture) -> list[Row]:
    """Return a row for each image that FRAME drew, with its uses and its first call."""
    firsts: dict[int, DrawCall] = {}
    uses = Counter[int]()
    for call in frame.calls:
        if call.texture is not None:
            firsts.setdefault(call.texture, call)
            uses[call.texture] += call.notes.get("count", 1)
    return [
        {"number": index + 1, **frame.textures[index], "uses": uses[index], **_place(call)}
        for index, call in sorted(firsts.items())
    ]


def hints_of(frame: FrameCapture, work_before: list[WorkRecord]) -> list[Row]:
    """Return the hints for FRAME. WORK_BEFORE is the loading and transforming that the previous frame did."""
    return [*_redone(frame.work, work_before), *_unconverted(frame), *_dots(frame), *_batches(frame), *_overdraw(frame)]


def _place(call: DrawCall) -> Row:
    return {"call": call.number, "file": call.file, "line": call.line}


def _redone(work: list[WorkRecord], work_before: list[WorkRecord]) -> list[Row]:
    before = {(row["kind"], row["key"]) for row in work_before}
    by_line: dict[tuple[str, str, int], list[WorkRecord]] = {}
    for row in work:
        if (row["kind"], row["key"]) in before:
            by_line.setdefault((row["kind"], row["file"], row["line"]), []).append(row)
    hints: list[Row] = []
    for (function, file, line), rows in by_line.items():
        kind, verb, advice = _REDONE[function.partition(".")[0]]
        ms = sum(row["ms"] for row in rows)
        text = f"{function} {verb} {rows[0]['what']}, as it did in the frame before: "
        text += f"{counted(len(rows), 'call')}, {ms:.2f} ms. {advice}."
        hints.append({"kind": kind, "text": text, "ms": round(ms, 3), "call": None, "file": file, "line": line})
    return sorted(hints, key=lambda hint: -hint["ms"])[: 3 * _MAX_OF_A_KIND]


def _unconverted(frame: FrameCapture) -> list[Row]:
    by_line: dict[Any, list[Row]] = {}
    for texture in textures_of(frame):
        if texture.get("is_unconverted"):
            by_line.setdefault((texture["file"], texture["line"]), []).append(texture)
    hints = []
    for rows in by_line.values():
        worst = max(rows, key=lambda row: row["ms"])
        ms = sum(row["ms"] for row in rows)
        others = f", like {counted(len(rows) - 1, 'other')} at this line," if len(rows) > 1 else ""
        text = "A {}x{} surface ({})".format(*worst["size"], worst["format"]) + f"{others} is not in the screen's "
        text += f"format: {counted(sum(row['uses'] for row in rows), 'blit')}, {ms:.2f} ms. "
        text += "Call convert() or convert_alpha() on it once."
        place = _place(frame.calls[worst["call"] - 1])
        hints.append({"kind": "unconverted surface", "text": text, "ms": round(ms, 3), **place})
    return sorted(hints, key=lambda hint: -hint["ms"])[:_MAX_OF_A_KIND]


def _dots(frame: FrameCapture) -> list[Row]:
    if (dots := frame.dots) is None:
        return []
    text = "{count:,} calls set one pixel each; only the first {listed:,} are listed. ".format(**dots)
    text += "Write them all at once with surfarray."
    return [
        {"kind": "pixel by pixel", "text": text, "ms": None, "call": None, "file": dots["file"], "line": dots["line"]}
    ]


def _batches(frame: FrameCapture) -> list[Row]:
    if len(frame.batches) < MANY_BATCHES:
        return []
    reason, count = Counter(batch["reason"] for batch in frame.batches[1:]).most_common(1)[0]
    first = next(batch for batch in frame.batches if batch["reason"] == reason)
    text = f"{len(frame.batches):,} batches, of which {count:,} began for {reason}. "
    text += "Draw the sprites of one image together, or make them regions of one image."
    return [{"kind": "many batches", "text": text, "ms": None, **_place(frame.calls[first["calls"][0] - 1])}]


def _overdraw(frame: FrameCapture) -> list[Row]:
    """Return a hint if there is heavy overdraw. An image counts whole, as transparent pixels cost time too."""
    screen = frame.surfaces[frame.screen].area
    by_line = Counter[tuple[str, int]]()
    firsts: dict[tuple[str, int], DrawCall] = {}
    for call in frame.calls[: frame.shown]:
        if call.surface == frame.screen and call.reach:
            by_line[call.file, call.line] += _pixels_of(call)
            firsts.setdefault((call.file, call.line), call)
    times = by_line.total() / max(1, screen.width * screen.height)
    if times < HEAVY_OVERDRAW:
        return []
    line, pixels = by_line.most_common(1)[0]
    text = (
        f"The frame draws {times:.1f} times the screen's pixels, and this line {pixels / by_line.total():.0%} of them."
    )
    return [{"kind": "heavy overdraw", "text": text, "ms": None, **_place(firsts[line])}]


def _pixels_of(call: DrawCall) -> int:
    if call.texture is not None:
        return sum(area.width * area.height for area, _ in call.stamps())
    return sum(int((ink.cover > 0).sum()) for _, ink in call.stamps())

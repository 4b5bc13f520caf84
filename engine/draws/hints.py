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
    firsts, uses = dict[int, DrawCall](), Counter[int]()
    for call in frame.calls:
        if call.texture is not None:
            firsts.setdefault(call.texture, call)
            uses[call.texture] += call.notes.get("count", 1)
    return [
        {"number": index + 1, **frame.textures[index], "uses": uses[index], **_place(call)}
        for index, call in sorted(firsts.items())
    ]


def hints_of(frame: FrameCapture, work_before: list[WorkRecord]) -> list[Row]:
    """WORK_BEFORE is that of the frame before."""
    return [*_redone(frame.work, work_before), *_unconverted(frame), *_dots(frame), *_batches(frame), *_overdraw(frame)]


def _place(call: DrawCall) -> Row:
    return {"call": call.number, "file": call.file, "line": call.line}


def _redone(work: list[WorkRecord], work_before: list[WorkRecord]) -> list[Row]:
    before, by_line = (
        {(each["kind"], each["key"]) for each in work_before},
        dict[tuple[str, str, int], list[WorkRecord]](),
    )
    for each in work:
        if (each["kind"], each["key"]) in before:
            by_line.setdefault((each["kind"], each["file"], each["line"]), []).append(each)
    hints: list[Row] = []
    for (function, file, line), rows in by_line.items():
        (kind, verb, advice), ms = _REDONE[function.partition(".")[0]], sum(each["ms"] for each in rows)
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
        worst, ms = max(rows, key=lambda each: each["ms"]), sum(each["ms"] for each in rows)
        others = f", like {counted(len(rows) - 1, 'other')} at this line," * (len(rows) > 1)
        text = "A {}x{} surface ({})".format(*worst["size"], worst["format"]) + f"{others} is not in the screen's "
        text += f"format: {counted(sum(each['uses'] for each in rows), 'blit')}, {ms:.2f} ms. "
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
    """By rectangles, since a transparent pixel costs time too."""
    screen, by_line, firsts = frame.surfaces[frame.screen].area, Counter[Any](), dict[Any, DrawCall]()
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

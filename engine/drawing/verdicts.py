"""Why an object cannot be seen: follows the pixels of its calls through all that the frame drew after them."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .frame import Area, Call, Frame, Mask, Pixels
from .painter import Painter

_MOST_JUDGED = 20  # of one object's calls
_MOST_PIECES = 64
_BACKDROP = 4  # times an object's area
# Of an object's several calls, the one that got furthest speaks for it.
_FURTHEST = ("visible", "covered", "never shown", "clipped", "off screen")


class Verdict(NamedTuple):
    verdict: str
    detail: str
    call: int | None = None  # the object's own; for `covered`, the one that covers it


class _Piece(NamedTuple):
    """Those of a call's pixels that are still to be seen on one surface."""

    surface: int
    area: Area
    mask: Mask


def why_hidden(frame: Frame, painter: Painter, presented: Pixels | None) -> dict[str, Any]:
    """PRESENTED is the picture's RGB, which is needed if only parts of the screen were updated."""
    ties = frame.ties
    assert ties is not None
    calls = [frame.parts[index][0] if index in frame.parts else frame.calls[index] for index in ties["calls"]]
    is_late = bool(calls) and _presents_first(frame)
    if is_late:
        frame = replace(frame, shown=len(frame.calls))
    verdicts, landing = [], [call for call in calls if _lands(frame, call)]
    for call in [*dict.fromkeys((*landing[::-1], *calls[::-1]))][:_MOST_JUDGED]:
        verdicts.append(_judge(frame, painter, call, presented))
        if verdicts[-1].verdict == "visible":
            break
    best = min(verdicts, key=lambda each: (*_FURTHEST, each.verdict).index(each.verdict)) if calls else _undrawn(frame)
    if is_late and best.verdict == "visible":
        best = best._replace(detail=f"{best.detail} It comes after the present, so the next frame's picture has it.")
    if len(landing) > _MOST_JUDGED and best.verdict != "visible":
        best = best._replace(detail=f"{best.detail} Only {_MOST_JUDGED} of its {len(calls):,} calls were followed.")
    if frame.dots is not None:
        best = best._replace(detail=f"{best.detail} Only {frame.dots['listed']:,} of the single pixels were followed.")
    if sign := ties["only_by"]:
        best = best._replace(detail=f"{best.detail} Only its {sign} ties it to that call.")
    return {**best._asdict(), "calls": [call.number for call in calls[:1000]]}


def _presents_first(frame: Frame) -> bool:
    """A loop that presents and then draws shows each frame's calls in the next."""
    has_drawn = any(call.surface == frame.screen for call in frame.calls[: frame.shown])
    return frame.updated is None and not has_drawn and frame.shown < len(frame.calls)


def _lands(frame: Frame, call: Call) -> bool:
    there = frame.on_screen(call.surface, call.reach, call.number) if call.reach else None
    return there is not None and bool(there & frame.surfaces[frame.screen].area)


def _undrawn(frame: Frame) -> Verdict:
    assert frame.ties is not None
    place = frame.ties["place"]
    if place is None:
        return Verdict("never drawn", "It has no place that can be read, and no call in this frame was made for it.")
    area = Area(*map(math.floor, place))
    if frame.ties["lingers"]:
        over = frame.touching(area.x + area.width // 2, area.y + area.height // 2)[-1:]
        if not over:
            return Verdict("visible", "An earlier frame drew it, and this one left that part of the screen alone.")
        if over[0].texture is not None and over[0].rect[2] * over[0].rect[3] >= _BACKDROP * area.width * area.height:
            detail = f"No call was made for it, but its image is at its place in the larger one of {over[0]}."
            return Verdict("visible", detail, over[0].number)
    return Verdict(
        "never drawn",
        "No call in this frame was made for it, going by its image, its place and the caller's variables.",
    )


def _judge(frame: Frame, painter: Painter, call: Call, presented: Pixels | None) -> Verdict:
    def said(verdict: str, detail: str, by: Call = call) -> Verdict:
        subject = str(call)
        return Verdict(verdict, f"{subject[0].upper()}{subject[1:]} {detail}.", by.number)

    if fault := call.fault():
        return said(*fault)
    mask = _covered_by(call, call.reach, 1)
    if not mask.any():
        return said(*_why_it_missed(frame, call, Area(*map(math.floor, call.rect))))
    if call.number > frame.shown:
        when = "after the frame's last present" if frame.shown else "in a frame that presents nothing after it"
        return said("never shown", f"comes {when}, so it is not on this picture")
    pieces, ending = _follow(frame, call, _Piece(call.surface, call.reach, mask.copy()))
    if not (shown := [piece for piece in pieces if piece.surface == frame.screen]):
        if ending is None:
            return said("never shown", f"draws on {frame.name_of(call.surface)} that does not then reach the screen")
        verdict, detail, by = ending
        return said(verdict, detail, by if verdict == "covered" else call)
    if presented is not None and all(_is_stale(frame, painter, piece, presented) for piece in shown):
        return said("never shown", "draws outside the rectangles that `display.update` was given")
    earlier = frame.calls[: call.number - 1]
    before, after = (painter.part_after(call.surface, call.reach, each)[mask] for each in (earlier, [*earlier, call]))
    is_alike = bool((before == after).all())
    if is_alike and call.texture is not None and not after[:, :3].any() and _is_amid_black(frame, painter, shown[-1]):
        return said("blank image", "draws an image that is all black, on black")
    is_alike &= frame.surfaces[call.surface].is_known
    pixels = sum(int(piece.mask.sum()) for piece in shown)
    return said("visible", f"shows in {pixels:,} pixels" + ", but in the colours that were there already" * is_alike)


def _is_amid_black(frame: Frame, painter: Painter, piece: _Piece) -> bool:
    """The black that was under it may be its own, from the frame before."""
    x, y, width, height = piece.area
    area = Area(x - 1, y - 1, width + 2, height + 2) & frame.surfaces[frame.screen].area
    is_round = np.ones((area.height, area.width), bool)
    is_round[piece.area.within(area)] = False
    is_lit = painter.part_after(frame.screen, area, frame.calls[: frame.shown])[is_round][:, :3].any(axis=1)
    return bool(2 * is_lit.sum() <= is_lit.size)


def _why_it_missed(frame: Frame, call: Call, area: Area) -> tuple[str, str]:
    """AREA is where it should have drawn."""
    whole, screen = frame.surfaces[call.surface].area, frame.surfaces[frame.screen].area
    where = "draws at ({}, {}, {}, {})".format(*area)
    is_thin, area = not area, Area(area.x, area.y, max(1, area.width), max(1, area.height))
    if (area & whole) and (area & call.clip) != (area & whole):
        return "clipped", "{}, outside the clip area ({}, {}, {}, {})".format(where, *call.clip)
    if (area & whole) and is_thin:
        return "zero size", "has a size of {2}x{3}, which covers no pixel".format(*call.rect)
    if (area & whole) == area and call.texture is None:
        return "zero size", f"{where}, but covers no pixel, as with a negative size or line width"
    if (area & whole) == area:
        return "transparent", f"{where}, and changes no pixel there"
    where += ", but all that could be seen of it lies" if area & whole else ","
    placed = frame.on_screen(call.surface, whole, call.number)
    if placed is not None and (placed & screen) == screen:
        return "off screen", f"{where} outside the {whole.width}x{whole.height} " + (
            "screen" if call.surface == frame.screen else "surface that fills the screen"
        )
    return "clipped", f"{where} beyond the edge of {frame.name_of(call.surface)}"


def _covered_by(call: Call, area: Area, least: int) -> Mask:
    mask = np.zeros((area.height, area.width), bool)
    for part, ink in call.stamps(area):
        if ink.hides or least == 1:
            mask[part.within(area)] |= ink.cover >= least
    return mask


def _follow(frame: Frame, call: Call, first: _Piece) -> tuple[list[_Piece], tuple[str, str, Call] | None]:
    """What is left of it at the present, and what last happened to it on its way to the screen."""
    pieces, ending, has_arrived = [first], None, first.surface == frame.screen
    for later in (*frame.parts.get(call.number - 1, ())[1:], *frame.calls[call.number : frame.shown]):
        carried = []
        for piece in pieces if later.link is not None and len(pieces) < _MOST_PIECES else ():
            if later.link is not None and piece.surface == later.link.surface:
                if (moved := _carried(later, piece)).mask.any():
                    carried.append(moved)
                elif not has_arrived and frame.on_screen(later.surface, piece.area, later.number) is not None:
                    ending = _lost_in(frame, later, piece)
        for piece in [each for each in pieces if each.surface == later.surface and later.reach & each.area]:
            piece.mask[_covered_by(later, piece.area, 255)] = False
            if not piece.mask.any():
                pieces = [each for each in pieces if each is not piece]
                is_on_its_way = not has_arrived and frame.on_screen(piece.surface, piece.area, call.number) is not None
                if piece.surface == frame.screen or (is_on_its_way and ending is None):
                    by = "its own later sprites" if later.number == call.number else later
                    ending = "covered", f"is covered by {by}", later
        pieces += carried
        has_arrived |= any(piece.surface == frame.screen for piece in carried)
        if not pieces:
            break
    return pieces, ending


def _carried(carrier: Call, piece: _Piece) -> _Piece:
    assert carrier.link is not None
    area = carrier.link.image_of(piece.area) & carrier.reach
    x, y = carrier.link.source_of(np.arange(area.width)[None] + area.x, np.arange(area.height)[:, None] + area.y)
    x, y = x.astype(int) - piece.area.x, y.astype(int) - piece.area.y
    inside = (x >= 0) & (x < piece.area.width) & (y >= 0) & (y < piece.area.height)
    return _Piece(carrier.surface, area, inside & piece.mask[y * inside, x * inside] & _covered_by(carrier, area, 1))


def _lost_in(frame: Frame, carrier: Call, piece: _Piece) -> tuple[str, str, Call]:
    assert carrier.link is not None
    area = carrier.link.image_of(piece.area)
    if fault := carrier.fault():
        verdict, detail = fault
    elif area & carrier.reach and carrier.texture is None:
        verdict, detail = "zero size", "leaves less than a pixel of it"
    elif area & carrier.reach and carrier.texture is not None:
        is_keyed = "colour key" in frame.textures[carrier.texture]["format"]
        verdict, detail = "colour-keyed away" if is_keyed else "transparent", "leaves those pixels out"
    elif area & carrier.clip:
        verdict, detail = "clipped", "takes another part of it"
    else:
        verdict, detail = _why_it_missed(frame, carrier, area)
    return verdict, f"draws on {frame.name_of(piece.surface)}, which goes on by {carrier}. That {detail}", carrier


def _is_stale(frame: Frame, painter: Painter, piece: _Piece, presented: Pixels) -> bool:
    screen = frame.surfaces[frame.screen].area
    if (
        frame.updated is None
        or any(piece.area & each for each in frame.updated)
        or presented.shape[1::-1] != screen[2:]
    ):
        return False
    drawn = painter.part_after(frame.screen, piece.area, frame.calls[: frame.shown])[..., :3]
    return bool((abs(drawn.astype(int) - presented[piece.area.within(screen)])[piece.mask] > 4).any())

"""Why an object cannot be seen: follows the pixels of its calls through all that the frame drew after them."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..probe.area import Area
from .evidence import Evidence
from .model import DrawCall, FrameCapture, Mask
from .painter import Painter

_MAX_JUDGED = 20  # of one object's calls
_MAX_CHECKED = 1000  # for a fault of their own
_MAX_NOTES = 3
_MAX_PIECES = 64
_MARGIN = 4  # pixels round an object
_BACKDROP = 4  # times an object's area
# Of an object's several calls, the one whose verdict comes first here decides.
_FURTHEST = ("visible", "not known", "covered", "never shown", "clipped", "off screen")
# These faults in one of an object's calls leave it visible. An empty bar or caption is no mistake, for one.
_HARMLESS = ("zero size", "not known", "off screen", "clipped", "covered")
_ADJECTIVES = {"blank image": "blank", "zero size": "of zero size", "not known": "in doubt"}


class Verdict(NamedTuple):
    """Says whether a call or an object can be seen, and why."""

    verdict: str
    detail: str
    call: int | None = None  # the object's own; for `covered`, the one that covers it

    def with_note(self, note: str) -> "Verdict":
        return self._replace(detail=f"{self.detail} {note}")


class _Piece(NamedTuple):
    """Those of a call's pixels that are still to be seen on one surface."""

    surface: int
    area: Area
    mask: Mask


def why_hidden(frame: FrameCapture, painter: Painter, evidence: Evidence) -> dict[str, Any]:
    """Return the result of `whyHidden` for the object that FRAME was captured for."""
    attribution = frame.attribution
    assert attribution is not None
    calls = _calls_at(frame, attribution["calls"])
    is_late = bool(calls) and _presents_first(frame)
    if is_late:  # That picture has not been presented yet, so there is nothing to check it against.
        frame = replace(frame, shown=len(frame.calls), presents=[(len(frame.calls), None)])
        evidence = Evidence(frame, painter, None)
    best = _verdict_of_all(frame, painter, evidence, calls) if calls else _undrawn(frame, evidence)
    if is_late and best.verdict == "visible":
        best = best.with_note("It comes after the present, so the next frame's picture has it.")
    if frame.dots is not None:
        best = best.with_note(f"Only {frame.dots['listed']:,} of the single pixels were followed.")
    if sign := attribution["only_by"]:
        best = best.with_note(f"Only its {sign} ties it to that call.")
    return {**best._asdict(), "calls": [call.number for call in calls[:1000]]}


def _calls_at(frame: FrameCapture, indexes: list[int]) -> list[DrawCall]:
    return [frame.parts[index][0] if index in frame.parts else frame.calls[index] for index in indexes]


def _verdict_of_all(frame: FrameCapture, painter: Painter, evidence: Evidence, calls: list[DrawCall]) -> Verdict:
    """Return the best verdict of an object's CALLS. If it is visible, notes say which calls are not."""
    assert frame.attribution is not None
    landing = [call for call in calls if _lands(frame, call)]
    verdicts: list[Verdict] = []
    for call in [*dict.fromkeys((*landing[::-1], *calls[::-1]))][:_MAX_JUDGED]:
        verdicts.append(_judge(frame, painter, evidence, call))
        if verdicts[-1].verdict == "visible" and len(calls) > _MAX_JUDGED:
            break
    best = min(verdicts, key=lambda judged: (*_FURTHEST, judged.verdict).index(judged.verdict))
    if best.verdict != "visible":
        if len(landing) > _MAX_JUDGED:
            return _not_known(f"only {_MAX_JUDGED} of its {len(calls):,} calls were followed").with_note(best.detail)
        return best
    every = [*calls, *_calls_at(frame, frame.attribution["lesser"])]
    faulty = [_verdict_on(call, *fault) for call in every[:_MAX_CHECKED] if (fault := call.fault())]
    faulty = [judged for judged in faulty if judged.verdict not in _HARMLESS]
    others = [judged for judged in verdicts if judged.verdict != "visible" and judged not in faulty]
    for judged in [*faulty, *others][:_MAX_NOTES]:
        adjective = _ADJECTIVES.get(judged.verdict, judged.verdict)
        best = best.with_note(f"One of its {len(every):,} calls is {adjective}: {judged.detail}")
    return best._replace(verdict="partly visible", call=faulty[0].call) if faulty else best


def _verdict_on(call: DrawCall, verdict: str, detail: str, by: DrawCall | None = None) -> Verdict:
    subject = str(call)
    return Verdict(verdict, f"{subject[0].upper()}{subject[1:]} {detail}.", (by or call).number)


def _not_known(reason: str, call: DrawCall | None = None) -> Verdict:
    return Verdict("not known", f"It is not known, because {reason}.", None if call is None else call.number)


def _presents_first(frame: FrameCapture) -> bool:
    """Return whether the loop presents and then draws, which shows each frame's calls in the next."""
    has_drawn = any(call.surface == frame.screen for call in frame.calls[: frame.shown])
    is_whole = any(area is None for _, area in frame.presents)
    return is_whole and not has_drawn and frame.shown < len(frame.calls)


def _lands(frame: FrameCapture, call: DrawCall) -> bool:
    there = frame.on_screen(call.surface, call.reach, call.number) if call.reach else None
    return there is not None and bool(there & frame.surfaces[frame.screen].area)


def _undrawn(frame: FrameCapture, evidence: Evidence) -> Verdict:
    """Judge an object that has no calls. It is "never drawn" only if nothing else could have put it there."""
    attribution = frame.attribution
    assert attribution is not None
    if "absence" in attribution:
        return Verdict(*attribution["absence"])
    area = None if attribution["place"] is None else Area(*map(math.floor, attribution["place"]))
    over = [] if area is None else frame.touching(area.x + area.width // 2, area.y + area.height // 2)[-1:]
    is_in_backdrop = bool(over) and _is_backdrop(over[0], area)
    if attribution["lingers"] and not over:
        return Verdict("visible", "An earlier frame drew it, and this one left that part of the screen alone.")
    if attribution["lingers"] and is_in_backdrop:
        detail = f"No call was made for it, but its image is at its place in the larger one of {over[0]}."
        return Verdict("visible", detail, over[0].number)
    if suspects := _calls_at(frame, attribution["suspects"]):
        others = f", or one of {len(suspects) - 1:,} others," if len(suspects) > 1 else ""
        return _not_known(f"{suspects[-1]}{others} may be its own, though nothing shows that it is", suspects[-1])
    writers = [access.what for access in frame.accesses if access.may_write and access.surface != frame.screen]
    if culprit := frame.hidden_by or evidence.unseen_drawing() or "".join(writers[:1]):
        return _not_known(f"no call was made for it, but it may have been drawn by {culprit}")
    if area is not None and not attribution["has_image"] and _may_be_left_over(frame, evidence, area):
        return _not_known("no call was made for it in this frame, but what an earlier one drew shows at its place")
    if area is None:
        return Verdict("never drawn", "It has no place that can be read, and no call in this frame was made for it.")
    return Verdict(
        "never drawn",
        "No call in this frame was made for it, going by its image, its place and the caller's variables.",
    )


def _is_backdrop(call: DrawCall, area: Area | None) -> bool:
    pixels = max(1, area.width * area.height) if area is not None else 1
    return call.texture is not None and call.rect[2] * call.rect[3] >= _BACKDROP * pixels


def _may_be_left_over(frame: FrameCapture, evidence: Evidence, area: Area) -> bool:
    """Whether something stands out at its place that no call of this frame has drawn, but as part of a background."""
    x, y, width, height = area
    around = Area(x - _MARGIN, y - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN) & evidence.screen
    if evidence.presented is None or not around:
        return False
    is_old = np.ones((around.height, around.width), bool)
    for call in frame.calls[: frame.shown]:
        is_background = call.link is not None or _is_backdrop(call, around)
        if call.surface == frame.screen and not is_background and call.reach & around:
            is_old &= ~_covered_by(call, around, 1)
    is_old |= ~evidence.is_updated[around.within(evidence.screen)]
    colors = evidence.presented[around.within(evidence.screen)][is_old]
    return bool(len(colors) and (colors != colors[0]).any())


def _judge(frame: FrameCapture, painter: Painter, evidence: Evidence, call: DrawCall) -> Verdict:
    """Return the verdict on one call."""
    verdict_on = partial(_verdict_on, call)
    if fault := call.fault():
        return verdict_on(*fault)
    mask = _covered_by(call, call.reach, 1)
    if not mask.any():
        return verdict_on(*_why_it_missed(frame, call, Area(*map(math.floor, call.rect))))
    pieces, ending = _follow(frame, call, _Piece(call.surface, call.reach, mask.copy()), call.number)
    shown = [piece for piece in pieces if piece.surface == frame.screen and call.number <= frame.shown]
    if doubt := _doubt_about(frame, evidence, call, pieces, is_shown=bool(shown)):
        return _not_known(doubt, call)
    if call.number > frame.shown:
        when = "after the frame's last present" if frame.shown else "in a frame that presents nothing after it"
        return verdict_on("never shown", f"comes {when}, so it is not on this picture")
    if not shown:
        if ending is None:
            return verdict_on(
                "never shown", f"draws on {frame.name_of(call.surface)} that does not then reach the screen"
            )
        verdict, detail, by = ending
        return verdict_on(verdict, detail, by if verdict == "covered" else call)
    if all(_is_stale(evidence, piece) for piece in shown):
        return verdict_on("never shown", "draws outside the rectangles that `display.update` was given")
    if all(evidence.differs[piece.area.within(evidence.screen)][piece.mask].all() for piece in shown):
        return _not_known(f"the pixels of {call} were then changed by {evidence.suspect()}", call)
    earlier = frame.calls[: call.number - 1]
    before, after = (painter.part_after(call.surface, call.reach, made)[mask] for made in (earlier, [*earlier, call]))
    is_alike = bool((before == after).all())
    if is_alike and call.texture is not None and not after[:, :3].any() and _is_amid_black(frame, painter, shown[-1]):
        return verdict_on("blank image", "draws an image that is all black, on black")
    is_alike &= frame.surfaces[call.surface].is_known
    pixels = sum(int(piece.mask.sum()) for piece in shown)
    remark = ", but in the colours that were there already" if is_alike else ""
    return verdict_on("visible", f"shows in {pixels:,} pixels{remark}")


def _is_amid_black(frame: FrameCapture, painter: Painter, piece: _Piece) -> bool:
    """Return whether PIECE is surrounded by black. The black under it may be its own, from the last frame."""
    x, y, width, height = piece.area
    area = Area(x - 1, y - 1, width + 2, height + 2) & frame.surfaces[frame.screen].area
    is_round = np.ones((area.height, area.width), bool)
    is_round[piece.area.within(area)] = False
    is_lit = painter.part_after(frame.screen, area, frame.calls[: frame.shown])[is_round][:, :3].any(axis=1)
    return bool(2 * is_lit.sum() <= is_lit.size)


def _why_it_missed(frame: FrameCapture, call: DrawCall, area: Area) -> tuple[str, str]:
    """Return a verdict and its detail for a call that should have drawn in AREA, but changed no pixel."""
    whole = frame.surfaces[call.surface].area
    screen = frame.surfaces[frame.screen].area
    where = "draws at ({}, {}, {}, {})".format(*area)
    is_thin = not area
    area = Area(area.x, area.y, max(1, area.width), max(1, area.height))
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


def _covered_by(call: DrawCall, area: Area, least: int) -> Mask:
    mask = np.zeros((area.height, area.width), bool)
    for part, ink in call.stamps(area):
        mask[part.within(area)] |= (ink.cover >= least) & (least == 1 or ink.hides)
    return mask


def _follow(
    frame: FrameCapture, call: DrawCall, first: _Piece, after: int
) -> tuple[list[_Piece], tuple[str, str, DrawCall] | None]:
    """Return what the calls after number AFTER leave of the piece FIRST, and the last thing that removed any."""
    pieces = [first]
    ending = None
    has_arrived = first.surface == frame.screen
    for later in (*frame.parts.get(call.number - 1, ())[1:], *frame.calls[after : frame.shown]):
        carried = []
        if later.link is not None and len(pieces) < _MAX_PIECES:
            for piece in pieces:
                if piece.surface != later.link.surface:
                    continue
                moved = _carried(later, piece)
                if moved.mask.any():
                    carried.append(moved)
                elif not has_arrived and frame.on_screen(later.surface, piece.area, later.number) is not None:
                    ending = _lost_in(frame, later, piece)
        for piece in [other for other in pieces if other.surface == later.surface and later.reach & other.area]:
            piece.mask[_covered_by(later, piece.area, 255)] = False
            if not piece.mask.any():
                pieces = [other for other in pieces if other is not piece]
                is_in_transit = not has_arrived and frame.on_screen(piece.surface, piece.area, call.number) is not None
                if piece.surface == frame.screen or (is_in_transit and ending is None):
                    by = "its own later sprites" if later.number == call.number else later
                    ending = "covered", f"is covered by {by}", later
        pieces += carried
        has_arrived |= any(piece.surface == frame.screen for piece in carried)
        if not pieces:
            break
    return pieces, ending


def _carried(carrier: DrawCall, piece: _Piece) -> _Piece:
    """Return PIECE as CARRIER copies it to another surface."""
    assert carrier.link is not None
    area = carrier.link.image_of(piece.area) & carrier.reach
    x, y = carrier.link.source_of(np.arange(area.width)[None] + area.x, np.arange(area.height)[:, None] + area.y)
    x, y = x.astype(int) - piece.area.x, y.astype(int) - piece.area.y
    inside = (x >= 0) & (x < piece.area.width) & (y >= 0) & (y < piece.area.height)
    return _Piece(carrier.surface, area, inside & piece.mask[y * inside, x * inside] & _covered_by(carrier, area, 1))


def _lost_in(frame: FrameCapture, carrier: DrawCall, piece: _Piece) -> tuple[str, str, DrawCall]:
    """Return why CARRIER copies none of PIECE."""
    assert carrier.link is not None
    area = carrier.link.image_of(piece.area)
    if fault := carrier.fault():
        verdict, detail = fault
    elif area & carrier.reach and carrier.texture is None:
        verdict = "zero size"
        detail = "leaves less than a pixel of it"
    elif area & carrier.reach and carrier.texture is not None:
        is_keyed = "colour key" in frame.textures[carrier.texture]["format"]
        verdict = "colour-keyed away" if is_keyed else "transparent"
        detail = "leaves those pixels out"
    elif area & carrier.clip:
        verdict = "clipped"
        detail = "takes another part of it"
    else:
        verdict, detail = _why_it_missed(frame, carrier, area)
    return verdict, f"draws on {frame.name_of(piece.surface)}, which goes on by {carrier}. That {detail}", carrier


def _is_stale(evidence: Evidence, piece: _Piece) -> bool:
    """Whether none of it was presented, and the picture does not have the same from an earlier frame."""
    part = piece.area.within(evidence.screen)
    return not evidence.is_updated[part][piece.mask].any() and bool(evidence.differs[part][piece.mask].any())


def _is_presented_early(frame: FrameCapture, call: DrawCall, area: Area) -> bool:
    """Whether that part of the screen was last presented after CALL, but before the frame's other calls."""
    counts = [count for count, part in frame.presents if area and (part is None or part & area)]
    return bool(counts) and call.number <= counts[-1] < frame.shown


def _doubt_about_blending(frame: FrameCapture, call: DrawCall, pieces: list[_Piece]) -> str:
    """Return why CALL may be covered after all, if later calls of unknown opacity have changed all its PIECES."""
    later = [*frame.parts.get(call.number - 1, ())[1:], *frame.calls[call.number : frame.shown]]
    blended = [other for other in later if other.may_hide and other.link is None and other.surface == frame.screen]
    over = [other for other in blended if any(other.reach & piece.area for piece in pieces)]
    for piece in pieces:
        mask = piece.mask.copy()
        for other in over:
            mask &= ~_covered_by(other, piece.area, 1)
        if mask.any():
            return ""
    return f"{over[-1]} is blended over all of {call}, and may or may not let it show through" if over else ""


def _doubt_about(frame: FrameCapture, evidence: Evidence, call: DrawCall, pieces: list[_Piece], is_shown: bool) -> str:
    """Return why following the calls may not show what became of CALL, of which PIECES are left, or ""."""
    if frame.hidden_by and call.surface != frame.screen:
        return f"the picture is made by {frame.hidden_by}, which a capture does not see"
    surfaces = {call.surface, *(piece.surface for piece in pieces)} - {frame.screen}
    for access in frame.accesses:
        if access.surface in surfaces and access.after >= call.number and (access.may_write or not is_shown):
            return f"{call} draws on a surface that then goes through {access.what}, which a capture cannot follow"
    if is_shown:
        return _doubt_about_blending(frame, call, [piece for piece in pieces if piece.surface == frame.screen])
    there = frame.on_screen(call.surface, call.reach, call.number)
    later_there = [later for later in frame.calls[call.number : frame.shown] if later.surface == call.surface]
    if culprit := evidence.unseen_drawing(there):
        return f"the calls do not show {call}, but the picture was also changed by {culprit}"
    if any(later.kind == "scroll" and later.link is not None and later.reach == later.clip for later in later_there):
        return f"{call} is then scrolled, and what `scroll` wraps round is not followed"
    if there is not None and _is_presented_early(frame, call, there & evidence.screen):
        return f"{call} was presented by a `display.update` of its own, before the frame drew over it"
    if not frame.shown:
        return ""
    for piece in pieces:
        # Follow it into the next frame, taking that to be like this one.
        carried_over, _ = _follow(frame, call, piece._replace(mask=piece.mask.copy()), 0)
        is_read_first = piece.surface != frame.screen and frame.surfaces[piece.surface].is_read_first
        if is_read_first or any(other.surface == frame.screen for other in carried_over):
            return f"{call} is too late for this picture, but it is not wiped, so the frame before may have shown it"
    return ""

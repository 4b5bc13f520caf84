"""Records a frame's OpenGL draws. It patches the game's libraries meanwhile, so it is only for a background replay."""

from __future__ import annotations

import math
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from ...area import Area
from ...draw_report import Attribution, AttributionFailure, CallRecord, DrawReport
from ...frame_request import DrawRequest
from ...objects.camera import Screen
from ...objects.draw_attribution import DrawEvidence, attribute_draws, call_context, no_context
from ...objects.draw_owners import OwnerFinder
from ...objects.draw_stacks import DrawStacks
from ...objects.paths import PathError, parse_path, resolve
from ...objects.references import CapturePatches
from ...objects.scope import Scope
from ...profiling.stacks import function_key
from ..error_flags import ERROR_NAMES, restore_errors, take_errors
from ..window import GLWindow
from . import targets
from .batches import Batch, Elements, Sprite, SpriteLibrary
from .entry_points import Draw, EntryPoint, entry_points
from .recorder import Measurement, Recorder, is_tested, viewport_transform
from .targets import Coverage, Target

_CLOSERS = {"glBegin": "glEnd", "glNewList": "glEndList"}
_MAX_BYTES = 400_000_000
_MAX_SPRITES_MEASURED, _MAX_MEASURED_IN_BATCH = 2000, 400  # for a pick. The others are taken to fill their bounds.
_MAX_UNSEEN_SPRITES = 300  # of one batch, for a pick
_MAX_OWNER_SEARCHES = 3  # A loading screen may present hundreds of times in one frame.
_ANY_IMAGE = (object(),)  # A draw may be of an object's image, by way of a texture.
_NO_SURFACE = -1
_UNCHANGED = (
    "changes no pixel. It may be outside the view, behind something, facing away or transparent, or have the colours "
    "that were there already"
)


class _Call(NamedTuple):
    """A draw that is under way."""

    draw: Draw
    record: CallRecord
    evidence: DrawEvidence
    target: Target
    area: Area  # that is compared
    before: bytes | None
    errors: list[int]  # the game's, which were waiting to be read


class DrawCapture:
    """Records every OpenGL draw of one frame, with the pixels that it changed.

    For a pick, each sprite of a batch is recorded as a draw. For a verdict, only the one in question is measured.
    """

    def __init__(
        self, request: DrawRequest, scope: Scope, window: GLWindow, screen: Screen, library: SpriteLibrary | None = None
    ) -> None:
        self._request = request
        self._scope = scope
        self._window = window
        self._screen = screen
        self._library = library
        self._stacks = DrawStacks(scope)
        self._recorder = Recorder(lambda: window.size)
        self._calls: list[CallRecord] = []
        self._evidence: list[DrawEvidence] = []
        self._batches: dict[int, Batch] = {}  # by the index of the call
        self._parts: dict[int, tuple[Sprite, list[CallRecord]]] = {}  # likewise: the object's own, and those after it
        self._sprites_measured = 0
        self._owner_finder: OwnerFinder | None = None
        self._presents = 0
        self._shown = 0  # how many calls came before the last present
        self._open: _Call | None = None  # such as a `glBegin` that has not been ended
        self._refusal = ""
        self._thread = threading.get_ident()
        self._is_busy = False  # While this is set, a call is part of another.
        self._reals: dict[int, Any] = {}
        self._patches = CapturePatches()
        self._install(scope)

    def presented(self, scope: Scope) -> None:
        """Find the calls' objects, while those are still as they were drawn."""
        self._presents += 1
        self._owner_finder = None
        if self._request["owners"] is not None and self._presents <= _MAX_OWNER_SEARCHES:
            self._owner_finder = self._find_owners(scope)

    def finish(self, scope: Scope) -> DrawReport:
        """Stop recording, and return the capture."""
        self._patches.undo()
        recorder = self._recorder
        if self._refusal:
            return {"kind": "refused", "reason": self._refusal}
        screen = recorder.surface_of(recorder.targets.target(0), may_read=self._window.is_open and not self._open)
        attribution = self._attribute(scope) if self._request["path"] else None
        owners = None
        if (paths := self._request["owners"]) is not None:
            with suppress(Exception):  # Such as a dict that one of the game's threads is changing.
                owners = (self._owner_finder or self._find_owners(scope)).report(paths, scope)
        return {
            "kind": "surfaces",
            "calls": self._calls,
            "stacks": self._stacks.stacks,
            "surfaces": recorder.surfaces,
            "textures": [],
            "images": recorder.images,
            "blobs": recorder.blobs(),
            "screen": screen,
            "shown": self._shown,
            "presents": [(self._shown, None)] if self._shown or self._presents else [],
            "accesses": list(recorder.accesses.values()),
            "hidden_by": "",
            "work": [],
            "attribution": attribution,
            "owners": owners,
            "dots": None,
            "parts": [(index, records) for index, (_, records) in self._parts.items()],
        }

    # The hooks

    def _install(self, scope: Scope) -> None:
        for point in entry_points():
            real = getattr(point.owner, point.name)
            self._reals[id(real)] = real
            if isinstance(point.owner, ModuleType):
                self._patches.function(point.owner, point.name, self._wrapper(point, point.name, id(real)))
            else:
                kind = f"{point.owner.__name__}.{point.name}"
                self._patches.method(point.owner, point.name, self._wrapper(point, kind, id(real)))
        if self._library is not None:
            self._library.install(self._patches)
        self._patches.reach_references(scope, self._reals)
        self._patches.attribute(self._window, "on_present", self._note_present)

    def _wrapper(self, point: EntryPoint, kind: str, key: int) -> Callable[..., Any]:
        def wrapper(*given: Any, **named: Any) -> Any:
            run = partial(self._reals[key], *given, **named)
            if threading.get_ident() != self._thread or self._is_busy or self._refusal:
                return run()
            if self._open is not None and kind != _CLOSERS[self._open.record["kind"]]:
                return run()
            if self._library is not None and not self._library.is_in_shown_window():
                return run()
            self._is_busy = True
            try:
                if self._open is not None:
                    return self._close(run)
                return self._draw(point, kind, sys._getframe(1), run)
            finally:
                self._is_busy = False

        wrapper.__name__ = point.name
        return wrapper

    def _note_present(self) -> None:
        self._shown = len(self._calls)

    def _draw(self, point: EntryPoint, kind: str, caller: FrameType, run: partial[Any]) -> Any:
        """Make and record one call. Whatever becomes of the capture, it returns or raises as usual."""
        errors = take_errors()
        call = batch = elements = None
        with suppress(Exception):  # Its arguments are wrong, as the library is about to say.
            draw = point.describe(*run.args, **run.keywords)
            if draw is not None and draw.action != "closes" and targets.is_rasterising():
                call = self._begin(draw, kind, caller, errors)
                if self._library is not None and draw.action == "draws":
                    elements = Elements.of_call(kind, run.args)
                    viewport = viewport_transform(targets.viewport(), call.target.area)
                    batch = self._library.batch_of(caller, elements, viewport)
        take_errors()
        if call is None:
            restore_errors(errors)
            return run()
        if call.draw.action == "opens":
            result = run()
            self._open = call
            return result
        if batch is not None and batch.sprites and self._request["owners"] is not None:
            self._guarded(call, partial(self._record_each_sprite, call, batch, elements, run))
            return None
        if batch is not None:
            self._batches[len(self._calls)] = batch
            call.record["notes"].update({"count": len(batch.sprites)} if batch.sprites else {})
            if sprite := self._sprite_asked_about(batch):
                self._guarded(call, partial(self._record_with_parts, call, sprite, elements, run))
                return None
        try:
            return run()
        finally:
            self._guarded(call, partial(self._record, call, run))

    def _close(self, run: Callable[[], Any]) -> Any:
        call, self._open = self._open, None
        assert call is not None
        try:
            return run()
        finally:
            self._guarded(call, partial(self._record, call, run))

    def _guarded(self, call: _Call, work: Callable[[], object]) -> None:
        """Do WORK, which measures CALL, and leave the error flags as the game would find them."""
        if errors := take_errors():
            call.record["notes"]["error"] = ", ".join(ERROR_NAMES.get(error, hex(error)) for error in errors)
        work()
        if len(self._calls) > self._request["max_calls"]:
            self._refusal = f"it has more than {self._request['max_calls']:,} draw calls"
        elif self._recorder.stored_bytes > _MAX_BYTES:
            self._refusal = f"its draws use more than {_MAX_BYTES // 10**6} MB of pixels"
        take_errors()
        restore_errors([*call.errors, *errors])

    # Measuring

    def _begin(self, draw: Draw, kind: str, caller: FrameType, errors: list[int]) -> _Call:
        recorder = self._recorder
        target = recorder.targets.target(draw.framebuffer)
        area = targets.scissor_in(target) if kind.startswith("gl") else target.area  # A library may set its own.
        site = self._stacks.site_frame(caller)
        record: CallRecord = {
            "kind": kind,
            "stack": self._stacks.note(caller),
            "surface": recorder.surface_of(target),
            "rect": [0, 0, 0, 0],
            "clip": area.from_top(target.area.height),
            "notes": {"pixels": None},
        }
        if via := _library_function(caller, site):
            record["notes"]["via"] = via
        is_attributed = self._request["path"] or self._request["owners"] is not None
        context = call_context(site) if is_attributed and draw.action != "clears" else no_context()
        evidence = DrawEvidence(context, record["rect"], () if draw.action == "clears" else _ANY_IMAGE)
        return _Call(draw, record, evidence, target, area, recorder.read_before(target, area), errors)

    def _record(self, call: _Call, repeat: Callable[[], object]) -> None:
        """Measure CALL, which has been made, and add it to the list. REPEAT makes it again."""
        record = call.record
        if call.before is None:
            self._note_unmeasured(call)
        else:
            measured = Measurement(
                call.target, call.area, call.before, self._recorder.targets.read(call.target, call.area)
            )
            if not (call.draw.action == "clears" and self._recorder.describe_clear(record, measured)):
                self._describe(call, measured, repeat)
        if "image" not in record and "solid" not in record:
            if record["kind"] == "glNewList":  # It has only been compiled.
                return
            record.setdefault("fault", ("not known", _UNCHANGED))
        self._calls.append(record)
        x, y, width, height = record["rect"]
        from_bottom = x, call.target.area.height - y - height, width, height
        self._evidence.append(call.evidence._replace(rect=record["rect"], rect_from_bottom=from_bottom))

    def _note_unmeasured(self, call: _Call) -> None:
        why = call.target.why_unreadable and f"its framebuffer {call.target.why_unreadable}"
        call.record["fault"] = "not known", f"was not measured, as {why or 'the frame has too many draws'}"
        if not why and self._request["owners"] is not None:  # The click may be on this draw.
            self._refusal = "it has too many draws to measure them all"
        elif not why:
            what = "the draws that were too many to measure"
            self._recorder.note_access(what, call.record["surface"], len(self._calls) + 1, may_write=True)

    def _describe(self, call: _Call, measured: Measurement, repeat: Callable[[], object]) -> None:
        recorder = self._recorder
        draw, record, _, target, area, *_ = call
        sources = [] if draw.action == "clears" else recorder.sources_of(target, draw.source)
        coverage = self._coverage(call, repeat) if sources or self._request["path"] else None
        is_blended = draw.action not in ("copies", "clears") and targets.is_enabled(targets.BLEND)
        if sources:
            footprint = measured.bounds() if coverage is None else coverage.bounds(area)
            areas = [Area(*draw.area)] if draw.area else [targets.viewport(), footprint, target.area]
            placing = recorder.link(record, target, sources, areas)
            if placing is not None and coverage is None and not is_blended:  # It may only repeat the last picture.
                coverage = Coverage.filling(area, placing.area)
            site = self._stacks.stacks[record["stack"]][-1]
            what = f"{record['kind']} at {os.path.basename(site['file'])}:{site['line']}"
            for source in set(sources) - {record.get("source")}:
                recorder.note_access(what, source, len(self._calls) + 1, may_write=False)
        recorder.describe_change(record, measured, coverage)
        if coverage is None and is_blended:
            record["may_hide"] = True
        if targets.is_enabled(targets.DEPTH_TEST):
            record["has_depth"] = True

    def _coverage(self, call: _Call, repeat: Callable[[], object]) -> Coverage | None:
        if call.draw.action != "draws" or "error" in call.record["notes"] or not targets.may_repeat_draws():
            return None
        return self._recorder.targets.coverage(call.target, call.area, repeat)

    # Sprites

    def _record_each_sprite(self, call: _Call, batch: Batch, elements: Elements | None, run: Any) -> None:
        """Make a draw in pieces, and record each sprite as a call of its own."""
        areas = [call.area & _area_of(sprite, call.target) for sprite in batch.sprites]
        seen = [index for index, area in enumerate(areas) if area]
        unseen = [index for index, area in enumerate(areas) if not area][:_MAX_UNSEEN_SPRITES]
        is_measured = call.before is not None and self._sprites_measured < _MAX_SPRITES_MEASURED
        topmost = set(seen[-_MAX_MEASURED_IN_BATCH:] if is_measured else ())
        self._sprites_measured += len(topmost)
        may_repeat = targets.may_repeat_draws()
        drawn_to: float = 0
        for index in sorted((*seen, *unseen)):
            sprite, area = batch.sprites[index], areas[index]
            record = _part_of(call.record, sprite)
            rect = record["rect"]
            if index in topmost:
                draw, end = run, math.inf
                if elements is not None and sprite.span is not None:
                    elements.draw(drawn_to, sprite.span[0])
                    end = sum(sprite.span)
                    draw = partial(elements.draw, sprite.span[0], end)
                drawn_to = end
                measured = self._measure(call.target, area, draw)
                # A sprite may lie on one of the same colour.
                coverage = self._recorder.targets.coverage(call.target, area, draw) if may_repeat else None
                self._recorder.describe_change(record, measured, coverage, is_sprite=True)
                record["rect"] = rect if sprite.box else record["rect"]
            else:
                record.update({"solid": area.from_top(call.target.area.height), "color": [0, 0, 0, 255]})
            self._calls.append(record)
            self._evidence.append(DrawEvidence(no_context(), record["rect"], sprite=sprite.reference, rule=batch.rule))
        if not drawn_to:
            run()
        elif elements is not None:
            elements.draw(drawn_to, math.inf)

    def _sprite_asked_about(self, batch: Batch) -> Sprite | None:
        """Return the sprite of BATCH that the request's path leads to at present."""
        if not self._request["path"] or self._library is None:
            return None
        with self._scope.refreshed() as scope, suppress(PathError):
            wanted = set(map(id, self._library.sprites_in(resolve(parse_path(self._request["path"]), scope))))
            own = [sprite for sprite in reversed(batch.sprites) if id(sprite.reference()) in wanted]
            return min(own, key=lambda sprite: sprite.fault() is not None, default=None)
        return None

    def _record_with_parts(self, call: _Call, sprite: Sprite, elements: Elements | None, run: Any) -> None:
        """Make a draw in three pieces, and measure SPRITE and the rest after it as well as the whole."""
        pieces = [run]
        if elements is not None and sprite.span is not None:
            first, end = sprite.span[0], sum(sprite.span)
            elements.draw(0, first)
            pieces = [partial(elements.draw, first, end), partial(elements.draw, end, math.inf)]
        records: list[CallRecord] = []
        for draw in pieces:
            record = _part_of(call.record, sprite)
            if call.before is None:
                draw()
                continue
            measured = self._measure(call.target, call.area, draw)
            coverage = self._coverage(call, draw)
            self._recorder.describe_change(record, measured, coverage, is_sprite=not records)
            if "image" not in record:
                record["fault"] = sprite.fault() or _why_unseen(sprite, call, coverage)
            elif coverage is None and targets.is_enabled(targets.BLEND):
                record["may_hide"] = True
            records.append(record)
        self._parts[len(self._calls)] = sprite, records or [call.record]
        self._record(call, run)

    def _measure(self, target: Target, area: Area, draw: Callable[[], object]) -> Measurement:
        before = self._recorder.targets.read(target, area)
        draw()
        return Measurement(target, area, before, self._recorder.targets.read(target, area))

    # Objects

    def _find_owners(self, scope: Scope) -> OwnerFinder:
        sizes = (self._recorder.surfaces[call["surface"]]["size"] for call in self._calls)
        return OwnerFinder(self._evidence, set(), [width * height for width, height in sizes], scope)

    def _attribute(self, scope: Scope) -> Attribution | AttributionFailure:
        """Say which calls drew the object that was asked about. For a sprite, that is known and not inferred."""
        attribution = attribute_draws(self._request, scope, self._screen, lambda _: self._evidence)
        if "error" in attribution:
            return attribution
        value = resolve(parse_path(self._request["path"]), scope)
        sprites = self._library.sprites_in(value) if self._library is not None else []
        wanted = set(map(id, sprites))
        self._parts = {index: part for index, part in self._parts.items() if id(part[0].reference()) in wanted}
        whole = [index for index, batch in self._batches.items() if not wanted.isdisjoint(map(id, batch.holders))]
        calls = sorted({*whole, *self._parts})
        for index in whole:
            self._parts.pop(index, None)
        if self._library is not None and (calls or id(value) in wanted or (sprites and not attribution["calls"])):
            attribution.update({"calls": calls, "lesser": [], "suspects": [], "only_by": ""})
            if any(id(sprite.reference()) in wanted for batch in self._batches.values() for sprite in batch.sprites):
                attribution["absence"] = "not known", "It is not known, because its path changed after it was drawn."
            else:
                attribution["absence"] = self._library.why_not_drawn(sprites[0])
        elif not any(type(other) is type(value) for each in self._evidence for other in each.held.subjects):
            what = "a draw of many things at once, or of a texture that has it"
            self._recorder.note_access(what, _NO_SURFACE, len(self._calls), may_write=True)
        return attribution


def _library_function(frame: FrameType | None, site: FrameType) -> str:
    """Return the name of the function that the game called at SITE, on the way to FRAME, or "" if FRAME is SITE."""
    name = ""
    while frame is not None and frame is not site:
        if frame.f_code.co_name != "wrapper":  # of a decorator
            name = function_key(frame.f_code)[0]
        frame = frame.f_back
    return name


def _part_of(whole: CallRecord, sprite: Sprite) -> CallRecord:
    """Return a record for one SPRITE of a draw."""
    left, top, width, height = sprite.box or (0, 0, 0, 0)
    return {
        "kind": whole["kind"],
        "stack": whole["stack"],
        "surface": whole["surface"],
        "rect": [round(left), round(top), round(width), round(height)],
        "clip": whole["clip"],
        "notes": dict(whole["notes"]),
    }


def _area_of(sprite: Sprite, target: Target) -> Area:
    """Return all the pixels that SPRITE may touch."""
    if sprite.box is None:
        return target.area
    left, top, width, height = sprite.box
    bottom = target.area.height - top - height
    return Area(math.floor(left), math.floor(bottom), math.ceil(width) + 1, math.ceil(height) + 1)


def _why_unseen(sprite: Sprite, call: _Call, coverage: Coverage | None) -> tuple[str, str]:
    """Return the verdict on a SPRITE that has no fault of its own, and yet has changed no pixel."""
    if coverage is not None and coverage.bounds(call.area) and is_tested():
        return "covered", "draws it behind something earlier, so the depth or the stencil test rejects all of it"
    if coverage is None or sprite.box is None:
        return "not known", _UNCHANGED
    area = _area_of(sprite, call.target)
    where = "draws it at ({:.0f}, {:.0f}, {:.0f}, {:.0f})".format(*sprite.box)
    view = targets.viewport() & call.target.area
    if area & view and area & view != area & view & call.area:
        return "clipped", "{}, outside the scissor box ({}, {}, {}, {})".format(where, *call.record["clip"])
    if min(sprite.box[2:]) < 1:
        return "zero size", f"{where}, which is too small to cover a pixel"
    if area & view != area:
        return "off screen", f"{where}, and all that could be seen of it lies outside the camera's view"
    return "blank image", f"{where}, but every pixel of it is transparent"

"""Notes a frame's draw calls, with the pixels that each drew. It is only for a background replay."""

from __future__ import annotations

import base64
import inspect
import math
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

import pyxel

from ...draw_report import AccessRecord, CallRecord, DrawReport, ImageRecord, SurfaceRecord, UnlistedPixels
from ...frame_request import DrawRequest
from ...objects.draw_attribution import DrawEvidence, attribute_draws, call_context
from ...objects.draw_owners import OwnerFinder
from ...objects.draw_stacks import DrawStacks
from ...objects.references import CapturePatches
from ...objects.scope import Scope
from ...ownership import is_plumbing
from .canvases import Canvases
from .display import size_of
from .handles import SCREEN, address_of, memory_of
from .inks import Ink, Rect, bounds_of, draw_and_compare, draw_and_measure, overlap, source_of
from .palette import Palette, colored, current_palette, opacity
from .views import PyxelScreen

_DRAWS = "cls pset line rect rectb circ circb elli ellib tri trib fill blt bltm blt3d bltm3d text".split()  # noqa: SIM905
_MAX_DOTS = 10_000
_MAX_STORED_BYTES = 64 << 20


class _Target(NamedTuple):
    """An image that the frame has drawn on."""

    image: Any
    before: bytes
    is_read_first: bool


class DrawCapture:
    """Records every call of one frame that draws on the screen or on another image."""

    def __init__(self, request: DrawRequest, scope: Scope, canvases: Canvases) -> None:
        self._request = request
        self._canvases = canvases
        self._stacks = DrawStacks(scope)
        self._calls: list[CallRecord] = []
        self._evidence: list[DrawEvidence] = []
        self._targets = {address_of(SCREEN): _Target(SCREEN, bytes(memory_of(SCREEN)), False)}
        self._indexes = {address_of(SCREEN): 0}
        self._first_size = size_of(SCREEN)
        self._sources: dict[int, Any] = {}  # by address, in the order of the report's textures
        self._inks: dict[Ink, int] = {}
        self._stored_bytes = 0
        self._accesses: list[AccessRecord] = []
        self._dots: UnlistedPixels | None = None
        self._dot_count = 0
        self._shown = 0  # how many calls came before the present
        self._palette: Palette | None = None  # at the present
        self._owner_finder: OwnerFinder | None = None
        self._refusal = ""
        self._patches = CapturePatches()
        self._reals: dict[str, Any] = {}
        for name in _DRAWS:
            self._patches.function(pyxel, name, self._wrapper(name, getattr(pyxel, name), is_method=False))
        for name in (*_DRAWS, "set", "load"):
            self._patches.method(pyxel.Image, name, self._wrapper(name, getattr(pyxel.Image, name), is_method=True))
        self._patches.method(pyxel.Image, "data_ptr", self._data_ptr(pyxel.Image.data_ptr))
        self._patches.reach_references(scope, self._reals)

    def presented(self, scope: Scope) -> None:
        """Find the calls' objects, while those are still as they were drawn."""
        self._shown = len(self._calls)
        self._palette = current_palette()
        if self._request["owners"] is not None:
            self._owner_finder = self._find_owners(scope)

    def finish(self, scope: Scope) -> DrawReport:
        """Stop recording, and return the capture."""
        self._patches.undo()
        if size_of(SCREEN) != self._first_size:
            self._refusal = "it changes the size of the screen"
        if self._refusal:
            return {"kind": "refused", "reason": self._refusal}
        palette = self._palette or current_palette()
        blobs = [_blob(colored(target.before, palette)) for target in self._targets.values()]
        surfaces: list[SurfaceRecord] = [
            {"size": size_of(target.image), "base": index, "is_read_first": target.is_read_first}
            for index, target in enumerate(self._targets.values())
        ]
        images = [_image_record(ink, palette, blobs) for ink in self._inks]
        attribution = None
        if self._request["path"]:
            attribution = attribute_draws(self._request, scope, PyxelScreen(), lambda _: self._evidence)
        owners = None
        if (paths := self._request["owners"]) is not None:
            with suppress(RuntimeError):  # One of the game's threads has changed a dict.
                owners = (self._owner_finder or self._find_owners(scope)).report(paths, scope)
        if self._dots is not None:
            self._dots["count"] = self._dot_count
        return {
            "kind": "surfaces",
            "calls": self._calls,
            "stacks": self._stacks.stacks,
            "surfaces": surfaces,
            "textures": [{"size": size_of(each), "format": "8 bits", "ms": 0.0} for each in self._sources.values()],
            "images": images,
            "blobs": blobs,
            "screen": 0,
            "shown": self._shown,
            "presents": [] if self._palette is None else [(self._shown, None)],
            "accesses": self._accesses,
            "hidden_by": "",
            "work": [],
            "attribution": attribution,
            "owners": owners,
            "dots": self._dots,
        }

    def _find_owners(self, scope: Scope) -> OwnerFinder:
        copies = {index for index, call in enumerate(self._calls) if "source" in call}
        areas = [math.prod(size_of(target.image)) for target in self._targets.values()]
        return OwnerFinder(self._evidence, copies, [areas[call["surface"]] for call in self._calls], scope)

    def _wrapper(self, name: str, real: Any, is_method: bool) -> Callable[..., Any]:
        """Return a stand-in for the function or the method NAME."""
        kind = f"Image.{name}" if is_method else name
        parameters = list(inspect.signature(real).parameters)
        self._reals[kind] = real

        def wrapper(*given: Any, **named: Any) -> Any:
            def draw() -> Any:
                return self._reals[kind](*given, **named)

            image = given[0] if is_method and given else SCREEN
            if self._refusal or type(image) is not pyxel.Image:
                return draw()
            return self._record(kind, image, draw, dict(zip(parameters, given, strict=False)) | named, sys._getframe(1))

        return wrapper

    def _data_ptr(self, real: Any) -> Callable[[Any], Any]:
        self._reals["data_ptr"] = real

        def data_ptr(image: Any) -> Any:
            pointer = self._reals["data_ptr"](image)
            if not is_plumbing((caller := sys._getframe(1)).f_code.co_filename):
                file, line = self._stacks.site_of(caller)
                self._note_access(f"data_ptr at {os.path.basename(file)}:{line}", image, self._request["max_calls"])
            return pointer

        return data_ptr

    def _note_access(self, what: str, image: Any, after: int) -> None:
        surface = self._surface_of(image)
        self._accesses = [access for access in self._accesses if (access["what"], access["surface"]) != (what, surface)]
        self._accesses.append({"what": what, "surface": surface, "after": after, "may_write": True})

    def _surface_of(self, image: Any) -> int:
        address = address_of(image)
        if address not in self._indexes:
            self._indexes[address] = len(self._targets)
            self._targets[address] = _Target(image, bytes(memory_of(image)), address in self._sources)
        return self._indexes[address]

    def _record(self, kind: str, image: Any, draw: Callable[[], Any], passed: dict[str, Any], caller: FrameType) -> Any:
        """Make the call DRAW on IMAGE, and record it."""
        name = kind.rpartition(".")[2]
        if name == "pset" and not self._has_room_for_dot(image, caller):
            return draw()
        settings = self._canvases.of(image)
        whole = Rect(0, 0, *size_of(image))
        clip = whole if settings.clip is None or name == "cls" else overlap(Rect(*settings.clip), whole)
        try:
            rect = bounds_of(name, passed, settings.camera, whole)
            source = source_of(name, passed)
        except (TypeError, ValueError, LookupError, AttributeError):  # pyxel is about to say what is wrong.
            return draw()
        drawn_source = None if source is None else self._indexes.get(address_of(source))
        surface = self._surface_of(image)
        if name in ("fill", "load", "set") or drawn_source == surface:  # What it draws depends on what is there.
            area, ink = draw_and_compare(image, draw)
        else:
            area, ink = draw_and_measure(image, draw, rect, passed.get("colkey"), settings.dither)
        rect = rect or area
        call: CallRecord = {
            "kind": kind,
            "stack": self._stacks.note(caller),
            "surface": surface,
            "rect": list(rect),
            "clip": list(clip),
        }
        if ink is not None:
            call["image"] = self._ink_index(ink)
            call["at"] = [area.x, area.y]
            call["has_visible_pixels"] = overlap(rect, clip) != rect  # They may be in the part that did not land.
        if source is not None:
            self._sources.setdefault(address_of(source), source)
            call["texture"] = list(self._sources).index(address_of(source))
        if name == "blt" and drawn_source is not None and (back := _way_back(rect, passed)):
            call["source"], call["back"] = drawn_source, back
        self._calls.append(call)
        if len(self._calls) > self._request["max_calls"]:
            self._refusal = f"it has more than {self._request['max_calls']:,} draw calls"
        if self._request["path"] or self._request["owners"] is not None:
            held = call_context(caller)
            held.near.append(settings.camera)  # It is one of `Canvases.cameras`, and so counts as a variable.
            drawn = passed.get("img")
            self._evidence.append(DrawEvidence(held, call["rect"], (drawn,) if type(drawn) is pyxel.Image else ()))
        return None

    def _has_room_for_dot(self, image: Any, caller: FrameType) -> bool:
        """Keep a picture that is set pixel by pixel from crowding out the other calls."""
        self._dot_count += 1
        if self._dot_count <= _MAX_DOTS:
            return True
        if self._dots is None:
            file, line = self._stacks.site_of(caller)
            self._dots = {"file": file, "line": line, "listed": _MAX_DOTS, "count": 0}
        self._note_access(f"the single pixels beyond the first {_MAX_DOTS:,}", image, len(self._calls))
        return False

    def _ink_index(self, ink: Ink) -> int:
        if ink not in self._inks:
            self._inks[ink] = len(self._inks)
            self._stored_bytes += len(ink.pixels)
            if self._stored_bytes > _MAX_STORED_BYTES:
                self._refusal = f"its calls draw more than {_MAX_STORED_BYTES >> 20} million pixels"
        return self._inks[ink]


def _way_back(rect: Rect, passed: dict[str, Any]) -> list[float] | None:
    """Return the affine map from the target of a `blt` at RECT to its source."""
    width, height = float(passed["w"]), float(passed["h"])
    scale = 1 if passed.get("scale") is None else float(passed["scale"])
    if not (scale > 0 and width and height):
        return None
    turn = math.radians(passed.get("rotate") or 0)
    across, down = math.copysign(1, width) / scale, math.copysign(1, height) / scale
    a, b, d, e = across * math.cos(turn), across * math.sin(turn), -down * math.sin(turn), down * math.cos(turn)
    x, y = rect.x + rect.width / 2, rect.y + rect.height / 2
    u, v = float(passed["u"]) + abs(width) / 2, float(passed["v"]) + abs(height) / 2
    return [a, b, u - a * x - b * y, d, e, v - d * x - e * y]


def _blob(pixels: bytes | bytearray) -> str:
    return base64.b64encode(zlib.compress(pixels, 1)).decode()


def _image_record(ink: Ink, palette: Palette, blobs: list[str]) -> ImageRecord:
    """Describe INK in colour, and add its pixels to BLOBS."""
    pixels = colored(ink.pixels, palette)
    if ink.before is not None:
        blobs += [_blob(pixels), _blob(colored(ink.before, palette))]
        return {"how": "copy", "size": ink.size, "blob": len(blobs) - 2, "before": len(blobs) - 1}
    key = None
    if ink.colkey is None:
        pixels[3::4] = opacity(ink.pixels, ink.clear)
    else:
        key = tuple(colored(bytes([ink.colkey]), palette)[:3])
        pixels = bytearray([*key, 255]) * len(ink.pixels)
    blobs.append(_blob(pixels))
    alpha = 0 if ink.is_dithered_away else 255
    return {"how": "blit", "size": ink.size, "blob": len(blobs) - 1, "alpha": alpha, "key": key, "unkeyed": None}

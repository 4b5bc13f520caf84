"""Notes a frame's draw calls. It patches pygame's own types meanwhile, so it is only for a background replay."""

from __future__ import annotations

import os
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

import pygame
from pygame import Surface

from ....draw_report import CallRecord, DrawReport, UnlistedPixels, WorkRecord
from ....frame_request import DrawRequest
from ....host.startup_log import asset_name
from ....objects.draw_attribution import DrawEvidence, attribute_draws, call_context
from ....objects.draw_owners import OwnerFinder
from ....objects.draw_stacks import DrawStacks
from ....objects.references import CapturePatches
from ....objects.scope import Scope
from ....ownership import is_plumbing
from ....profiling.usage import real_seconds
from .. import display
from ..surface_flags import is_spoilt_by_reading
from ..views import PygameScreen
from .access import READERS, WRITERS, Accesses
from .calls import Describer, Description, Real
from .pixels import Store, TooMuchError, rgba_of, whole

_RESIZES = ("size", "dest_surface")
_BLURS = ("radius", "repeat_edge_pixels", "dest_surface")
_COPIES = ("copy", "__copy__", "__deepcopy__", "convert", "convert_alpha", "premul_alpha")
_TRANSFORMS = {
    "scale": _RESIZES, "smoothscale": _RESIZES, "scale_by": ("factor", "dest_surface"),
    "smoothscale_by": ("factor", "dest_surface"), "scale2x": ("dest_surface",), "flip": ("flip_x", "flip_y"),
    "rotate": ("angle",), "rotozoom": ("angle", "scale"), "grayscale": ("dest_surface",), "invert": ("dest_surface",),
    "box_blur": _BLURS, "gaussian_blur": _BLURS, "hsl": ("hue", "saturation", "lightness", "dest_surface"),
    "pixelate": ("pixel_size", "dest_surface"), "solid_overlay": ("color", "dest_surface", "keep_alpha"),
}  # fmt: skip
_MAX_WORK = 5000
_MAX_DOTS = 10_000
_MAX_OWNER_SEARCHES = 3  # A loading screen may present hundreds of times in one frame.


class DrawCapture:
    """Records every pygame draw call of one frame, with the pixels that it drew."""

    def __init__(self, request: DrawRequest, scope: Scope) -> None:
        self._request = request
        self._stacks = DrawStacks(scope)
        self._store = Store()
        self._describer = Describer(self._store)
        self._calls: list[CallRecord] = []
        self._evidence: list[DrawEvidence] = []
        self._owner_finder: OwnerFinder | None = None
        self._owner_searches = 0
        self._work: list[WorkRecord] = []
        self._screen: Surface | None = None
        self._shown = 0  # how many calls came before the last present
        self._presents: list[tuple[int, list[int] | None]] = []  # after how many calls, and which part if not all
        self._accesses = Accesses()
        self._dots = 0  # calls that set one pixel
        self._unlisted: UnlistedPixels | None = None
        self._refusal = ""
        self._thread = threading.get_ident()
        self._is_busy = True  # While this is set, calls are our own, and are not recorded.
        self._reals: dict[str, Real] = {}
        self._patches = CapturePatches()
        self._first_screen = pygame.display.get_surface()  # Kept alive, as the store knows a surface by its id.
        if self._first_screen is not None:
            self._store.store_base(self._first_screen)
        self._install(scope)
        self._is_busy = False

    def presented(self, scope: Scope) -> None:
        """Find the calls' objects, while those are still as they were drawn."""
        self._owner_searches += 1
        self._owner_finder = None
        if self._request["owners"] is not None and self._owner_searches <= _MAX_OWNER_SEARCHES:
            self._owner_finder = self._find_owners(scope)

    def finish(self, scope: Scope) -> DrawReport:
        """Stop recording, and return the capture."""
        self._is_busy = True
        self._patches.undo()  # Unlike a fork, this process goes on once a snapshot has been restored.
        store = self._store
        if self._refusal:
            return {"kind": "refused", "reason": self._refusal}
        screen = self._screen or pygame.display.get_surface()
        # A `Renderer` presents a new surface each time, and none of the calls drew on that.
        is_rendered = "pygame._sdl2.video" in sys.modules and screen is not pygame.display.get_surface()
        is_rendered = is_rendered and screen is not None and store.index_of(screen) is None
        try:
            index = store.target(screen or Surface((1, 1)))
        except (pygame.error, TooMuchError) as error:
            return {"kind": "refused", "reason": str(error)}
        attribution = None
        if self._request["path"]:
            attribution = attribute_draws(self._request, scope, PygameScreen(), lambda _: self._evidence)
        owners = None
        if (paths := self._request["owners"]) is not None:
            with suppress(Exception):  # Such as a dict that one of the game's threads is changing.
                owners = (self._owner_finder or self._find_owners(scope)).report(paths, scope)
        if self._unlisted is not None:
            self._unlisted["count"] = self._dots
        return {
            "kind": "surfaces",
            "calls": self._calls,
            "stacks": self._stacks.stacks,
            "surfaces": store.surfaces,
            "textures": store.textures,
            "images": store.images,
            "blobs": store.blobs(),
            "screen": index,
            "shown": self._shown,
            "presents": self._presents,
            "accesses": self._accesses.report(store, len(self._calls)),
            "hidden_by": "SDL's Renderer" if is_rendered else "",
            "work": self._work,
            "attribution": attribution,
            "owners": owners,
            "dots": self._unlisted,
        }

    def surfaces(self) -> list[Surface]:
        """Return the surfaces that have been drawn on, in the order of the report."""
        return self._store.roots()

    def _find_owners(self, scope: Scope) -> OwnerFinder:
        copies = {index for index, call in enumerate(self._calls) if "source" in call}
        sizes = (self._store.surfaces[call["surface"]]["size"] for call in self._calls)
        return OwnerFinder(self._evidence, copies, [width * height for width, height in sizes], scope)

    def _install(self, scope: Scope) -> None:
        """Wrap every pygame function that draws, copies, loads or reaches pixels."""
        patches = self._patches
        describer = self._describer
        methods: dict[str, Callable[..., Any]] = {
            "blit": partial(self._draw, describer.blit), "fill": partial(self._draw, describer.fill),
            "scroll": partial(self._draw, describer.scroll), "set_at": partial(self._dot, describer.set_at),
            "blits": self._blits, "fblits": self._blits, **dict.fromkeys(_COPIES, self._derive),
        }  # fmt: skip
        unfollowed: list[tuple[Any, str, Callable[..., Any]]] = []
        for table, may_write in ((READERS, False), (WRITERS, True)):
            access = partial(self._access, may_write)
            methods |= dict.fromkeys(table[""], access)
            unfollowed += [(sys.modules.get(module), name, access) for module in table for name in table[module]]
        for name in methods.keys() & vars(Surface).keys():
            patches.method(Surface, name, self._wrapper(name, vars(Surface)[name], methods[name]))
        if freetype := sys.modules.get("pygame._freetype"):
            wrapper = self._wrapper("render_to", freetype.Font.render_to, partial(self._draw, describer.text))
            patches.method(freetype.Font, "render_to", wrapper)
        shapes = (pygame.draw, describer.shape), (sys.modules.get("pygame.gfxdraw"), describer.gfx_shape)
        functions: list[tuple[Any, str, Callable[..., Any]]] = [
            (module, name, partial(self._dot if name == "pixel" else self._draw, partial(describe, name)))
            for module, describe in shapes
            for name in (vars(module) if module else ())
            if not name.startswith("_")
        ]
        functions += [(sys.modules.get("pygame.pixelcopy"), "array_to_surface", self._array)]
        functions += [(pygame.transform, name, self._derive) for name in _TRANSFORMS]
        functions += [(pygame.image, "load", self._load), (pygame.font, "SysFont", self._load)]
        for module, name, handler in [*functions, *unfollowed]:
            if module and hasattr(module, name):
                kind = f"{module.__name__.rpartition('.')[2]}.{name}"
                patches.function(module, name, self._wrapper(kind, getattr(module, name), handler))
        if pygame.font:
            font: Any = pygame.font.Font
            patches.attribute(font, "__init__", self._wrapper("font.Font", font.__init__, self._load))
            patches.attribute(font, "render", self._wrapper("Font.render", font.render, self._render))
        patches.subclass(pygame, "PixelArray", self._pixel_array_type())
        patches.reach_references(scope, self._reals)
        self._hook_presents()

    def _wrapper(self, kind: str, real: Real, handler: Callable[..., Any]) -> Real:
        """Return a stand-in for REAL that passes the game's own calls to HANDLER."""
        reals = self._reals
        reals[kind] = real

        def wrapper(*given: Any, **named: Any) -> Any:
            caller = sys._getframe(1)
            is_ours = self._is_busy or self._refusal or is_plumbing(caller.f_code.co_filename)
            is_elsewhere = threading.get_ident() != self._thread
            if is_elsewhere and not is_plumbing(caller.f_code.co_filename):
                self._accesses.note("drawing in another thread", given, True, len(self._calls))
            if is_ours or is_elsewhere:
                return reals[kind](*given, **named)
            return handler(kind, caller, given, named)

        wrapper.__name__ = getattr(real, "__name__", kind)
        return wrapper

    def _access(self, may_write: bool, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        if caller.f_globals.get("__name__") == "pygame.surfarray":
            self._note_access(f"surfarray.{caller.f_code.co_name}", caller, given, may_write)
        else:
            self._note_access(kind, caller, (*given, *named.values()), may_write)
        return self._reals[kind](*given, **named)

    def _note_access(self, kind: str, caller: FrameType, arguments: Any, may_write: bool) -> None:
        file, line = self._stacks.site_of(caller)
        self._accesses.note(f"{kind} at {os.path.basename(file)}:{line}", arguments, may_write, len(self._calls))

    def _pixel_array_type(self) -> type:
        real: Any = pygame.PixelArray
        note = self._note_access

        class Meta(type):
            def __call__(cls, *given: Any) -> Any:
                note("PixelArray", sys._getframe(1), given, True)
                return real(*given)

            def __instancecheck__(cls, instance: Any) -> bool:
                return isinstance(instance, real)

        return Meta("PixelArray", (real,), {})

    def _hook_presents(self) -> None:
        present = display.Display.present
        rectangles = display._rectangles

        def present_whole(owner: display.Display, surface: Surface) -> None:
            self._screen = surface
            self._shown = len(self._calls)
            self._presents = [(self._shown, None)]
            present(owner, surface)

        def present_parts(parts: tuple[Any, ...]) -> list[pygame.Rect]:
            found = rectangles(parts)
            self._shown = len(self._calls)
            self._presents += [(self._shown, list(rect)) for rect in found]
            return found

        self._patches.attribute(display, "_rectangles", present_parts)
        self._patches.attribute(display.Display, "present", present_whole)

    def _draw(
        self, describe: Real, kind: str, caller: FrameType, given: Any, named: Any, items: Any = None, as_kind: str = ""
    ) -> Any:
        """Make and record one call. Even if describing it fails, it is made once, and returns or raises as usual."""
        results = []

        def real(*arguments: Any, **keywords: Any) -> Any:
            results.append(self._reals[kind](*arguments, **keywords))
            return results[-1]

        self._is_busy = True
        try:
            self._note(as_kind or kind, describe(real, *given, **named), caller, getattr(items, "gi_frame", None))
        except TooMuchError as error:
            self._refusal = str(error)
        except Exception:  # Its arguments are wrong, as pygame is about to say.
            pass
        finally:
            self._is_busy = False
        return results[0] if results else self._reals[kind](*given, **named)

    def _dot(self, describe: Real, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        """Record a single pixel, without letting a picture that is set pixel by pixel crowd out the other calls."""
        self._dots += 1
        if self._dots <= _MAX_DOTS:
            return self._draw(describe, kind, caller, given, named)
        if self._unlisted is None:
            file, line = self._stacks.site_of(caller)
            self._unlisted = {"file": file, "line": line, "listed": _MAX_DOTS, "count": self._dots}
        what = f"the single pixels beyond the first {_MAX_DOTS:,}"
        self._accesses.note(what, given[:1], True, len(self._calls))
        return self._reals[kind](*given, **named)

    def _array(self, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        shown_kind = (
            f"surfarray.{caller.f_code.co_name}" if caller.f_globals.get("__name__") == "pygame.surfarray" else ""
        )
        return self._draw(self._describer.array, kind, caller, given, named, as_kind=shown_kind)

    def _note(self, kind: str, description: Description, caller: FrameType, generator: FrameType | None = None) -> None:
        if len(self._calls) >= self._request["max_calls"]:
            raise TooMuchError(f"it has more than {self._request['max_calls']:,} draw calls")
        call, place, drawn = description
        call["kind"] = kind
        call["stack"] = self._stacks.note(caller)
        self._calls.append(call)
        self._store.changed(call["surface"])
        if self._request["path"] or self._request["owners"] is not None:
            images: tuple[Any, ...] = ()
            if drawn is not None and "texture" in call:
                images = self._store.origins.get(id(drawn), (drawn,))
            self._evidence.append(DrawEvidence(call_context(caller, generator), call["rect"], images, place))

    def _blits(self, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        """Blit one at a time, so that each has a row, and a generator's variables show which object it is for."""
        option = "doreturn" if kind == "blits" else "special_flags"
        passed = dict(zip(("target", "blit_sequence", option), given, strict=False)) | named
        if not hasattr(items := passed.get("blit_sequence"), "__iter__"):
            return self._reals[kind](*given, **named)
        flags = (None, passed.get(option, 0)) if kind == "fblits" else ()
        rects = []
        # A group's use of `blits` is not the game's own spelling.
        shown_kind = "blit" if caller.f_globals.get("__name__") == "pygame.sprite" else kind
        for item in items:
            arguments = (passed["target"], *item, *flags)
            if self._refusal:
                rects.append(self._reals["blit"](*arguments))
            else:
                rects.append(self._draw(self._describer.blit, "blit", caller, arguments, {}, items, shown_kind))
        return rects if kind == "blits" and passed.get(option, True) else None

    def _derive(self, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        """Make a copy or transform of a surface, and record it as a draw call or as work that could be cached."""
        name = kind.rpartition(".")[2]
        store = self._store
        passed = dict(zip(("surface", *_TRANSFORMS.get(name, ())), given, strict=False)) | named
        source = passed.pop("surface", None)
        into = passed.pop("dest_surface", None)
        if into is not None:
            with suppress(TypeError, pygame.error, TooMuchError):  # Each is met again below.
                store.target(into)
        made, ms = self._timed(kind, given, named)
        store.note_read(source)
        store.origins[id(made)] = (made, *store.origins.get(id(source), (source,)))
        self._is_busy = True
        try:
            if into is not None or store.drawn_on(source) is not None:
                shown_kind = "copy" if kind.startswith("__") else kind
                self._note(shown_kind, self._describer.derived(name, source, made, passed), caller)
            elif name in _TRANSFORMS and len(self._work) < _MAX_WORK and not is_spoilt_by_reading(source):
                size = "{}x{}".format(*Surface.get_size(source))
                self._record_work(
                    kind, f"a {size} image", (zlib.crc32(rgba_of(source, whole(source))), passed), ms, caller
                )
        except TooMuchError as error:
            self._refusal = str(error)
        finally:
            self._is_busy = False
        return made

    def _load(self, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        made, ms = self._timed(kind, given, named)
        file = next((named[key] for key in ("file", "filename", "name") if key in named), None)
        positional = given[1:] if kind == "font.Font" else given  # The first is `self`.
        passed = [*(positional or [file]), *named.values()]
        inputs: list[Any] = [value for value in passed if isinstance(value, (int, str, list, tuple))]
        if kind == "image.load":  # A stream has no name, and a file may have been written again.
            inputs.append(zlib.crc32(rgba_of(made, whole(made))))
        is_names = isinstance(passed[0], (list, tuple))  # as `SysFont` takes
        self._record_work(kind, ", ".join(map(asset_name, passed[0] if is_names else passed[:1])), inputs, ms, caller)
        return made

    def _render(self, kind: str, caller: FrameType, given: Any, named: Any) -> Any:
        made, ms = self._timed(kind, given, named)
        passed = [*given[1:], *named.values()]
        self._store.texts[id(made)] = made
        self._record_work(kind, repr(named.get("text", passed[0]))[:60], (passed, made.get_size()), ms, caller)
        return made

    def _timed(self, kind: str, given: Any, named: Any) -> tuple[Any, float]:
        self._is_busy = True
        began = real_seconds()
        try:
            return self._reals[kind](*given, **named), (real_seconds() - began) * 1000
        finally:
            self._is_busy = False

    def _record_work(self, kind: str, what: str, inputs: Any, ms: float, caller: FrameType) -> None:
        """Record work that the game could have done once and cached."""
        if len(self._work) < _MAX_WORK:
            file, line = self._stacks.site_of(caller)
            key = zlib.crc32(ascii((what, inputs)).encode())
            self._work.append({"kind": kind, "what": what, "key": key, "ms": ms, "file": file, "line": line})

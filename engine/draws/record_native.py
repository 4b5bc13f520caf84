"""Notes where in a native game's source each of a frame's draw calls was made."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from ..native.views import NativeScreen
from ..probe.draw_report import DrawReport
from ..probe.frame_request import DrawRequest
from ..probe.objects.draw_attribution import DrawEvidence, attribute_draws, call_context
from ..probe.objects.draw_owners import OwnerFinder
from ..probe.objects.draw_stacks import DrawStacks
from ..probe.objects.scope import Scope
from ..render.draw import QUAD, Draw
from ..render.image import Image
from .from_native import DrawListReader, RecordedCall

_KINDS = ("clear", "rect", "circle", "line", "text", "sprite", "sprites")


class DrawCapture:
    """Wraps the methods of one `Draw`, to record the calls that a frame's `render` makes."""

    def __init__(self, request: DrawRequest, scope: Scope) -> None:
        self.draw = Draw()  # what `render` is handed
        self._request = request
        self._stacks = DrawStacks(scope)
        self._recorded: list[RecordedCall] = []
        self._contexts: list[tuple[Any, tuple[Image, ...]]] = []
        self._is_inside = False
        for kind in _KINDS:
            setattr(self.draw, kind, self._recording(kind, getattr(self.draw, kind)))

    def presented(self, scope: Scope) -> None:
        """Do nothing, because a native frame ends with its picture."""

    def finish(self, scope: Scope) -> DrawReport:
        """Remove the wrappers, and return the capture."""
        request = self._request
        drawn = self.draw._list
        size = request["size"]
        for kind in _KINDS:
            delattr(self.draw, kind)
        if len(self._recorded) > request["max_calls"]:
            return {"kind": "refused", "reason": f"it has more than {request['max_calls']:,} draw calls"}
        reader = DrawListReader(self._recorded, size)
        frame = reader.frame(drawn)

        def list_evidence(subject: Any) -> list[Any]:
            for index, call in enumerate(frame.calls):
                if call.notes.get("count", 1) > 1 and subject.places:
                    frame.parts[index] = reader.part(index, *subject.places[0][:2])
            calls = [frame.parts.get(index, [call])[0] for index, call in enumerate(frame.calls)]
            return [
                DrawEvidence(context, call.rect, images)
                for call, (context, images) in zip(calls, self._contexts, strict=True)
            ]

        if request["path"]:
            attribution = attribute_draws(request, scope, NativeScreen(drawn, size), list_evidence)
            if "calls" in attribution:
                attribution["lingers"] = False  # Every frame begins from an empty picture.
            frame.set_attribution(attribution)
        if request["owners"] is not None:
            evidence = [
                DrawEvidence(context, call.rect, images)
                for call, (context, images) in zip(frame.calls, self._contexts, strict=True)
            ]
            finder = OwnerFinder(evidence, set(), [size[0] * size[1]] * len(evidence), scope)
            frame.owners = finder.report(request["owners"], scope)
        return {"kind": "native", "frame": frame}

    def _recording(self, kind: str, real: Callable[..., None]) -> Callable[..., None]:
        @wraps(real)
        def call(*given: Any, **named: Any) -> None:
            if self._is_inside or len(self._recorded) > self._request["max_calls"]:
                return real(*given, **named)
            first = 0 if kind == "clear" else self._count()
            self._is_inside = True
            try:
                real(*given, **named)
            finally:
                self._is_inside = False
            drawn = self.draw._list
            end = self._count()
            caller = sys._getframe(1)
            rect = None
            image = named.get("image", given[0] if given else None) if kind.startswith("sprite") else None
            source: Any = image._sheet if isinstance(image, Image) else None
            if kind == "text":
                source = drawn.marks[-1].source
            if kind == "circle" and end == first:
                rect = (*inspect.signature(real).bind(*given, **named).args[:2], 0, 0)
            stack = self._stacks.stacks[self._stacks.note(caller)]
            self._recorded.append(RecordedCall(kind, stack, drawn, first, end, source, rect))
            if self._request["path"] or self._request["owners"] is not None:
                self._contexts.append((call_context(caller), (image,) if isinstance(image, Image) else ()))
            return None

        return call

    def _count(self) -> int:
        return len(self.draw._list.quads) // QUAD.itemsize

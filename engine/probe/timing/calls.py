"""Times every call of one frame. That makes the frame slower, so it is only for a replay."""

from __future__ import annotations

import gc
import sys
from time import perf_counter
from types import FrameType
from typing import Any

from ..ownership import is_plumbing
from ..tracing import frames_round
from .meter import Meter
from .tree import COLLECTOR, Node


class CallTracer:
    def __init__(self, meter: Meter, running: list[FrameType]) -> None:
        """RUNNING are the game's functions that the frame begins in the middle of."""
        self._meter = meter
        self._root = Node("")
        self._open: list[tuple[Node, object, float]] = []  # each with its frame, its function or its zone
        self._inside_ours: FrameType | None = None  # One of our hooks counts as one call.
        self._stopped_at = self._waited_before = 0.0
        for frame in running:
            self._enter(self._top.of_code(frame.f_code), frame)
        gc.callbacks.append(self._collecting)
        sys.setprofile(self._on_event)

    def finish(self) -> dict[str, Any]:
        sys.setprofile(None)
        gc.callbacks.remove(self._collecting)
        if self._open and self._inside_ours is not None:  # The frame ends in it, so the rest of its time is ours.
            self._stopped_at = self._open[-1][2] + self._meter.waited_seconds - self._waited_before
        while self._open:
            self._leave(self._open[-1][1])
        self._root.seconds = sum(each.seconds for each in self._root.children.values())
        return self._root.plain()

    @property
    def _top(self) -> Node:
        return self._open[-1][0] if self._open else self._root

    def _now(self) -> float:
        return self._stopped_at or perf_counter() + self._meter.waited_seconds

    def _enter(self, node: Node, key: object) -> None:
        node.calls += 1
        self._open.append((node, key, self._now()))

    def _leave(self, key: object) -> None:
        if any(each[1] is key for each in reversed(self._open)):
            now, left = self._now(), None
            while left is not key:
                node, left, began = self._open.pop()
                node.seconds += now - began

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        if self._inside_ours is not None:
            if event == "return" and frame is self._inside_ours:
                self._inside_ours = None
                self._left_ours(frame)
        elif event == "return":
            self._leave(frame)
        elif event == "call" and not is_plumbing(frame.f_code.co_filename):
            self._enter(self._top.of_code(frame.f_code), frame)
        elif event == "call" and self._open:
            self._inside_ours, self._waited_before = frame, self._meter.waited_seconds
            if frame.f_code.co_name not in ("__enter__", "__exit__", "_collecting"):
                self._enter(self._top.named(frame.f_code.co_name), frame)
        elif event == "c_call" and not is_plumbing(frame.f_code.co_filename):
            self._enter(self._top.named(function.__qualname__), function)
        elif event != "call":
            self._leave(function)

    def _left_ours(self, frame: FrameType) -> None:
        zones = self._meter.zones
        if frame.f_code.co_name == "__enter__" and zones and zones[-1][1] is frame.f_back:
            self._enter(self._top.named(zones[-1][0]), zones[-1])
        elif frame.f_code.co_name == "__exit__" and self._open and type(zone := self._open[-1][1]) is tuple:
            self._leave(None if any(each is zone for each in zones) else zone)
        else:
            self._leave(frame)

    def _collecting(self, phase: str, info: dict[str, int]) -> None:
        self._enter(self._top.named(COLLECTOR), gc) if phase == "start" else self._leave(gc)


def games_frames() -> list[FrameType]:
    return [frame for frame in frames_round(sys._getframe()) if not is_plumbing(frame.f_code.co_filename)]

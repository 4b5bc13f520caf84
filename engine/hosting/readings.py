"""What became of the events in a hosted game's queue, and the events that it and its timers added."""

from collections import OrderedDict, deque
from typing import Any

from ..core.events import Event

KEPT = 5000


class Readings:
    def __init__(self) -> None:
        self.own: deque[tuple[int, int, Event]] = deque(maxlen=KEPT // 5)  # frame, index and event
        self._fates: OrderedDict[tuple[int, int], str] = OrderedDict()
        self._forgotten_until = -1

    def update(self, report: dict[str, Any]) -> None:
        for (frame, index), origin, name in report.get("own_events", ()):
            self.own.append((frame, index, Event("own", key=origin, text=name)))
        for (frame, index), fate in report.get("fates", ()):
            if self._fates.get((frame, index)) != "read":
                self._fates[frame, index] = fate
        while len(self._fates) > KEPT:
            self._forgotten_until = max(self._forgotten_until, self._fates.popitem(last=False)[0][0])

    def fate(self, frame: int, index: int) -> str:
        return self._fates.get((frame, index), "unread" if frame > self._forgotten_until else "")

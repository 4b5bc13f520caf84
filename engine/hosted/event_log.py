"""What became of the events in a hosted game's queue, and the events that it and its timers added."""

from collections import OrderedDict
from typing import Any

from ..core.events import Event

KEPT = 5000


class EventLog:
    """A replay reports the same events again, under the same frame and index."""

    def __init__(self) -> None:
        self.own: OrderedDict[tuple[int, int], tuple[int, int, Event]] = OrderedDict()  # frame, index and event
        self._fates: OrderedDict[tuple[int, int], str] = OrderedDict()
        self._forgotten_until = -1

    def update(self, report: dict[str, Any]) -> None:
        for (frame, index), origin, name in report.get("own_events", ()):
            self.own[frame, index] = frame, index, Event("own", key=origin, text=name)
            self.own.move_to_end((frame, index))
        while len(self.own) > KEPT // 5:
            self.own.popitem(last=False)
        for (frame, index), fate in report.get("fates", ()):
            if self._fates.get((frame, index)) != "read":
                self._fates[frame, index] = fate
        while len(self._fates) > KEPT:
            self._forgotten_until = max(self._forgotten_until, self._fates.popitem(last=False)[0][0])

    def forget(self, frame: int) -> None:
        for table in (self.own, self._fates):
            for tag in [tag for tag in table if tag[0] > frame]:
                del table[tag]
        self._forgotten_until = min(self._forgotten_until, frame)

    def fate(self, frame: int, index: int) -> str:
        return self._fates.get((frame, index), "unread" if frame > self._forgotten_until else "")

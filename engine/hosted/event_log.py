"""Records what a hosted game did with each event in its queue, and the events that it and its timers added."""

from collections import OrderedDict

from ..core.events import Event
from ..probe.frame_report import FrameReport

_MAX_DISPOSITIONS = 5000
_MAX_OWN_EVENTS = 1000


class EventLog:
    """Stores the newest entries by frame and index, so that a replay overwrites them and adds no duplicates."""

    def __init__(self) -> None:
        self.own: OrderedDict[tuple[int, int], tuple[int, int, Event]] = OrderedDict()  # frame, index and event
        self._dispositions: OrderedDict[tuple[int, int], str] = OrderedDict()
        self._forgotten_until = -1

    def update(self, report: FrameReport) -> None:
        """Add the events and dispositions in REPORT."""
        for event in report.get("own_events", ()):
            frame, index = event["id"]
            self.own[frame, index] = frame, index, Event("own", key=event["origin"], text=event["name"])
            self.own.move_to_end((frame, index))
        while len(self.own) > _MAX_OWN_EVENTS:
            self.own.popitem(last=False)
        for (frame, index), disposition in report.get("dispositions", ()):
            if self._dispositions.get((frame, index)) != "read":
                self._dispositions[frame, index] = disposition
        while len(self._dispositions) > _MAX_DISPOSITIONS:
            self._forgotten_until = max(self._forgotten_until, self._dispositions.popitem(last=False)[0][0])

    def forget(self, frame: int) -> None:
        """Drop the entries after FRAME."""
        for table in (self.own, self._dispositions):
            for event_id in [event_id for event_id in table if event_id[0] > frame]:
                del table[event_id]
        self._forgotten_until = min(self._forgotten_until, frame)

    def disposition(self, frame: int, index: int) -> str:
        """Return what the game did with that event, or "" if it is too old to be known."""
        return self._dispositions.get((frame, index), "unread" if frame > self._forgotten_until else "")

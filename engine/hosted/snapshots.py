"""The engine's end of the snapshots that a hosted game keeps in its own process."""

import itertools

from ..probe import protocol
from ..probe.frame_report import Place
from ..probe.host.wire import Wire


class ProcessSnapshots:
    """What the engine knows of the snapshots in one process. They all go when that process does."""

    def __init__(self, wire: Wire[protocol.ToGame, protocol.ToEngine]) -> None:
        self.place: Place | None = None  # where the game is parked now
        self.why_unusable = ""  # set while the process is in no state to restore any
        self._wire = wire
        self._ids = itertools.count()
        self._results: dict[int, protocol.SnapshotResult | None] = {}  # None until the process has answered
        self._bytes_per_new_byte = 1.0

    def new_request(self, max_bytes: int) -> protocol.TakeSnapshot:
        """Return a request for a snapshot. That counts as being there until `taken` or `not_needed` says otherwise."""
        number = next(self._ids)
        self._results[number] = None
        return {"kind": "take_snapshot", "id": number, "max_bytes": max_bytes}

    def not_needed(self, number: int) -> None:
        """Take note that the process has had no use for a request, as it did not refuse to fork."""
        self._results.pop(number, None)

    def taken(self, result: protocol.SnapshotResult) -> None:
        """Take in the process's answer to a request."""
        number = result["id"]
        if result["is_alone"]:
            self._results = {other: kept for other, kept in self._results.items() if other >= number}
        if result["place"] is None:
            self._results.pop(number, None)
            return
        self.place = result["place"]
        if number in self._results:
            self._results[number] = result
        # A snapshot shares much with its neighbours. So each is given its share of the true total.
        new_bytes = sum(kept["new_bytes"] for kept in self._results.values() if kept is not None)
        self._bytes_per_new_byte = result["total_bytes"] / max(1, new_bytes)

    def has_any(self, counts_unanswered: bool) -> bool:
        return any(counts_unanswered or result is not None for result in self._results.values())

    def has(self, number: int) -> bool:
        return number in self._results

    def place_of(self, number: int) -> Place | None:
        result = self._results.get(number)
        return None if result is None else result["place"]

    def why_not_restorable(self, number: int) -> str:
        """Return why the snapshot cannot be restored into the game as it is parked now, or "" if it can be."""
        then, now = self.place_of(number), self.place
        if self.why_unusable or then is None or now is None:
            return self.why_unusable
        if then["stack"] != now["stack"]:
            where = "another call that leads there" if now["text"] == then["text"] else now["text"]
            return f"the game had another stack then: it was at {then['text']}, and is now in {where}"
        if then["set_up"] != now["set_up"]:
            return "the game's window, mixer, threads, connections, exit handlers or libraries have changed since"
        return ""

    def weigh(self, number: int) -> int:
        result = self._results.get(number)
        return 0 if result is None else int(result["new_bytes"] * self._bytes_per_new_byte)

    def drop(self, number: int) -> None:
        if number in self._results:
            del self._results[number]
            self._wire.send_plain({"kind": "drop_snapshot", "id": number})

    def lose_all(self) -> None:
        """Take note that the process has gone, or can restore none of them any more."""
        self._results = {}

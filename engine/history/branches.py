"""The futures that new input has replaced, kept so that they can be brought back."""

from dataclasses import dataclass

from ..core.journal.journal import Journal

MAX_KEPT = 10


@dataclass
class Future:
    journal: Journal
    shared_until: int  # the last frame that it has in common with the present one


class Futures:
    def __init__(self) -> None:
        self.kept: list[Future] = []  # the latest first

    def keep(self, journal: Journal, shared_until: int) -> None:
        self.kept = [Future(journal.copy(), shared_until), *self.kept[: MAX_KEPT - 1]]

    def forget(self, frame: int) -> None:
        for future in self.kept:
            future.shared_until = min(future.shared_until, frame)

    def swap(self, index: int, present: Journal) -> Future:
        chosen = self.kept.pop(index)
        self.keep(present, chosen.shared_until)
        # These belong to the run, whichever future noted them.
        chosen.journal.tables["files"] = present.tables["files"]
        chosen.journal.tables["code"] |= present.tables["code"]
        return chosen

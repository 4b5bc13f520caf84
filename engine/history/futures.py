"""The futures that new input has replaced, kept so that they can be brought back."""

from dataclasses import dataclass

from ..core.journal.journal import Journal

MAX_KEPT = 10


@dataclass
class Future:
    """The journal of a future that was replaced."""

    journal: Journal
    shared_until: int  # the last frame that it has in common with the present one


class Futures:
    """The last few replaced futures of a run."""

    def __init__(self) -> None:
        self.entries: list[Future] = []  # the latest first

    def keep(self, journal: Journal, shared_until: int) -> None:
        self.entries = [Future(journal.copy(), shared_until), *self.entries[: MAX_KEPT - 1]]

    def forget(self, frame: int) -> None:
        """Note that the present has changed after FRAME, so that no future shares more than that with it."""
        for future in self.entries:
            future.shared_until = min(future.shared_until, frame)

    def swap(self, index: int, present: Journal) -> Future:
        """Take out the future at INDEX and return it, keeping PRESENT in its place."""
        chosen = self.entries.pop(index)
        self.keep(present, chosen.shared_until)
        # These belong to the run, whichever future noted them.
        chosen.journal.tables["files"] = present.tables["files"]
        chosen.journal.tables["code"] |= present.tables["code"]
        return chosen

"""Finds the user's pokes in the journal, and adds and removes them in a way that can be undone."""

from dataclasses import dataclass

from ..core.engine import Engine
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..history.seek import Seeker
from .queries import PokeView

# The pokes of one path, by the frame that they follow. Each has its index among all the edits there.
Placed = dict[int, tuple[tuple[int, Edit], ...]]


def _is_users_poke(edit: Edit) -> bool:
    return edit.kind == "poke" and not edit.by_game


def _place_of(edit: Edit, after_frame: int) -> str:
    """Return words for the line of a poke, or "" if it was made between frames."""
    if not edit.is_at_line:
        return ""
    at = edit.value["at"]
    when = "while loading" if edit.value.get("is_loading") else f"in frame {after_frame + 1:,}"
    return f"{when}, at line {at['line']} of {at['module']}"


class Pokes:
    """Reads and rewrites the pokes in the present future. All the pokes of one path at one frame count as one."""

    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self._engine = engine
        self._seeker = seeker

    def listed(self) -> list[PokeView]:
        """Return the pokes in the order of their frames, each with its last value."""
        errors = self._engine.replay.redo_errors
        last = {
            (frame, edit.name): edit
            for frame, edits in sorted(self._engine.journal.edits.items())
            for edit in filter(_is_users_poke, edits)
        }
        return [
            PokeView(*key, edit.value["literal"], errors.get(key, ""), _place_of(edit, key[0]))
            for key, edit in last.items()
        ]

    def of(self, path: str) -> Placed:
        """Return the pokes of PATH."""
        found = {
            frame: tuple((at, edit) for at, edit in enumerate(edits) if _is_users_poke(edit) and edit.name == path)
            for frame, edits in self._engine.journal.edits.items()
        }
        return {frame: pokes for frame, pokes in found.items() if pokes}

    def rewrite(self, path: str, placed: Placed) -> Job[None]:
        """Replace the pokes of PATH at each frame in PLACED, and recompute the game up to the cursor."""
        engine = self._engine
        edits = {}
        for frame in filter(self.has_frame, placed):
            earlier = engine.journal.edits.get(frame, ())
            kept = [edit for edit in earlier if not (_is_users_poke(edit) and edit.name == path)]
            for index, edit in placed[frame]:
                kept.insert(index, edit)
            edits[frame] = tuple(kept)
        loading_pokes = engine.journal.pokes_inside(0)
        engine.replay.replace_edits(edits)
        if engine.journal.pokes_inside(0) != loading_pokes:
            self._seeker.forget(-1)  # Even the checkpoint of frame 0 has what they did.
        if min(edits) <= engine.frame:
            self._seeker.go(self._seeker.destination, must_restore=True)
        engine.views_changed()
        yield from self._seeker.arrival()

    def has_frame(self, frame: int) -> bool:
        return frame <= len(self._engine.journal)

    def change_between(self, path: str, before: Placed, after: Placed) -> "PokeChange | None":
        """Return the change that takes the pokes of PATH from BEFORE to AFTER, or None if they are the same."""
        frames = [frame for frame in sorted({*before, *after}) if before.get(frame, ()) != after.get(frame, ())]
        if not frames:
            return None
        old = {frame: before.get(frame, ()) for frame in frames}
        new = {frame: after.get(frame, ()) for frame in frames}
        return PokeChange(self, self._engine, self._engine.run, path, old, new)


@dataclass
class PokeChange:
    """A `poke` or an `unpoke` on the undo stack. A poke in the past also drops the later pokes of its path."""

    pokes: Pokes
    engine: Engine
    run: int
    path: str
    before: Placed
    after: Placed

    @property
    def frame(self) -> int:
        """The first frame whose pokes it changes."""
        return min(self.after)

    def can_undo(self) -> bool:
        return self._is_in_history(self.after)

    def can_redo(self) -> bool:
        return self._is_in_history(self.before)

    def undo(self) -> Job[str]:
        return self._put(self.before)

    def redo(self) -> Job[str]:
        return self._put(self.after)

    def _is_in_history(self, placed: Placed) -> bool:
        """Whether the history has these pokes at the first frame. A restart or a new future may have dropped them."""
        if self.run != self.engine.run or not self.pokes.has_frame(self.frame):
            return False
        edits = self.engine.journal.edits.get(self.frame, ())
        present = [edit for edit in edits if _is_users_poke(edit) and edit.name == self.path]
        return present == [edit for _, edit in placed[self.frame]]

    def _put(self, placed: Placed) -> Job[str]:
        yield from self.pokes.rewrite(self.path, placed)
        if pokes := placed[self.frame]:
            return f"{self.path} is poked to {pokes[-1][1].value['literal']} at frame {self.frame}"
        return f"{self.path} is not poked at frame {self.frame}"

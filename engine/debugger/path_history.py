"""The selected object's path at each frame. An index in it changes when earlier items come or go."""

import itertools
from collections.abc import Mapping, Sequence

from ..core.journal.journal import Edit
from ..probe.frame_request import FrameRequest
from ..probe.objects.following import Indices, indices_in, with_indices
from ..probe.observations import FollowReport

_serials = itertools.count(1)


def _recreates_objects(edits: Sequence[Edit]) -> bool:
    """Return whether EDITS make the game create its objects anew, between two frames."""
    return any(edit.kind in ("map", "load") for edit in edits)


class PathHistory:
    """Stores the path that one object has at each frame, as far as that is known."""

    def __init__(self, path: str = "", frame: int = 0, edits_done: int = 0, is_at_line: bool = False) -> None:
        """PATH holds after FRAME and EDITS_DONE of its edits, or if it IS_AT_LINE, part of the way through the next."""
        self.chosen = path
        self._chosen_at = frame, edits_done
        self.is_fixed = not (path and indices_in(path))  # It has no index, so it holds at every frame.
        self.gap = range(0)  # the frames that are being replayed, to follow it backwards
        self._serial = next(_serials)
        self._at_line = frame if is_at_line else None
        # For an unbroken run of frames. The path is "" where the object is not in its list.
        self._paths: dict[int, str] = {} if is_at_line else {frame: path}
        self._origins: dict[int, dict[Indices, Indices]] = {}  # by frame: where each item was before it

    def path_at(self, frame: int) -> str | None:
        """Return the path at FRAME: "" if the object is not in its list, and None if that is not known."""
        return self.chosen if self.is_fixed else self._paths.get(frame)

    def nearest(self, frame: int) -> int | None:
        """Return the nearest frame at which the path is known."""
        return min(self._paths, key=lambda known: abs(known - frame), default=None)

    def needs_frame(self, frame: int) -> bool:
        """Return whether FRAME would tell where the object is, if it were followed."""
        return frame in self.gap or (frame - 1 in self._paths and frame not in self._paths)

    def request_for(self, frame: int, is_at_line: bool = False) -> FrameRequest:
        """Return the request that has the probe follow the object through FRAME."""
        if frame in self.gap:
            path: str | None = self._paths.get(self.gap[-1])
        else:
            path = self.chosen if is_at_line and self._at_line == frame - 1 else self._paths.get(frame - 1)
        if self.is_fixed or not path:
            return {}
        return {"follow": {"serial": self._serial, "path": path, "all": frame in self.gap}}

    def take(self, frame: int, followed: FollowReport | None) -> None:
        """Record what the probe reported when FRAME had run."""
        self._at_line = None
        if followed is None or followed["serial"] != self._serial:
            if self._paths.get(frame - 1) == "":
                self._paths.setdefault(frame, "")
        elif followed["moves"] is None:
            self._paths.setdefault(frame, followed["path"])
        else:
            self._origins[frame] = {tuple(new): tuple(old) for old, new in followed["moves"]}

    def take_edits(self, frame: int, edits: Sequence[Edit]) -> None:
        """Mark the object as gone if the EDITS that followed FRAME have replaced it."""
        chosen_frame, edits_done = self._chosen_at
        later = edits[edits_done:] if frame == chosen_frame else edits
        if frame >= chosen_frame and frame in self._paths and _recreates_objects(later):
            self._paths[frame] = ""

    def close_gap(self, edits: Mapping[int, Sequence[Edit]]) -> None:
        """Work out the earlier paths, as far back as the replay has shown them."""
        for frame in reversed(self.gap):
            if frame not in self._origins or (path := self._paths.get(frame)) is None:
                break
            has_existed = path and not _recreates_objects(edits.get(frame, ()))
            before = self._origins[frame].get(indices_in(path)) if has_existed else None
            self._paths[frame - 1] = "" if before is None else with_indices(path, before)
        self.gap = range(0)
        self._origins = {}

    def forget(self, frame: int) -> None:
        """Drop the paths after FRAME, because the history has changed there."""
        self._paths = {at: path for at, path in self._paths.items() if at <= frame}

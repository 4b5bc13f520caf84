"""Keeps the selection on its object. After a seek, that can take a replay of the frames that were passed over."""

from contextlib import suppress

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.service import Service
from ..history.seek import Seeker
from ..probe.observations import Observations
from .debugger import Debugger
from .searches import Search

MAX_FRAMES_REPLAYED = 1200


def learn_path(engine: Engine, seeker: Seeker, debugger: Debugger, frame: int) -> Job[bool]:
    """Replay the frames between FRAME and the selection's nearest known path. Return False if that cannot be done."""
    paths = debugger.selection.paths
    known = paths.nearest(frame)
    if known is None or not paths.path_at(known):
        return False
    first, last = sorted((known, frame))
    replayed = last if seeker.why_restarts else last - first
    if replayed > MAX_FRAMES_REPLAYED or seeker.found is not None or engine.failure is not None:
        return False
    paths.gap = range(first + 1, last + 1) if known == last else range(0)
    try:
        with suppress(CommandError):  # The path then stays unknown.
            yield from debugger.search(Search("the selected object", first, last))
    finally:
        paths.close_gap(engine.journal.edits)
    return True


class SelectionFollower(Service):
    """Updates the selection's path whenever the cursor moves."""

    def __init__(self, engine: Engine, seeker: Seeker, debugger: Debugger) -> None:
        self._engine = engine
        self._seeker = seeker
        self._debugger = debugger
        self._selection = debugger.selection
        self._job: Job[None] | None = None
        self._last_attempt: object = None

    def frame_observed(self, observations: Observations | None) -> None:
        engine = self._engine
        if not self._selection.paths.chosen and not self._selection.path:
            return
        if engine.replay.divergence is None:
            self._selection.paths.take(engine.frame, observations.get("followed") if observations else None)
        if engine.control.seek_target is None and self._selection.paths.path_at(engine.frame) is not None:
            self._update()

    def between_frames(self) -> None:
        engine = self._engine
        paths = self._selection.paths
        if paths.is_fixed and self._job is None:
            return
        paths.take_edits(engine.frame, engine.journal.edits.get(engine.frame, ()))
        if self._job is None and self._is_at_rest() and paths.path_at(engine.frame) is None:
            attempt = paths, engine.frame, engine.run
            if attempt != self._last_attempt and not engine.control.steps_left:
                self._last_attempt = attempt
                self._job = self._fill_gap()
        if self._job is not None:
            try:
                next(self._job)
            except StopIteration:
                self._job = None
        if self._job is None and self._is_at_rest():
            self._update()

    def _is_at_rest(self) -> bool:
        return self._engine.control.seek_target is None and self._seeker.detour is None and self._engine.stop is None

    def _fill_gap(self) -> Job[None]:
        has_replayed = yield from learn_path(self._engine, self._seeker, self._debugger, self._engine.frame)
        if has_replayed and self._is_at_rest():
            self._debugger.sampler.sample_now()

    def _update(self) -> None:
        selection = self._selection
        frame = self._engine.frame
        paths = selection.paths
        had_path = bool(selection.path)
        path = paths.path_at(frame)
        if selection.path != (path or ""):
            self._engine.views_changed()
        selection.path = path or ""
        if path or not paths.chosen:
            selection.why_lost = ""
        elif path is None:
            selection.why_lost = f"it is not known where the object that was {paths.chosen} is at frame {frame}"
        else:
            selection.why_lost = f"the object that was {paths.chosen} is not in that list at frame {frame}"
        if had_path and selection.why_lost:
            self._engine.log.write("notice", f"The selection is lost: {selection.why_lost}.")

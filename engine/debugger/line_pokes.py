"""Has each replay of a frame repeat the pokes that were made at its lines."""

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.service import Service
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport


class LinePokes(Service):
    """Adds the journal's pokes to the request of the frame that they are in, and notes those that fail."""

    follows_what_ifs = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add_to_request(self, request: FrameRequest) -> None:
        self._add_pokes(self._engine.frame + 1, request)

    def add_to_loading(self, request: FrameRequest) -> None:
        self._add_pokes(0, request)

    def plan_batch(self, batch: Batch) -> None:
        batch.end_before(lambda frame: bool(self._engine.journal.pokes_inside(frame)))

    def lines_traced(self, report: LineReport) -> None:
        replay = self._engine.replay
        for path, error in () if replay.is_what_if else report.get("poke_errors", ()):
            frame = report["frames"][1]
            key = max(0, frame - 1), path
            if not error:
                replay.redo_errors.pop(key, None)
            elif replay.redo_errors.get(key) != error:
                replay.redo_errors[key] = error
                self._engine.log.warning(f"the poke of {path} in frame {frame} could not be done again: {error}")

    def _add_pokes(self, frame: int, request: FrameRequest) -> None:
        if edits := self._engine.journal.pokes_inside(frame):
            request["pokes"] = [
                {
                    "path": edit.name,
                    "steps": edit.value["steps"],
                    "literal": edit.value["literal"],
                    "at": edit.value["at"],
                }
                for edit in edits
            ]

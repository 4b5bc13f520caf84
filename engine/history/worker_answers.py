"""Journals what each frame learns from workers and entropy, and sends that to the frames that replay it."""

import bisect
from typing import Any

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.service import Service
from ..probe.answer_rows import ExpectedAnswers, FrameAnswers, patience_seconds
from ..probe.frame_request import FrameRequest


class WorkerAnswers(Service):
    """Keeps the journal's table `answers`, in which an entry holds from its frame until the next entry's.

    The game keeps the answers that it was last sent, so most frames of a replay need no request.
    """

    follows_what_ifs = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._sent: ExpectedAnswers | None = None  # None if the game may have any
        self._is_in_use = False  # Until a table has had an entry, no game has been sent one.
        self._table: dict[str, Any] = {}
        self._frames: list[int] = []  # the keys of that table, in order

    def add_to_request(self, request: FrameRequest) -> None:
        if not self._is_in_use and not self._engine.journal.tables["answers"]:
            return
        if self._engine.control.line_stop is not None:
            return
        self._is_in_use = True
        frame = self._engine.frame + 1
        answers = {} if self._engine.replay.mode == "live" else self._answers_at(frame)
        expected = ExpectedAnswers(answers=answers, is_exact=self._is_exact(frame))
        if expected != self._sent or (answers and not expected["is_exact"]):
            request["answers"] = self._sent = expected
            if "calls" in answers:
                request["extra_seconds"] = request.get("extra_seconds", 0) + patience_seconds(answers)

    def plan_batch(self, batch: Batch) -> None:
        frames = self._sorted_frames()
        if (index := bisect.bisect_right(frames, batch.first)) < len(frames):
            batch.end_by(frames[index] - 1)

    def workers_answered(self, frame: int, answers: FrameAnswers) -> None:
        journal = self._engine.journal
        if not answers and not journal.tables["answers"]:
            return
        is_new = self._engine.replay.mode == "live" if frame == 0 else not self._is_exact(frame)
        if not is_new or (self._sent is not None and self._sent["is_exact"] and frame):
            return
        if answers != (earlier := self._answers_at(frame)):
            if frame < len(journal) and str(frame + 1) not in self._table:
                self._note(frame + 1, earlier)
            self._note(frame, answers)

    def game_changed(self, is_ready: bool) -> None:
        self._is_in_use |= bool(self._engine.journal.tables["answers"])
        self._sent = None

    def _is_exact(self, frame: int) -> bool:
        """Return whether FRAME must get the recorded answers. The one that crashed has no hash, and yet must."""
        replay = self._engine.replay
        ending = replay.journal.ending
        has_crashed = ending is not None and ending.frame == frame and ending.state == "crashed"
        return replay.mode == "repeat" or (replay.mode == "recompute" and has_crashed)

    def _answers_at(self, frame: int) -> FrameAnswers:
        index = bisect.bisect_right(self._sorted_frames(), frame)
        return self._table[str(self._frames[index - 1])] if index else {}

    def _note(self, frame: int, answers: FrameAnswers) -> None:
        if str(frame) not in self._table:
            bisect.insort(self._frames, frame)
        self._engine.journal.note("answers", str(frame), answers)

    def _sorted_frames(self) -> list[int]:
        table = self._engine.journal.tables["answers"]
        if table is not self._table or len(table) != len(self._frames):
            self._table = table
            self._frames = sorted(map(int, table))
        return self._frames

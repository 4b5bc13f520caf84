"""Runs a batch of replayed frames one after another, without waiting for the engine in between."""

from __future__ import annotations

from collections import deque

from ..frame_report import FrameReport
from ..protocol import PictureUse, RunFrame
from .connection import EngineConnection
from .toolkit import Toolkit

_PLAIN_REPORT_LENGTH = len(FrameReport.__required_keys__)  # The next report replaces all of these.


class Batches:
    """Holds the rest of the batch, and the reports that the engine has yet to be sent."""

    def __init__(self, engine: EngineConnection, toolkit: Toolkit) -> None:
        self.rest: deque[RunFrame] = deque()
        self._wire = engine.wire
        self._toolkit = toolkit
        self._picture_use: PictureUse = "shown"
        self._running = self._reported_running = 0
        self._reports: list[tuple[int, FrameReport]] = []
        engine.before_sending = self._send_progress

    def begin(self, first: RunFrame) -> None:
        """Begin the batch whose FIRST frame is about to run."""
        self.rest = deque(first["following"])
        self._running = self._reported_running = first["number"]
        self._use_pictures(first["picture"])

    def next_frame(self, report: FrameReport) -> RunFrame:
        """Take the REPORT of a frame that is not the batch's last, and return the frame that follows it."""
        if len(report) > _PLAIN_REPORT_LENGTH:
            self._reports.append((self._running, report))
        frame = self.rest.popleft()
        self._running = frame["number"]
        self._use_pictures(frame["picture"])
        if not self.rest:
            self._send_progress()
        return frame

    def end(self) -> None:
        """Drop the rest of the batch, if one is running, because the game has ended."""
        self.rest.clear()
        self._use_pictures("shown")
        self._send_progress()

    def _use_pictures(self, use: PictureUse) -> None:
        if use != self._picture_use:
            self._picture_use = use
            self._toolkit.use_pictures(use)

    def _send_progress(self) -> None:
        if self._running != self._reported_running:
            self._reported_running = self._running
            reports, self._reports = self._reports, []
            self._wire.send_plain({"kind": "passed", "running": self._running, "reports": reports})

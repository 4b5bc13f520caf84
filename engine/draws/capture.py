"""Keeps the capture of the cursor's frame, and the picture that a panel has built of it for the viewport."""

import itertools
from typing import TYPE_CHECKING, Any, assert_never

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Picture
from ..core.jobs import Job
from ..core.service import Service
from ..debugger.debugger import Debugger
from ..history.history import History
from ..history.previews import as_picture
from ..probe.draw_report import DrawReport, RefusedDraws
from ..probe.frame_request import FrameRequest
from ..probe.view_rules import View

if TYPE_CHECKING:
    from .model import FrameCapture, Pixels

_CAPTURING_SECONDS = 30  # Noting each call makes a frame far slower, which is no hang.

_serials = itertools.count(1)


class AnalysedCapture:
    """A frame's draw calls, with what has been computed from them so far."""

    def __init__(
        self, frame: "FrameCapture", version: tuple[int, int, int], path: str, presented: "Pixels | None"
    ) -> None:
        from .evidence import Evidence
        from .painter import Painter

        self.frame = frame
        self.version = version
        self.path = path
        self.serial = next(_serials)
        self.painter = Painter(frame)
        self.evidence = Evidence(frame, self.painter, presented)
        self.verdict: dict[str, Any] | None = None
        self.hints: list[dict[str, Any]] | None = None


class Captures(Service):
    """Captures the cursor's frame by replaying it, and caches the result until the game changes."""

    def __init__(self, engine: Engine, debugger: Debugger, history: History) -> None:
        self._engine = engine
        self._debugger = debugger
        self._background = history.background
        self._latest: AnalysedCapture | None = None
        self._picture: Picture | None = None
        history.previews.instead = lambda: self._picture if self._is_at_rest() else None

    @property
    def version(self) -> tuple[int, int, int]:
        """The cursor, the run and the journal's revision. A capture is valid while these stay the same."""
        return self._background.cursor, self._engine.run, self._engine.journal.revision

    @property
    def current(self) -> AnalysedCapture | None:
        return self._latest if self._latest is not None and self._latest.version == self.version else None

    def take(self, path: str = "") -> Job[AnalysedCapture]:
        """Return the capture of the cursor's frame. With PATH, it also says which calls are that object's."""
        capture = self.current
        if capture is None or path not in ("", capture.path):
            frame = yield from self.replay(self._engine.frame, path)
            previous = capture
            capture = AnalysedCapture(frame, self.version, path, self._presented())
            if previous is not None:
                capture.serial = previous.serial
                capture.hints = previous.hints
            self._latest = capture
            self._engine.views_changed()
        return capture

    def hints(self) -> Job[list[dict[str, Any]]]:
        """Return what could be cheaper in the frame. That may take a capture of the frame before it too."""
        from .hints import hints_of

        capture = yield from self.take()
        if capture.hints is None:
            number = capture.version[0]
            before = []
            if capture.frame.work and number > 1:
                before = (yield from self.replay(number - 1, "")).work
            capture.hints = hints_of(capture.frame, before)
        return capture.hints

    def verdict(self, path: str) -> Job[dict[str, Any]]:
        """Return whether the object at PATH can be seen, and why."""
        from .why_hidden import why_hidden

        capture = yield from self.take(path)
        if capture.frame.attribution_error:
            raise CommandError(capture.frame.attribution_error)
        if capture.verdict is None:
            capture.verdict = why_hidden(capture.frame, capture.painter, capture.evidence)
        return capture.verdict

    def show(self, count: int | None, overdraw: bool) -> None:
        """Show the picture after COUNT calls, or the OVERDRAW. With neither, show the game's own picture."""
        capture = self.current
        previous = self._picture
        self._picture = None
        if capture is not None and self._is_at_rest() and (count is not None or overdraw):
            total = len(capture.frame.calls)
            self._picture = as_picture(
                capture.painter.picture(total if count is None else min(max(0, count), total), overdraw)
            )
        if previous is not self._picture:
            self._engine.views_changed()

    def tick_ended(self) -> None:
        if self._latest is not None and self.current is None:
            self._latest = None
        if self._picture is not None and not self._is_at_rest():
            self.show(None, overdraw=False)

    def _presented(self) -> "Pixels | None":
        """Return the real picture, to check the calls against. A native game's needs no check."""
        import numpy as np

        game = self._engine.require_game()
        if game.capabilities.has_draw_lists:
            return None
        width, height, pixels = game.read_pixels()
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)

    def _is_at_rest(self) -> bool:
        engine = self._engine
        return (
            self.current is not None
            and engine.state != "running"
            and not engine.control.steps_left
            and engine.stop is None
        )

    def replay(self, number: int, path: str, owners: list[str] | None = None) -> Job["FrameCapture"]:
        """Capture frame NUMBER by running it again. PATH and OWNERS are as in a `DrawRequest`."""
        from .from_surfaces import frame_of
        from .model import MAX_CALLS, FrameCapture

        game = self._engine.require_game()
        # The calls' rectangles are on their own surfaces, so a rule for the screen does not apply to them.
        view = View(camera=self._debugger.selection.camera.value, rule=None, tracking=None)
        if not number:
            raise CommandError("frame 0 is the game's loading; step a frame first")
        request: FrameRequest = {
            "draws": {"path": path, "view": view, "owners": owners, "max_calls": MAX_CALLS, "size": game.size},
            "extra_seconds": _CAPTURING_SECONDS,
        }
        observations = yield from self._background.rerun("draw calls", number, request)
        report: DrawReport = observations.get("draws", RefusedDraws(kind="refused", reason="it did not end"))
        match report["kind"]:
            case "refused":
                raise CommandError(f"frame {number} cannot be captured: {report['reason']}")
            case "surfaces":
                frame = frame_of(report)
            case "native":
                assert isinstance(report["frame"], FrameCapture)
                frame = report["frame"]
            case _:
                assert_never(report)
        if game.facts().get("uses_gl") == "yes":
            frame.hidden_by = "the game's own GL calls"
        return frame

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

if TYPE_CHECKING:
    from .model import FrameCapture, Pixels

_CAPTURING_SECONDS = 30  # Noting each call makes a frame far slower, which is no hang.

_serials = itertools.count(1)


class Captured:
    def __init__(
        self, frame: "FrameCapture", moment: tuple[int, int, int], path: str, presented: "Pixels | None"
    ) -> None:
        from .evidence import Evidence
        from .painter import Painter

        self.frame, self.moment, self.path = frame, moment, path
        self.serial = next(_serials)
        self.painter = Painter(frame)
        self.evidence = Evidence(frame, self.painter, presented)
        self.verdict: dict[str, Any] | None = None
        self.hints: list[dict[str, Any]] | None = None


class Captures(Service):
    def __init__(self, engine: Engine, debugger: Debugger, history: History) -> None:
        self._engine, self._debugger = engine, debugger
        self._background = history.background
        self._kept: Captured | None = None
        self._picture: Picture | None = None
        history.previews.instead = lambda: self._picture if self._is_at_rest() else None

    @property
    def moment(self) -> tuple[int, int, int]:
        """A capture holds for as long as this does."""
        return self._background.cursor, self._engine.run, self._engine.journal.revision

    @property
    def current(self) -> Captured | None:
        return self._kept if self._kept is not None and self._kept.moment == self.moment else None

    def take(self, path: str = "") -> Job[Captured]:
        """With PATH, one that knows which calls are that object's."""
        if (kept := self.current) is None or path not in ("", kept.path):
            frame = yield from self._replay(self._engine.frame, path)
            earlier, kept = kept, Captured(frame, self.moment, path, self._presented())
            if earlier is not None:
                kept.serial, kept.hints = earlier.serial, earlier.hints
            self._kept = kept
            self._engine.views_changed()
        return kept

    def hints(self) -> Job[list[dict[str, Any]]]:
        from .hints import hints_of

        kept = yield from self.take()
        if kept.hints is None:
            number = kept.moment[0]
            before = (yield from self._replay(number - 1, "")).work if kept.frame.work and number > 1 else []
            kept.hints = hints_of(kept.frame, before)
        return kept.hints

    def verdict(self, path: str) -> Job[dict[str, Any]]:
        from .why_hidden import why_hidden

        kept = yield from self.take(path)
        if kept.frame.attribution_error:
            raise CommandError(kept.frame.attribution_error)
        if kept.verdict is None:
            kept.verdict = why_hidden(kept.frame, kept.painter, kept.evidence)
        return kept.verdict

    def show(self, count: int | None, overdraw: bool) -> None:
        """The picture after COUNT calls. With neither, the game's own."""
        kept, had, self._picture = self.current, self._picture, None
        if kept is not None and self._is_at_rest() and (count is not None or overdraw):
            most = len(kept.frame.calls)
            self._picture = as_picture(
                kept.painter.picture(most if count is None else min(max(0, count), most), overdraw)
            )
        if had is not self._picture:
            self._engine.views_changed()

    def tick_ended(self) -> None:
        if self._kept is not None and self.current is None:
            self._kept = None
        if self._picture is not None and not self._is_at_rest():
            self.show(None, overdraw=False)

    def _presented(self) -> "Pixels | None":
        """The real picture, to check the calls against. A native game's is made from its calls."""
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

    def _replay(self, number: int, path: str) -> Job["FrameCapture"]:
        from .from_pygame import frame_of
        from .model import MAX_CALLS, FrameCapture

        game, camera = self._engine.require_game(), self._debugger.selection.camera.value
        if not number:
            raise CommandError("frame 0 is the game's loading; step a frame first")
        request: FrameRequest = {
            "draws": {"path": path, "camera": camera, "max_calls": MAX_CALLS, "size": game.size},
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

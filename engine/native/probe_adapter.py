"""A native game as the probe sees it. A frame that may stop at a line runs in a greenlet, so that ticks go on."""

from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from ..core.game import LineStop, Outcome
from ..probe.debugging.breakpoint_hook import BreakpointHook
from ..probe.frame_request import DrawRequest, FrameRequest
from ..probe.line_report import StopReport
from ..probe.line_request import TraceRequest
from ..probe.objects.scope import Scope
from ..probe.probe import Capture, Probe
from ..probe.profiling.meter import INSIDE_ENGINE
from ..probe.questions import AssetQuestion, AssetResult
from ..probe.snapshots.digest import Digest
from ..render.draw import Draw
from .api import Game
from .importing import GameModules
from .services import CaptureFactory
from .views import NativeScreen

if TYPE_CHECKING:
    from greenlet import greenlet


class ProbeAdapter:
    """Is the probe's `Subject` for a native game, and runs the frames that are traced."""

    def __init__(
        self,
        modules: GameModules,
        breakpoints: BreakpointHook,
        screen: Callable[[], NativeScreen],
        new_capture: CaptureFactory,
        swap_image: Callable[[AssetQuestion], AssetResult],
        digest: Callable[[], Digest | None],
    ) -> None:
        self.digest = digest
        self._swap_image = swap_image
        self._new_capture = new_capture
        self.game = Game()
        self.screen = screen
        self.crashed_in: Sequence[FrameType] = ()
        self.stop: LineStop | None = None
        self.probe = Probe(self, modules.codebase, INSIDE_ENGINE, constants=None)
        self._modules = modules
        self._breakpoints = breakpoints
        self._draw: Draw | None = None
        self._frame: greenlet | None = None

    def variables(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return vars(self._modules.entry), {"game": self.game}, self._breakpoints.locals

    def stack(self) -> Sequence[FrameType]:
        return self.crashed_in

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        capture = self._new_capture(request, scope)
        self._draw = capture.draw
        return capture

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        return self._swap_image(question)

    def take_draw(self) -> Draw:
        """Return the `Draw` for the next `render`, which records its calls if a capture has begun."""
        draw, self._draw = self._draw, None
        return draw or Draw()

    def stopped(self, stop: StopReport) -> TraceRequest | None:
        assert self._frame is not None and self._frame.parent is not None  # noqa: PT018
        self.stop = LineStop.from_probe(stop)
        request: TraceRequest | None = self._frame.parent.switch(Outcome("ran"))
        return request

    def replaced(self) -> None:
        """Drop all references to the game's objects, because others have taken their place."""
        self.crashed_in = ()
        self._breakpoints.locals = {}
        self._draw = None
        self.probe.forget()

    def trace(self, work: Callable[[], Outcome], frame: int, request: FrameRequest) -> Outcome:
        """Run WORK under the line tracer. If `stop` is set afterwards, WORK has not ended and the outcome is void."""

        def traced(_: object) -> Outcome:
            self.probe.tracer.begin(frame, request)
            try:
                return work()
            finally:
                self.probe.tracer.end()

        if "trace" not in request:  # It cannot stop.
            return traced(None)
        from greenlet import getcurrent, greenlet

        self._frame = greenlet(traced)
        self._frame.gr_context = getcurrent().gr_context
        return self.resume(None)

    def resume(self, request: TraceRequest | None) -> Outcome:
        """Continue the traced frame until it ends or stops again."""
        assert self._frame is not None
        self.stop = None
        outcome: Outcome = self._frame.switch(request)
        return outcome

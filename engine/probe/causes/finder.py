"""Starts the trace that a frame's request asks for, and hands over its report. The rest is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING

from ..cause_report import ExplainRequest, Explanation, ScanReport, ScanRequest, ValueNow
from ..debugging.line_pokes import LinePokes
from ..line_request import ChangePoint
from ..objects.libraries import register_imported_libraries
from ..objects.paths import PathError
from ..objects.scope import Scope
from ..objects.summary import TooLarge
from ..reload.codebase import Codebase

if TYPE_CHECKING:
    from .changes import ChangeWatcher
    from .explain import Explainer
    from .scan import Scan


class CauseFinder:
    """Holds the trace of one frame, from its start until its report is taken."""

    def __init__(self, codebase: Codebase, scope_for: Callable[[Sequence[FrameType]], Scope]) -> None:
        self.trace: Scan | Explainer | None = None
        self._codebase = codebase
        self._scope_for = scope_for

    def begin(self, request: ScanRequest | ExplainRequest, stack: Sequence[FrameType], pokes: LinePokes) -> None:
        from .explain import Explainer
        from .scan import Scan

        register_imported_libraries()
        if "subject" in request:
            self.trace = Scan(self._codebase, request, self._scope_for)
        else:
            self.trace = Explainer(self._codebase, request, self._scope_for)
        self.trace.pokes = pokes if pokes.modules else None
        self.trace.begin(stack)

    def watch(self, points: list[ChangePoint], stack: Sequence[FrameType]) -> ChangeWatcher:
        """Begin to watch the values of data breakpoints."""
        from .changes import ChangeWatcher

        return ChangeWatcher(points, stack, self._scope_for)

    def lasting_path(self, path: str, scope: Scope) -> str:
        """Return the path by which a data breakpoint can watch the value at PATH, or raise `PathError`."""
        from .changes import lasting_path

        return lasting_path(path, scope)

    def take_report(self, stack: Sequence[FrameType]) -> ScanReport | Explanation | None:
        """Return what the trace has found. STACK is where the game stands, now that the frame has ended or crashed."""
        trace, self.trace = self.trace, None
        if trace is None:
            return None
        report = trace.report(stack)
        trace.release()
        return report

    def value_now(self, expression: str, may_evaluate: bool, scope: Scope) -> ValueNow | None:
        """Read EXPRESSION, or raise `PathError`. Unless MAY_EVALUATE, return None if that could run the game's code."""
        from .contents import Unreadable
        from .watched import Reading, bind_in_scope

        try:
            return Reading(bind_in_scope(expression, scope), may_evaluate).described()
        except PathError:
            return None
        except (TooLarge, Unreadable) as error:
            raise PathError(f"not known, because {error}") from None

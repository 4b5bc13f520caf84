"""Shows how often each line ran in the cursor's frame, and has the lines counted once the game is paused."""

from PySide6.QtCore import QObject, QTimer, Signal
from shiboken6 import isValid

from framescope.engine.debugger.queries import LineCountsQuery, LineCountsView
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.code_view import CodeView, Column
from ...common.query_client import QueryClient

COLUMN = "counts"

_DELAY_MS = 250  # Stepping or scrubbing must not wait for a count at every frame.
_NO_COUNTS = LineCountsView((0, 0, 0), {})
_ASK = "Click to find when it last ran."


def _short(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count // 1000}k" if count < 100_000 else f"{count / 1e6:.1f}M".lstrip("0")


class LineCounts(QObject):
    """Fills a column of CODE's gutter with the counts, and dims the lines that did not run."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, code: CodeView, target: Target) -> None:
        super().__init__(code)
        self.needs_asking = False  # More could be counted, but only if the user asks.
        self._code = code
        self._target = target
        self._file = ""
        self._view = _NO_COUNTS
        self._is_wanted = False
        self._last_requested: object = None
        self._queries = QueryClient(self, target, self._arrived, lambda error: self._show(_NO_COUNTS))
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.request)
        self._show(_NO_COUNTS)

    def refresh(self, status: Status, file: str) -> None:
        """Bring the counts of FILE up to date. With no FILE, show none."""
        if file != self._file:
            self._file = file
            self._show(_NO_COUNTS)
        if status.search is not None:  # It comes back to the same frame.
            return
        self._is_wanted = bool(file) and not (status.advancing or status.loading)
        if self._is_wanted:
            self._queries.ask(LineCountsQuery(file), status.revision)
        elif status.seeking is None:
            self._show(_NO_COUNTS)
        else:
            self._timer.stop()

    def suspend(self) -> None:
        """Request no count until the next `refresh`, because the panel is hidden."""
        self._is_wanted = False
        self._timer.stop()

    def request(self) -> None:
        """Have the lines counted now."""
        if self._is_wanted and not self._target.status().advancing:
            self._last_requested = self._view.moment, self._file
            self._target.send("lineCounts", self._file, on_reply=self._counted)

    def _counted(self, reply: Reply) -> None:
        if isValid(self) and not reply.ok:
            self.failed.emit(reply.error)

    def _arrived(self, view: LineCountsView) -> None:
        if self._is_wanted:
            self._show(view)

    def _show(self, view: LineCountsView) -> None:
        is_automatic = view.is_quick and self._last_requested != (view.moment, self._file)
        if not is_automatic:
            self._timer.stop()
        elif view.moment != self._view.moment or not self._timer.isActive():
            self._timer.start()
        self._view = view
        self.needs_asking = view.can_count and not is_automatic
        texts = {line: _short(count) for line, count in view.counts.items()}
        self._code.set_column(COLUMN, Column(texts, min_length=3, tip=self._tip))
        self._code.set_dimmed({line for line, count in view.counts.items() if not count})
        self.changed.emit()

    def _tip(self, line: int) -> str:
        count = self._view.counts.get(line)
        if count is None:
            return _ASK
        how_often = {0: "has not run", 1: "has run once"}.get(count, f"has run {count:,} times")
        return f"This line {how_often} in this frame. {_ASK}"

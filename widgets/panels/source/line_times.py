"""Shows each line's time in the frames that `hotspots` last measured."""

from PySide6.QtCore import QObject

from framescope.engine.profiler.queries import LineTime, LineTimes, LineTimesQuery
from framescope.engine.target.protocol import Target

from ...common.code_view import CodeView, Column
from ...common.query_client import QueryClient

COLUMN = "times"

_MIN_SHARE_SHOWN = 0.002  # of the frame. A sample or two is no figure.


def _short(ms: float) -> str:
    return f"{ms:.2f}" if ms < 9.995 else f"{ms:.0f}"


class LineTimesColumn(QObject):
    """Fills a column of CODE's gutter with milliseconds. There is none until something has been measured."""

    def __init__(self, code: CodeView, target: Target) -> None:
        super().__init__(code)
        self._code = code
        self._query: LineTimesQuery | None = None
        self._times = LineTimes()
        self._by_line: dict[int, LineTime] = {}
        self._queries = QueryClient(self, target, self._show, lambda error: self._show(LineTimes()))

    def use_version(self, file: str, digest: str) -> None:
        """Follow the text that is now shown, which is the version of FILE with that DIGEST."""
        self._query = LineTimesQuery(file, digest)
        self._show(LineTimes())
        self.refresh(object())

    def refresh(self, revision: object) -> None:
        """Bring the times up to date, if REVISION has changed."""
        if self._query is not None:
            self._queries.ask(self._query, revision)

    def _show(self, times: LineTimes) -> None:
        if times == self._times:
            return
        self._times = times
        least_ms = max(0.005, _MIN_SHARE_SHOWN * times.frame_ms)
        self._by_line = {row.line: row for row in times.lines if row.total_ms >= least_ms}
        texts = {line: _short(row.total_ms) for line, row in self._by_line.items()}
        self._code.set_column(COLUMN, Column(texts, "warning", tip=self._tip) if texts else None)

    def _tip(self, line: int) -> str:
        row = self._by_line.get(line)
        if row is None:
            return ""
        times = self._times
        return (
            f"{row.total_ms:.3f} ms a frame, or {row.total_ms / times.frame_ms:.0%}, in frames {times.first:,} to "
            f"{times.last:,}. Without the Python functions that it calls, {row.self_ms:.3f} ms."
        )

"""The commands and the queries for logs."""

import itertools
import re
from typing import Any

from ..core.commands.registry import Shown, SourceLine, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted, quoted
from ..core.jobs import Job
from ..core.query import answers
from ..history.history import History
from ..probe.line_report import LogEntry
from ..probe.line_request import Leg
from .line_logs import LineLog, LineLogs
from .line_seeker import LineSeeker, Moment
from .places import Places, place_of, place_text, split_place
from .queries import LogLane, LogLanesQuery, LogRow, LogRows, LogRowsQuery, LogsQuery, LogView
from .samples import as_plain, as_text, checked, error_in

_MAX_SHOWN = 20  # values, in the console
_MAX_ROWS = 500  # in one query
_MAX_LANES = 4
_MAX_COLUMNS = 2000


def _listing(logs: list[dict[str, Any]]) -> str:
    lines = (f"{row['number']}  {row['text']}  {counted(row['values'], 'value')}  {row['error']}" for row in logs)
    return "\n".join(map(str.rstrip, lines)) or "no logs"


def _values_text(log: LineLog) -> str:
    left_out = len(log.entries) - _MAX_SHOWN
    lines = [f"({left_out:,} earlier values are in the Logs panel)"] if left_out > 0 else []
    lines += [f"frame {entry.frame}: {as_text(entry.value)}" for entry in log.entries[-_MAX_SHOWN:]]
    return "\n".join(lines) or f"nothing has been logged at {log.place} so far"


def _row(entry: LogEntry) -> dict[str, Any]:
    error = error_in(entry.value)
    return {"frame": entry.frame, "value": as_plain(entry.value), **({"error": error} if error else {})}


def _split_condition(text: str) -> tuple[str, str]:
    """Split `EXPRESSION if CONDITION`, which is no Python, as it has no `else`."""
    try:
        return checked(text), ""
    except CommandError:
        for word in re.finditer(r"\sif\s", text):
            try:
                return checked(text[: word.start()]), checked(text[word.end() :])
            except CommandError:
                continue
        raise


class LogCommands:
    """Adds, lists and removes logs, and goes to their values."""

    def __init__(self, engine: Engine, history: History, places: Places, logs: LineLogs, lines: LineSeeker) -> None:
        self._engine = engine
        self._history = history
        self._places = places
        self._logs = logs
        self._lines = lines

    @command("logAt", at_line=True)
    def log_at(self, place: SourceLine) -> Job[Shown]:
        """Log a value each time that a line runs, in the past too. PLACE is FILE:LINE EXPRESSION [if CONDITION]."""
        typed, text = split_place(place)
        if not text:
            raise CommandError(f"expected an expression after {quoted(place)}, as in `logAt game.py:12 self.rect`")
        expression, condition = _split_condition(text)
        line = yield from self._places.find(typed)
        known = list(self._logs.logs)
        log = self._logs.add(line, expression, condition)
        self._engine.views_changed()
        try:
            yield from self._lines.coming_back(self._logs.fill(log))
        except CommandError:
            if log not in known and not log.entries and log in self._logs.logs:
                self._logs.logs.remove(log)
            raise
        return Shown([_row(entry) for entry in log.entries], _values_text(log))

    @command("logs", any_time=True, show=_listing)
    def logs(self) -> list[dict[str, Any]]:
        """List the logs, with their numbers. The same `logAt` again gives a log's values."""
        return [
            {
                "number": log.number,
                "text": f"{log.place} {log}",
                "file": log.place.file,
                "line": log.place.line,
                "values": len(log.entries),
                "error": log.error,
            }
            for log in self._logs.logs
        ]

    @command("unlog", any_time=True)
    def unlog(self, number: int | None = None) -> None:
        """Drop a log, by its number. Alone: drop them all."""
        dropped = self._logs.logs if number is None else [self._logs.require(number)]
        self._logs.logs[:] = [log for log in self._logs.logs if log not in dropped]

    @command("fillLogs", at_line=True)
    def fill_logs(self) -> Job[None]:
        """Replay the frames that a log lacks: after an edit in the past, or new ones if it calls something."""

        def fill() -> Job[None]:
            for log in list(self._logs.logs):
                if self._logs.has_gaps(log):
                    yield from self._logs.fill(log)

        return self._lines.coming_back(fill())

    @command("seekLog", at_line=True, show=place_text)
    def seek_log(self, number: int, frame: int, nth: int = 1) -> Job[dict[str, Any] | None]:
        """Stop where the log NUMBER took its NTH value in FRAME, or in the nearest frame that has one."""
        log = self._logs.require(number)
        first = log.nearest(frame)
        if first is None:
            raise CommandError(f"log {number} has no values")
        frame = log.entries[first].frame
        count = log.index_at(frame + 1) - first
        if not 0 < nth <= count:
            raise CommandError(f"log {number} has {counted(count, 'value')} in frame {frame}, and no number {nth}")
        entry = log.entries[first + nth - 1]
        route = (Leg("line", entry.hit, log.place.file, entry.line),)
        return place_of((yield from self._lines.go_again(Moment(frame, route))))

    @answers(LogsQuery)
    def log_views(self, query: LogsQuery) -> tuple[LogView, ...]:
        cursor = self._history.background.cursor + (self._engine.stop is not None)
        is_quick = not self._history.seeker.why_restarts and self._history.seeker.found is None
        return tuple(
            LogView(
                log.number,
                str(log),
                log.place.file,
                log.place.line,
                len(log.entries),
                log.revision,
                range_at_cursor=(log.index_at(cursor), log.index_at(cursor + 1)),
                error=log.error,
                has_gaps=self._logs.has_gaps(log),
                fills_by_itself=is_quick and not log.is_live,
            )
            for log in self._logs.logs
        )

    @answers(LogRowsQuery)
    def log_rows(self, query: LogRowsQuery) -> LogRows:
        log = next((log for log in self._logs.logs if log.number == query.number), None)
        start = max(0, query.start)
        if log is None:  # It has just been removed.
            return LogRows(query.number, 0, start, ())
        rows = [
            LogRow(
                entry.frame, index - log.index_at(entry.frame) + 1, as_text(entry.value), bool(error_in(entry.value))
            )
            for index, entry in enumerate(log.entries[start : start + min(query.count, _MAX_ROWS)], start)
        ]
        return LogRows(log.number, log.revision, start, tuple(rows))

    @answers(LogLanesQuery)
    def log_lanes(self, query: LogLanesQuery) -> tuple[LogLane, ...]:
        columns = min(max(1, query.columns), _MAX_COLUMNS)
        # As in an input's lane, a column has the frames after its left edge, and at least one.
        edges = [query.first + column * (query.last - query.first) // columns for column in range(columns + 1)]
        spans = [(left + (left > 0), max(right, left + 1)) for left, right in itertools.pairwise(edges)]
        lanes = []
        for log in self._logs.logs[-_MAX_LANES:]:
            mask = bytes(log.index_at(first) < log.index_at(last + 1) for first, last in spans)
            index = None if query.pointed is None else log.nearest(query.pointed)
            text = ""
            if index is not None and log.entries[index].frame == query.pointed:
                text = f"{log} = {as_text(log.entries[index].value)}"
            lanes.append(LogLane(log.number, mask, text))
        return tuple(lanes)

"""Logs: the value of an expression each time that a line ran, over the whole history and from then on."""

import ast
import bisect
import itertools
from collections.abc import Iterator
from operator import itemgetter

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.service import Service
from ..history.background_replay import ReplayTask, Stretch
from ..history.history import History
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport, LogEntry
from ..probe.line_request import LogRequest
from .line_search import why_not_load_again
from .places import Place
from .samples import error_in, is_fatal

MAX_LOGS = 16
MAX_VALUES = 100_000  # of one log

_READING_CALLS = {"len", "abs", "round", "int", "float", "bool", "type", "isinstance"}
_ITERATING = (ast.comprehension, ast.Starred, ast.In, ast.NotIn)  # These use up an iterator that they are given.
_frame_of = itemgetter(0)


def only_reads(expression: str) -> bool:
    """Return whether EXPRESSION neither calls nor iterates. The probe checks for the calls that do not show."""
    for node in ast.walk(ast.parse(expression or "None", mode="eval")):
        is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") not in _READING_CALLS
        if is_call or isinstance(node, _ITERATING):
            return False
    return True


class LineLog:
    """One log, with the values that are known."""

    def __init__(self, number: int, place: Place, expression: str, condition: str) -> None:
        self.number = number
        self.place = place
        self.expression = expression
        self.condition = condition
        self.is_live = only_reads(expression) and only_reads(condition)  # If not, it runs only in its own replays.
        self.entries: list[LogEntry] = []  # in the order that they ran
        self.error = ""  # why it has ended
        self.revision = 0  # It grows when entries are replaced, and not when they are only added at the end.
        self._is_known = bytearray()  # by frame

    def __str__(self) -> str:
        return f"{self.expression} if {self.condition}" if self.condition else self.expression

    def needs_frame(self, frame: int) -> bool:
        return not self.error and not (frame < len(self._is_known) and self._is_known[frame])

    def first_unknown(self, start: int) -> int:
        """Return the first frame from START on whose values are not known."""
        found = self._is_known.find(0, start)
        return found if found >= 0 else max(start, len(self._is_known))

    def index_at(self, frame: int) -> int:
        """Return the index of the first entry that is in FRAME or after it."""
        return bisect.bisect_left(self.entries, frame, key=_frame_of)

    def nearest(self, frame: int) -> int | None:
        """Return the index of the first entry of the frame that is nearest to FRAME."""
        index = self.index_at(frame)
        around = [entry.frame for entry in self.entries[max(0, index - 1) : index + 1]]
        return self.index_at(min(around, key=lambda other: abs(other - frame))) if around else None

    def request(self) -> LogRequest:
        point = self.place.as_point(self.number, self.expression)
        room = MAX_VALUES - len(self.entries) + 1
        return {"point": point, "condition": self.condition, "may_call_game": not self.is_live, "room": room}

    def take(self, first: int, last: int, entries: list[LogEntry]) -> None:
        """Store the ENTRIES of the frames from FIRST to LAST."""
        start = self.index_at(first)
        self.revision += start < len(self.entries)
        self.entries[start : self.index_at(last + 1)] = entries
        self._is_known.extend(bytes(max(0, last + 1 - len(self._is_known))))
        self._is_known[first : last + 1] = b"\1" * (last + 1 - first)
        if entries and is_fatal(entries[-1].value):
            self.error = f"it ended in frame {entries[-1].frame}: {error_in(entries[-1].value)}"
        elif len(self.entries) > MAX_VALUES:
            del self.entries[MAX_VALUES:]
            self.error = (
                f"it ended in frame {self.entries[-1].frame}, as a log holds at most {MAX_VALUES:,} values. "
                "`EXPRESSION if CONDITION` logs fewer"
            )

    def forget(self, frame: int) -> None:
        """Drop the values after FRAME."""
        del self._is_known[frame + 1 :]
        if (start := self.index_at(frame + 1)) < len(self.entries):
            del self.entries[start:]
            self.revision += 1
            self.error = ""


class LineLogs(Service):
    """Holds the logs, has each frame add to them, and fills in the frames that they lack by a replay."""

    def __init__(self, engine: Engine, history: History) -> None:
        self.logs: list[LineLog] = []
        self._engine = engine
        self._history = history
        self._background = history.background
        self._numbers = itertools.count(1)
        self._task: ReplayTask | None = None
        self._filled: LineLog | None = None  # by that task

    @property
    def last_frame(self) -> int:
        """The last frame that a replay can log. A frame that crashed counts, and one that hung does not."""
        journal = self._engine.replay.history
        has_crashed = journal.ending is not None and journal.ending.state == "crashed"
        return min(len(journal), journal.newest + has_crashed)

    def add(self, place: Place, expression: str, condition: str) -> LineLog:
        """Return the log of EXPRESSION at PLACE, adding it if it is new."""
        for log in self.logs:
            if (log.place, log.expression, log.condition) == (place, expression, condition):
                return log
        if len(self.logs) >= MAX_LOGS:
            raise CommandError(f"there can be at most {MAX_LOGS} logs; `unlog` removes one")
        self.logs.append(LineLog(next(self._numbers), place, expression, condition))
        return self.logs[-1]

    def require(self, number: int) -> LineLog:
        """Return the log with that NUMBER."""
        log = next((log for log in self.logs if log.number == number), None)
        if log is None:
            raise CommandError(f"there is no log {number}; `logs` lists them")
        return log

    def has_gaps(self, log: LineLog) -> bool:
        """Return whether LOG lacks some frame after the loading."""
        return not log.error and log.first_unknown(1) <= self.last_frame

    def fill(self, log: LineLog) -> Job[None]:
        """Replay the frames that LOG lacks. The other logs that only read gain those frames too."""
        engine = self._engine
        yield from engine.until_between_frames()
        first = log.first_unknown(0)
        if first == 0 and (why_not := why_not_load_again(engine, self._history)):
            engine.log.warning(f"the lines that ran while the game loaded are not logged, because {why_not}")
            first = log.first_unknown(1)
        last = self.last_frame
        if log.error or first > last:
            return
        self._filled = log
        was_live = log.is_live
        self._task = ReplayTask(
            f"Logging {log}",
            [Stretch(first - 1, last, may_batch=True, may_crash=True)],
            last - first + 1,
            has_side_effects=not log.is_live,
            is_done=lambda: bool(log.error) or log.is_live != was_live,
            divergence_hint="" if log.is_live else ". The expression may have changed the game",
        )
        try:
            yield from self._background.run(self._task)
        except CommandError:
            if (found := self._history.seeker.found) is not None and found.frame >= first:
                log.forget(found.frame - 1 if log.is_live else first - 1)
            raise
        if log.is_live != was_live:
            yield from self.fill(log)

    def forget(self, frame: int) -> None:
        """Drop the values after FRAME."""
        for log in self.logs:
            log.forget(frame)

    def follow(self, sources: dict[str, bytes]) -> None:
        """Move each log to where its line is in SOURCES, which have been reloaded."""
        for log in self.logs:
            if log.place.file in sources:
                log.place = log.place.moved_to(sources[log.place.file])

    def add_to_request(self, request: FrameRequest) -> None:
        if self.logs:
            self._add_logs(self._engine.frame + 1, request)

    def add_to_loading(self, request: FrameRequest) -> None:
        self._add_logs(0, request)

    def plan_batch(self, batch: Batch) -> None:
        for log in self._running():
            if not log.needs_frame(batch.first):  # So it is not in the batch's request.
                batch.end_before(log.needs_frame)
            batch.skips_drawing &= log.is_live  # A call may read the screen.

    def lines_traced(self, report: LineReport) -> None:
        if self._engine.replay.divergence is not None and self._engine.replay.mode != "live":
            return
        by_number = {log.number: log for log in self.logs}
        for number, entries in report.get("logs", ()):
            if (log := by_number.get(number)) is None or log.error:
                continue
            if number in report.get("refused_logs", ()):
                log.is_live = False
            else:
                log.take(*report["frames"], [LogEntry(*entry) for entry in entries])
                if log.error:
                    self._engine.log.warning(f"the log of {log} at {log.place}: {log.error}")

    def _running(self) -> Iterator[LineLog]:
        """Yield the logs that may be evaluated now. Another feature's replay gets none, as it may measure or trace."""
        if not self._background.is_active:
            yield from (log for log in self.logs if log.is_live)
        elif self._task is not None and self._background.task is self._task:
            if self._task.has_side_effects:  # One such log could change what another sees.
                yield from (log for log in self.logs if log is self._filled)
            else:
                yield from (log for log in self.logs if log.is_live)

    def _add_logs(self, frame: int, request: FrameRequest) -> None:
        if logs := [log.request() for log in self._running() if log.needs_frame(frame)]:
            request["logs"] = logs

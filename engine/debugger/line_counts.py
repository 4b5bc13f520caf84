"""How often each line ran in the cursor's frame, for `lineCounts` and the Source panel."""

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.query import answers
from ..history.history import History
from .answers import until_arrived
from .line_search import LineSearch
from .line_seeker import LineSeeker
from .places import Places
from .queries import LineCountsQuery, LineCountsView


def _listing(rows: list[dict[str, int]]) -> str:
    return "\n".join("{line:>5}  {count:,}".format(**row) for row in rows if row["count"]) or "no line of it ran"


class LineCounts:
    """Counts a frame's lines in a replay, and keeps the counts of the latest frame that it was asked about."""

    def __init__(self, engine: Engine, history: History, places: Places, lines: LineSeeker, search: LineSearch) -> None:
        self._engine = engine
        self._seeker = history.seeker
        self._places = places
        self._lines = lines
        self._search = search
        self._frame = -1
        self._counts: dict[str, dict[int, int]] = {}  # by file, and then by line
        self._revision = 0  # It grows when frames are to be recomputed.

    def forget(self, frame: int) -> None:
        """Drop what is known of the frames after FRAME."""
        self._revision += 1
        if frame < self._frame:
            self._counts = {}

    @command("lineCounts", at_line=True, show=_listing)
    def line_counts(self, file: Expression) -> Job[list[dict[str, int]]]:
        """Count how often each line of FILE ran in the cursor's frame, or so far in one that is stopped at a line."""
        engine = self._engine
        file = self._places.file_named(file.strip().strip("\"'"))
        now = self._lines.now()
        if engine.stop is not None:
            if engine.stop.line_before is None:
                yield from self._lines.go_again(now, counts_lines=True)
            counts = yield from self._counts_at_line(file)
        elif why := self._why_unknown(now.frame):
            raise CommandError(f"not known, because {why}")
        else:
            counts = yield from self._search.counts(file, now.frame)
            self._counts = {**(self._counts if now.frame == self._frame else {}), file: counts}
            self._frame = now.frame
        return [{"line": line, "count": count} for line, count in counts.items()]

    @answers(LineCountsQuery)
    def counts_view(self, query: LineCountsQuery) -> Job[LineCountsView]:
        engine = self._engine
        yield from until_arrived(engine)
        frame = self._lines.now().frame
        moment = engine.run, self._revision, frame
        if (stop := engine.stop) is not None:
            counts = yield from self._counts_at_line(query.file)
            return LineCountsView(moment, counts, can_count=stop.line_before is None)
        if self._why_unknown(frame):
            return LineCountsView(moment, {})
        if frame == self._frame and query.file in self._counts:
            return LineCountsView(moment, self._counts[query.file])
        # The way back to a crash or an end is to run into it again, which may take a restart.
        is_cheap = frame > 0 and engine.state == "paused" and not self._seeker.why_restarts
        is_safe = self._seeker.found is None and not engine.require_game().has_open_resources
        is_safe &= not self._seeker.scheduler.has_unrepeatable
        return LineCountsView(moment, {}, can_count=True, is_quick=is_cheap and is_safe)

    def _counts_at_line(self, file: str) -> Job[dict[int, int]]:
        game = self._engine.require_game()
        return dict((yield from game.answer_to({"kind": "line_counts", "file": file}, holds=False)))

    def _why_unknown(self, frame: int) -> str:
        if any(edit.kind == "reload" for edit in self._engine.journal.edits.get(frame, ())):
            return "the code has been reloaded since this frame ran"
        return ""

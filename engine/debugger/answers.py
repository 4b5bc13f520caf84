"""Answers the debugger's queries, and converts the probe's answers to their typed results."""

import base64
from pathlib import Path

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import GameLibrary, StackEntry
from ..core.jobs import Job, Yield
from ..core.query import answers
from ..core.window_requests import Bitmap
from ..history.background_replay import BackgroundReplay
from ..probe.frame_request import NodeRequest
from ..probe.questions import EncodedPicture, HoverQuestion, InspectQuestion, TreeRow
from ..probe.source.anchors import anchored_line, lines_in, text_of
from ..probe.source.instrument import source_digest
from ..systems.storage.file_io import read_bytes
from .breakpoints import Breakpoint
from .debugger import MAX_NODES, Debugger
from .hot_reload import MAX_SOURCE_BYTES
from .line_logs import only_reads
from .queries import (
    BreakpointView,
    CurrentLineQuery,
    DescribeQuery,
    HoverQuery,
    InspectQuery,
    LastingPathQuery,
    ObjectPage,
    ObjectRow,
    ObjectRows,
    Plot,
    PlotsQuery,
    RowsQuery,
    SearchQuery,
    SearchResult,
    SourceFilesQuery,
    SourceQuery,
    SourceView,
    StackQuery,
    WatchesQuery,
    WatchList,
    WatchView,
)
from .samples import checked
from .watch_commands import describe_watch
from .watches import Watch

MAX_PLOTS = 4

_MAX_COLUMNS = 2000
_MAX_PICTURE_SIDE = 512


def until_arrived(engine: Engine) -> Job[None]:
    """Wait for any seek or load to end, because the frames that it passes through must not be shown."""
    while engine.control.seek_target is not None or engine.is_booting:
        yield Yield.WAITING


def as_bitmap(picture: EncodedPicture | None) -> Bitmap | None:
    """Decode PICTURE, if there is one."""
    return Bitmap(picture[0], picture[1], base64.b64decode(picture[2])) if picture else None


class DebuggerAnswers:
    """Handles the queries about objects, source, watches and breakpoints."""

    def __init__(self, engine: Engine, debugger: Debugger, background: BackgroundReplay) -> None:
        self._engine = engine
        self._debugger = debugger
        self._background = background

    @answers(RowsQuery)
    def rows(self, query: RowsQuery) -> Job[ObjectRows]:
        nodes: list[NodeRequest] = list(query.nodes[:MAX_NODES])
        game = yield from self._game()
        answer = yield from game.answer_to(
            {"kind": "rows", "nodes": nodes, "paths": list(query.paths[:MAX_NODES])}, holds=False
        )
        return ObjectRows(tuple(map(_page, answer["pages"])), tuple(map(_row, answer["rows"])))

    @answers(SearchQuery)
    def search(self, query: SearchQuery) -> Job[SearchResult]:
        game = yield from self._game()
        answer = yield from game.answer_to({"kind": "search", "text": query.text}, holds=False)
        return SearchResult(tuple(map(_row, answer["rows"])), answer["is_whole"])

    @answers(DescribeQuery)
    def describe(self, query: DescribeQuery) -> Job[ObjectRow]:
        game = yield from self._game()
        side = min(query.side, _MAX_PICTURE_SIDE)
        row = yield from game.answer_to({"kind": "describe", "path": query.path, "side": side}, holds=False)
        return _row(row)

    @answers(InspectQuery)
    def inspect(self, query: InspectQuery) -> Job[ObjectRow]:
        expression = checked(query.expression)
        game = yield from self._game()
        if not only_reads(expression) or ":=" in expression:
            self._engine.replay.evaluated.add(self._engine.frame)
            self._engine.notify_game_changed(is_ready=False)
            self._engine.views_changed()
        question: InspectQuestion = {"kind": "inspect", "expression": expression, "level": query.level}
        return _row((yield from game.answer_to(question)))

    @answers(LastingPathQuery)
    def lasting_path(self, query: LastingPathQuery) -> Job[str]:
        game = yield from self._game()
        return (yield from game.answer_to({"kind": "lasting_path", "path": query.path}, holds=False))

    @answers(StackQuery)
    def stack(self, query: StackQuery) -> Job[tuple[StackEntry, ...]]:
        game = yield from self._game()
        entries = yield from game.answer_to({"kind": "stack"}, holds=False)
        return tuple(StackEntry(**entry) for entry in entries)

    @answers(CurrentLineQuery)
    def current_line(self, query: CurrentLineQuery) -> Job[tuple[str, int] | None]:
        game = yield from self._game()
        entries = yield from game.answer_to({"kind": "stack"}, holds=False)
        return (entries[-1]["file"], entries[-1]["line"]) if entries else game.frame_entry_point()

    @answers(HoverQuery)
    def hover(self, query: HoverQuery) -> Job[ObjectRow | None]:
        game = yield from self._game()
        place: HoverQuestion = {
            "kind": "hover",
            "file": query.file,
            "line": query.line,
            "column": query.column,
            "level": query.level,
        }
        row = yield from game.answer_to(place, holds=False)
        return None if row is None else _row(row)

    @answers(SourceFilesQuery)
    def source_files(self, query: SourceFilesQuery) -> tuple[str, ...]:
        engine = self._engine
        if engine.game is None:
            return ()
        marked = [breakpoint.file for breakpoint in self._debugger.breakpoints]  # It may not be imported yet.
        data_files = sorted(file.file for file in engine.cvars.numbers.files.values())
        return tuple(dict.fromkeys([*engine.game.sources(), *filter(None, marked), *data_files]))

    @answers(SourceQuery)
    def source(self, query: SourceQuery) -> Job[SourceView]:
        file = query.file
        try:
            game = yield from self._game()
            loaded = yield from game.answer_to({"kind": "source", "files": [file]}, holds=False)
        except CommandError:
            loaded = {}
        try:
            on_disk = read_bytes(Path(file), MAX_SOURCE_BYTES)
        except CommandError:
            if file not in loaded:
                raise
            on_disk = base64.b64decode(loaded[file])
        source = base64.b64decode(loaded[file]) if file in loaded else on_disk
        digest = source_digest(source)
        stamp = f"{file} {digest}"
        breakpoints = {
            anchored_line(breakpoint.line, breakpoint.anchor, lines_in(source)): breakpoint.number
            for breakpoint in self._debugger.breakpoints
            if breakpoint.file == file
        }
        text = None if stamp == query.known_stamp else text_of(source)
        logs = (log.place for log in self._debugger.logs.logs if log.place.file == file)
        logged = tuple(place.moved_to(source).line for place in logs)
        return SourceView(stamp, text, source != on_disk, breakpoints, digest, logged)

    @answers(WatchesQuery)
    def watches(self, query: WatchesQuery) -> Job[WatchList]:
        yield from until_arrived(self._engine)
        watches = self._debugger.watches
        newest = self._engine.journal.newest
        return WatchList(
            tuple(_watch_view(watch, self._engine.frame) for watch in watches),
            tuple(map(_breakpoint_view, self._debugger.breakpoints)),
            has_gaps=any(not watch.fatal_error and watch.first_unknown() < newest for watch in watches),
        )

    @answers(PlotsQuery)
    def plots(self, query: PlotsQuery) -> tuple[Plot, ...]:
        first, last = query.first, query.last
        plotted = [watch for watch in self._debugger.watches if watch.style == "plot" and watch.parts]
        columns = min(max(1, query.columns), _MAX_COLUMNS, last - first + 1)
        return tuple(
            Plot(_watch_view(watch, self._background.cursor), first, last, columns, watch.ranges(first, last, columns))
            for watch in plotted[-MAX_PLOTS:]
        )

    def _game(self) -> Job[GameLibrary]:
        """Return the game, once it is at the frame that the user sees."""
        yield from until_arrived(self._engine)
        return self._engine.require_game()


def _row(row: TreeRow) -> ObjectRow:
    return ObjectRow(
        name=row["name"],
        path=row["path"],
        type=row["type"],
        text=row["text"],
        has_children=row.get("more", False),
        items=(row["items"][0], row["items"][1]) if "items" in row else None,
        literal=row.get("literal"),
        has_place=row.get("has_place", False),
        color=tuple(map(int, row["color"])) if "color" in row else None,
        picture=as_bitmap(row.get("picture")),
        changed=row.get("changed", False),
        label=row.get("label", ""),
        item_count=row.get("count", 0),
    )


def _page(page: list[TreeRow] | str) -> ObjectPage:
    return ObjectPage(error=page) if isinstance(page, str) else ObjectPage(tuple(map(_row, page)))


def _breakpoint_view(breakpoint: Breakpoint) -> BreakpointView:
    row = breakpoint.described()
    return BreakpointView(row["number"], row["kind"], row["text"], row["error"], row["hits"], breakpoint.options)


def _watch_view(watch: Watch, frame: int) -> WatchView:
    row = describe_watch(watch, frame)
    return WatchView(watch.expression, watch.style, row["text"], row["error"], isinstance(row["value"], list))

"""Answers the queries about the engine's own systems."""

import io

from ..core.cvars.number_file import heaviest
from ..core.engine import Engine
from ..core.jobs import Job
from ..core.listings import last_events, startup_steps
from ..core.log import LogLine
from ..core.query import answers
from ..core.timings import FrameTiming
from ..debugger.answers import until_arrived
from ..history.history import History
from ..native.services import GameServices
from ..systems.console.completion import Completer
from ..systems.content.decls import Record
from .queries import (
    Completions,
    CompletionsQuery,
    DeclsQuery,
    DeclView,
    EventsQuery,
    EventsView,
    ExpressionCompletionsQuery,
    FilesQuery,
    FileView,
    LogQuery,
    Names,
    NamesQuery,
    NameView,
    PixelQuery,
    Screenshot,
    ScreenshotQuery,
    SubsystemsQuery,
    SubsystemView,
    TimelineQuery,
    TimelineView,
    TimingsQuery,
)
from .timeline import Timeline

_MAX_DECL_SOURCE = 20_000
_MAX_EVENTS = 5000
_FILES_CACHE_MS = 1000
_PAST_TIMINGS = 150
_MAX_NUMBER_NAMES = 1000


class SystemAnswers:
    """Handles the queries about content, input, frame times, the log and the timeline."""

    def __init__(self, engine: Engine, history: History, services: GameServices, completer: Completer) -> None:
        self._engine = engine
        self._history = history
        self._services = services
        self._completer = completer
        self._timeline = Timeline(engine, history)
        self._files_cache: list[FileView] = []
        self._files_run: int | None = None
        self._files_expiry_ms = 0.0
        self._pixels_cache: tuple[int, tuple[int, int, bytes]] | None = None  # with its revision

    @answers(SubsystemsQuery)
    def subsystems(self, query: SubsystemsQuery) -> list[SubsystemView]:
        views = []
        for step in startup_steps(self._engine):
            facts = step.facts | step.live_facts()
            views.append(
                SubsystemView(step.name, step.state, step.began_ms, step.ms, step.detail, tuple(facts.items()))
            )
        return views

    @answers(FilesQuery)
    def files(self, query: FilesQuery) -> list[FileView]:
        now_ms = self._engine.time.real_ms()
        if self._files_run != self._engine.run or now_ms >= self._files_expiry_ms:
            self._files_cache = [
                FileView(name, copies[0].size, tuple(str(copy.place.path) for copy in copies))
                for name, copies in self._services.files.under().items()
            ]
            spent_ms = self._engine.time.real_ms() - now_ms
            self._files_run = self._engine.run
            self._files_expiry_ms = now_ms + max(_FILES_CACHE_MS, 100 * spent_ms)  # At most 1% of the time goes here.
        return self._files_cache

    @answers(DeclsQuery)
    def decls(self, query: DeclsQuery) -> list[DeclView]:
        return [_decl_view(record) for record in self._services.decls]

    @answers(EventsQuery)
    def events(self, query: EventsQuery) -> EventsView:
        queue = self._engine.events
        consumed = last_events(self._engine, min(max(0, query.count), _MAX_EVENTS), with_own=True)
        return EventsView(queue.pending, tuple(consumed), queue.dropped)

    @answers(TimelineQuery)
    def timeline(self, query: TimelineQuery) -> TimelineView:
        return self._timeline.view(query.span)

    @answers(TimingsQuery)
    def timings(self, query: TimingsQuery) -> list[FrameTiming]:
        engine = self._engine
        is_in_past = engine.replay.is_behind or engine.control.seek_target is not None
        if is_in_past and engine.control.paused and engine.replay.loop is None:
            end = self._history.seeker.destination + 1
            return [engine.original_timing(frame) for frame in range(max(1, end - _PAST_TIMINGS), end)]
        return list(engine.timings.recent)

    @answers(LogQuery)
    def log(self, query: LogQuery) -> list[LogLine]:
        return self._engine.log.since(0)

    @answers(CompletionsQuery)
    def completions(self, query: CompletionsQuery) -> Completions | Job[Completions]:
        return self._completer.complete(query.text)

    @answers(ExpressionCompletionsQuery)
    def expression_completions(self, query: ExpressionCompletionsQuery) -> Completions | Job[Completions]:
        if query.has_source_line:
            return self._completer.complete_source_line(query.text)
        return self._completer.complete_expression(query.text)

    @answers(NamesQuery)
    def names(self, query: NamesQuery) -> Job[Names]:
        engine = self._engine
        if not engine.is_seeking_or_in_frame and not engine.boot.busy:
            yield from engine.sync_cvars()
        variables = engine.cvars.with_changed_numbers()
        likely = heaviest((entry for _, entry in engine.cvars.numbers.entries() if entry.is_listed), _MAX_NUMBER_NAMES)
        helps = {variable.name: variable.help or variable.text[:80] for variable in variables}
        helps |= {entry.name: entry.help or str(entry.default) for entry in likely if entry.name not in helps}
        return Names(
            tuple(NameView(command.name, command.help, " " in command.usage) for command in engine.commands),
            tuple(NameView(name, help_text) for name, help_text in helps.items()),
        )

    @answers(ScreenshotQuery)
    def screenshot(self, query: ScreenshotQuery) -> Job[Screenshot]:
        from PIL import Image

        yield from until_arrived(self._engine)
        width, height, pixels = self._engine.require_game().read_pixels()
        image = Image.frombytes("RGB", (width, height), pixels)
        image.thumbnail((max(1, query.side),) * 2)
        encoded = io.BytesIO()
        image.save(encoded, "PNG")
        return Screenshot(encoded.getvalue(), image.size)

    @answers(PixelQuery)
    def pixel(self, query: PixelQuery) -> Job[bytes | None]:
        engine = self._engine
        yield from until_arrived(engine)
        if self._pixels_cache is None or self._pixels_cache[0] != engine.revision:
            self._pixels_cache = engine.revision, engine.require_game().read_pixels()
        width, height, pixels = self._pixels_cache[1]
        if not (0 <= query.x < width and 0 <= query.y < height):
            return None
        start = 3 * (query.y * width + query.x)
        return bytes(pixels[start : start + 3])


def _decl_view(record: Record) -> DeclView:
    problems = [record.problem] if record.problem else []
    problems += [f"It wins over the duplicate at {place}" for place in record.duplicates[:5]]
    return DeclView(
        type=record.type,
        name=record.name,
        state=record.state,
        file=record.copy.where if record.copy else "",
        line=record.block.line if record.block else 0,
        source=record.block.text[:_MAX_DECL_SOURCE] if record.block else "",
        problems=tuple(problems),
    )

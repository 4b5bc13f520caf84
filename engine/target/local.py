"""The `Target` for an engine in this process."""

from collections.abc import Callable
from typing import Any

from ..core.commands.buffer import Reply
from ..core.commands.parser import Statement
from ..core.commands.registry import Source
from ..core.cvars.value_types import Choice
from ..core.cvars.variable import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.game import Picture
from ..core.listings import last_events, startup_steps
from ..core.log import LogLine
from ..core.spec import GameSpec
from ..core.timings import FrameTiming
from ..core.window_requests import WindowRequests
from ..debugger.debugger import Debugger
from ..debugger.queries import Questions
from ..history.history import History
from ..native.runtime import NativeRuntime
from ..native.services import GameServices
from ..render.draw import DrawList
from ..systems.config.cvar_commands import CvarCommands
from ..systems.config.cvar_listing import flag_names
from ..systems.config.preset_commands import PresetCommands
from ..systems.console.completion import Completer
from ..systems.console.drop_down import DropDown, enter_line
from ..systems.content.decls import Record
from ..systems.input.key_router import KeyRouter
from .protocol import CvarView, DeclView, Display, EventsView, FileView, Span, Status, SubsystemView, TimelineView
from .timeline import Timeline
from .tool_mode import ToolMode

_LONGEST_SOURCE = 20_000
_FILES_KEPT_MS = 1000
_FRAMES_IN_THE_PAST = 150


class LocalTarget:
    def __init__(
        self,
        engine: Engine,
        spec: GameSpec,
        services: GameServices,
        console: DropDown,
        router: KeyRouter,
        tools: ToolMode,
        cvar_commands: CvarCommands,
        keeping: PresetCommands,
        completer: Completer,
        history: History,
        debugger: Debugger,
        questions: Questions,
        native: NativeRuntime,
    ) -> None:
        self.wake: Callable[[], None] = lambda: None  # The host's way to be told that a tick is wanted.
        self.nudge: Callable[[], None] = lambda: None  # The same, for a tick that will change nothing.
        self.router = router
        self._engine = engine
        self._spec = spec
        self._services = services
        self._console = console
        self._tools = tools
        self._cvar_commands = cvar_commands
        self._keeping = keeping
        self._completer = completer
        self._history = history
        self._debugger = debugger
        self._questions = questions
        self._native = native
        self._timeline = Timeline(engine, history)
        self._picture_error = ""
        self._views: dict[Variable, tuple[object, CvarView]] = {}
        self._files: list[FileView] = []
        self._files_read: tuple[int, float] | None = None

    def send(
        self, *words: str, source: Source = Source.PANELS, on_reply: Callable[[Reply], None] | None = None
    ) -> None:
        self._engine.buffer.submit([Statement(words)], source, on_reply)
        self.wake()

    def enter(self, text: str) -> None:
        enter_line(self._engine, text)
        self.wake()

    def complete(self, text: str, on_offers: Callable[[list[str]], None]) -> None:
        on_offers(self._completer.complete(text))

    def ask(self, question: str, fields: dict[str, Any], on_reply: Callable[[Reply], None]) -> None:
        self._questions.ask(question, fields, on_reply)
        self.nudge()

    def status(self) -> Status:
        engine, game, debugger = self._engine, self._engine.game, self._debugger
        background, seek_target = self._history.background, engine.control.seek_target
        frame = background.cursor  # The frames that a background replay goes through are not shown.
        seeking = None if seek_target is None else (self._history.seeker.origin, seek_target)
        if background.is_active:
            seeking = frame, frame
        return Status(
            state=engine.state,
            kind=self._spec.kind,
            capabilities=self._spec.capabilities,
            title=game.title if game else self._spec.name,
            loading=engine.boot.busy,
            stepping=engine.control.steps_left > 0,
            frame=frame,
            time_ms=engine.journal.time_ms(min(frame, len(engine.journal))),
            size=game.size if game else (0, 0),
            speed=engine.time.speed,
            budget_ms=game.budget_ms if game else 0,
            engine_fps=engine.clock.fps,
            seed=engine.journal.seed,
            held_keys=(*engine.events.down, *self.router.swallowed),
            focused=engine.active,
            can_undo=bool(self._cvar_commands.undoable),
            can_redo=bool(self._cvar_commands.redoable),
            failure=background.failure_at_cursor if background.is_active else engine.failure,
            tool=self._tools.asked_for,
            presets=self._keeping.recent,
            newest=engine.journal.newest - (engine.control.is_busy and engine.replay.mode == "live"),
            seeking=seeking,
            loop=engine.replay.loop,
            divergence=str(divergence) if (divergence := engine.replay.divergence) and divergence.cause else "",
            outdated=engine.log.outdated,
            revision=engine.revision,
            stop=engine.stop,
            search=background.progress,
            notice=debugger.notices.current,
            selected=debugger.selection.path,
            picked_pixel=debugger.selection.pixel,
            overlays=debugger.selection.overlays,
            has_watches=bool(debugger.watches),
            wants_line=game is not None and game.is_waiting_for_line,
        )

    def stand_in(self) -> Picture | None:
        return self._history.previews.stand_in()

    def draw_list(self) -> DrawList | None:
        return self._native.draw_list

    def timeline(self, span: Span) -> TimelineView:
        return self._timeline.view(span)

    def picture(self) -> Picture | None:
        try:
            return self.stand_in() or (self._engine.game.picture() if self._engine.game else None)
        except FatalError as error:
            if str(error) != self._picture_error:
                self._picture_error = str(error)
                self._engine.log.error(f"the game cannot be shown: {error}")
            return None

    def display(self) -> Display:
        screen, console = self._services.graphics.cvars, self._console
        window_requests = self._engine.game.window_requests if self._engine.game else WindowRequests()
        outlines = self._debugger.selection.outlines(self._history.seeker.destination)
        return Display(
            screen.gamma.value, screen.brightness.value, console.view(), console.fps_text(), window_requests, outlines
        )

    def timings(self) -> list[FrameTiming]:
        """At rest in the past, they are those up to the cursor as they first ran."""
        engine, cursor = self._engine, self._history.seeker.destination
        if (
            (engine.replay.is_behind or engine.control.seek_target is not None)
            and engine.control.paused
            and engine.replay.loop is None
        ):
            return [
                engine.original_timing(frame) for frame in range(max(1, cursor + 1 - _FRAMES_IN_THE_PAST), cursor + 1)
            ]
        return list(engine.timings.recent)

    def cvars(self) -> list[CvarView]:
        if self._engine.game is not None and self._engine.control.seek_target is None:
            self._engine.game.refresh_cvars()  # The answer shows in the next snapshot.
        # A hosted game may have thousands, so only those that changed are described again.
        earlier, self._views = self._views, {}
        notes = self._engine.game.restart_notes() if self._engine.game else {}
        for variable in self._engine.cvars:
            name, known = variable.name, earlier.get(variable)
            state = (
                variable.value,
                variable.default,
                variable.flags,
                self._is_changed(variable),
                notes.get(name, ""),
            )
            self._views[variable] = known if known and known[0] == state else (state, self._view(variable, state[-1]))
        return [view for _, view in self._views.values()]

    def subsystems(self) -> list[SubsystemView]:
        return [
            SubsystemView(step.name, step.state, step.began_ms, step.ms, step.detail, tuple(facts.items()))
            for step in startup_steps(self._engine)
            for facts in [step.facts | step.live_facts()]
        ]

    def files(self) -> list[FileView]:
        run, now_ms = self._engine.run, self._engine.time.real_ms()
        if self._files_read is None or self._files_read[0] != run or now_ms >= self._files_read[1]:
            self._files = [
                FileView(name, copies[0].size, tuple(str(copy.place.path) for copy in copies))
                for name, copies in self._services.files.under().items()
            ]
            spent_ms = self._engine.time.real_ms() - now_ms
            self._files_read = run, now_ms + max(_FILES_KEPT_MS, 100 * spent_ms)
        return self._files

    def decls(self) -> list[DeclView]:
        return [_decl_view(record) for record in self._services.decls]

    def events(self, most: int) -> EventsView:
        queue = self._engine.events
        return EventsView(queue.pending, tuple(last_events(self._engine, most, with_own=True)), queue.dropped)

    def log(self, after_serial: int) -> tuple[int, list[LogLine]]:
        return self._engine.log.cleared_at, self._engine.log.since(after_serial)

    def _is_changed(self, variable: Variable) -> bool:
        """The cursor may be before the change."""
        is_yet_to_come = self._engine.replay.is_behind and variable.value == variable.default
        return variable.name in self._engine.cvars.overrides and not is_yet_to_come

    def _view(self, variable: Variable, restart_note: str) -> CvarView:
        kind = variable.type
        return CvarView(
            name=variable.name,
            group=variable.group,
            type=kind.name,
            value=variable.value,
            text=variable.text,
            default=variable.default,
            default_text=kind.format(variable.default),
            minimum=variable.minimum,
            maximum=variable.maximum,
            choices=tuple(kind.completions()) if isinstance(kind, Choice) else (),
            help=variable.help,
            flags=flag_names(variable),
            origin=variable.origin,
            changed=self._is_changed(variable),
            editable=not variable.flags & (CvarFlag.READONLY | CvarFlag.INIT),
            restart_note=restart_note,
        )


def _decl_view(record: Record) -> DeclView:
    problems = (
        *filter(None, [record.problem]),
        *(f"It wins over the duplicate at {at}" for at in record.duplicates[:5]),
    )
    line, source = (record.block.line, record.block.text[:_LONGEST_SOURCE]) if record.block else (0, "")
    return DeclView(
        record.type, record.name, record.state, record.copy.where if record.copy else "", line, source, problems
    )

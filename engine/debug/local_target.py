"""The `Target` for an engine in this process."""

from collections.abc import Callable

from ..core.buffer import Reply
from ..core.commands import Source
from ..core.cvar import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.game import Picture
from ..core.log import LogLine
from ..core.script import Statement
from ..core.spec import GameSpec
from ..core.timings import FrameTiming
from ..core.values import Choice
from .completion import complete
from .cvar_commands import CvarCommands, flag_names
from .target import CvarView, EventsView, Status, SubsystemView


class LocalTarget:
    def __init__(self, engine: Engine, spec: GameSpec, cvar_commands: CvarCommands) -> None:
        self.wake: Callable[[], None] = lambda: None  # The host's way to be told that a tick is wanted.
        self._engine = engine
        self._spec = spec
        self._cvar_commands = cvar_commands
        self._picture_error = ""
        self._views: dict[Variable, CvarView] = {}

    def send(
        self, *words: str, source: Source = Source.PANELS, on_reply: Callable[[Reply], None] | None = None
    ) -> None:
        self._engine.buffer.submit([Statement(words)], source, on_reply)
        self.wake()

    def enter(self, text: str) -> None:
        self._engine.log.write("command", text)
        self._engine.buffer.submit(self._engine.buffer.parse(text), Source.CONSOLE)
        self.wake()

    def complete(self, text: str) -> list[str]:
        return complete(self._engine, text)

    def status(self) -> Status:
        engine, game = self._engine, self._engine.game
        return Status(
            state=engine.state,
            kind=self._spec.kind,
            title=game.title if game else self._spec.name,
            loading=engine.boot.busy,
            stepping=engine.steps_left > 0,
            frame=engine.frame,
            time_ms=engine.journal.time_ms(engine.frame),
            size=game.size if game else (0, 0),
            speed=engine.time.speed,
            budget_ms=game.budget_ms if game else 0,
            engine_fps=engine.clock.fps,
            seed=engine.journal.seed,
            held_keys=tuple(engine.events.down),
            focused=engine.active,
            can_undo=bool(self._cvar_commands.undoable),
            can_redo=bool(self._cvar_commands.redoable),
            failure=engine.failure,
        )

    def picture(self) -> Picture | None:
        try:
            return self._engine.game.picture() if self._engine.game else None
        except FatalError as error:
            if str(error) != self._picture_error:
                self._picture_error = str(error)
                self._engine.log.error(f"the game cannot be shown: {error}")
            return None

    def timings(self) -> list[FrameTiming]:
        return list(self._engine.timings.recent)

    def cvars(self) -> list[CvarView]:
        if self._engine.game is not None:
            self._engine.game.refresh_cvars()  # The answer shows in the next snapshot.
        # A hosted game may have thousands, so only those that changed are described again.
        earlier, self._views = self._views, {}
        for variable in self._engine.cvars:
            view, changed = earlier.get(variable), variable.name in self._engine.cvars.overrides
            is_current = view is not None and view.value == variable.value and view.changed == changed
            self._views[variable] = view if view and is_current else self._view(variable)
        return list(self._views.values())

    def subsystems(self) -> list[SubsystemView]:
        return [
            SubsystemView(step.name, step.state, step.began_ms, step.ms, step.detail, tuple(step.facts.items()))
            for step in self._engine.boot.steps.values()
        ]

    def events(self, most: int) -> EventsView:
        queue = self._engine.events
        return EventsView(queue.pending, tuple(self._engine.journal.last_events(most)), queue.dropped)

    def log(self, after_serial: int) -> tuple[int, list[LogLine]]:
        return self._engine.log.cleared_at, self._engine.log.since(after_serial)

    def _view(self, variable: Variable) -> CvarView:
        kind = variable.type
        return CvarView(
            name=variable.name,
            group=variable.group,
            type=kind.name,
            value=variable.value,
            text=kind.format(variable.value),
            default=variable.default,
            default_text=kind.format(variable.default),
            minimum=variable.minimum,
            maximum=variable.maximum,
            choices=tuple(kind.completions()) if isinstance(kind, Choice) else (),
            help=variable.help,
            flags=flag_names(variable),
            origin=variable.origin,
            changed=variable.name in self._engine.cvars.overrides,
            editable=not variable.flags & (CvarFlag.READONLY | CvarFlag.INIT),
        )

"""Assembles an engine for one game: the declared, ordered list of its subsystems."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .core.boot import Step, Subsystem
from .core.buffer import Reply
from .core.commands import Source
from .core.cvar import CvarFlag, Variable
from .core.engine import Engine
from .core.events import CAPACITY
from .core.game import LOADING_PATIENCE, GameLibrary
from .core.jobs import Job
from .core.journal import Journal
from .core.log import KEPT_LINES, LogLine
from .core.script import Statement
from .core.spec import GameSpec
from .core.values import Number
from .debug.console_commands import ConsoleCommands
from .debug.cvar_commands import CvarCommands
from .debug.input_commands import InputCommands
from .debug.inspect_commands import InspectCommands
from .debug.local_target import LocalTarget
from .debug.transport_commands import TransportCommands
from .render.graphics import GLContext, Graphics
from .systems.overrides import StoredOverrides

FIXED_EPOCH_MS = 1_704_067_200_000  # 2024-01-01 00:00 UTC


@dataclass(frozen=True)
class Settings:
    spec: GameSpec
    seed: int
    start_folder: Path
    new_context: Callable[[], GLContext]
    headless: bool
    paused: bool = False
    home: Path | None = None  # where overrides are kept; None to neither read nor write them
    log_sinks: Sequence[Callable[[LogLine], None]] = ()
    boot_sets: Sequence[tuple[Statement, Callable[[Reply], None]]] = field(default=())


class Session:
    """Creating one boots everything up to the game. The first tick loads that, so a window can be up by then."""

    def __init__(self, settings: Settings, engine: Engine | None = None) -> None:
        self.engine = engine = engine or Engine(real_time=not settings.headless)
        self._settings = settings
        self._cvar_commands = CvarCommands(engine)
        self.graphics = Graphics(engine, settings.new_context)
        self._hang_seconds = Variable(
            "com_hangSeconds", 5.0, Number(),
            f"A frame that takes longer counts as a hang. Loading may take {LOADING_PATIENCE} times as long.",
            "Engine", 0.05, 3600.0,
        )  # fmt: skip
        self.target = LocalTarget(engine, settings.spec, self._cvar_commands)
        engine.paused = settings.paused or settings.headless
        engine.has_window = engine.dont_suspend = True
        engine.declare(
            [
                Subsystem("log", self._start_log),
                Subsystem("commands", self._start_commands),
                Subsystem("cvars", self._start_cvars),
                Subsystem("config", self._start_config),
                Subsystem("input", self._start_input),
                Subsystem("journal", self._start_journal, per_run=True),
                Subsystem("gl", self.graphics.start_gl, per_run=True, on_demand=settings.headless),
                Subsystem("renderer", self.graphics.start_renderer, per_run=True, on_demand=settings.headless),
                Subsystem("game", self._start_game, per_run=True),
            ]
        )
        engine.advance_boot(until="game")

    def close(self) -> None:
        self.engine.boot.shut_down()

    def _start_log(self, step: Step) -> None:
        self.engine.log.sinks += self._settings.log_sinks
        step.cleanup.callback(self.engine.log.sinks.clear)
        step.detail = f"keeps the last {KEPT_LINES:,} lines"

    def _start_commands(self, step: Step) -> None:
        engine, settings = self.engine, self._settings
        providers = (
            ConsoleCommands(engine, self._cvar_commands, settings.start_folder),
            TransportCommands(engine, settings.spec.kind),
            InspectCommands(engine, settings.start_folder),
        )
        step.detail = f"{sum(map(engine.commands.add_from, providers))} console, transport and inspection commands"

    def _start_cvars(self, step: Step) -> None:
        engine = self.engine
        timescale = Variable(
            "timescale", 1.0, Number(), "How fast game time passes in the window.", "Engine", 0.1, 10.0,
            CvarFlag.TEMPORARY, on_change=engine.time.set_speed,
        )  # fmt: skip
        for variable in (timescale, self._hang_seconds, self.graphics.samples):
            engine.cvars.declare(variable)
        step.detail = f"{len(engine.cvars)} engine cvars, {engine.commands.add_from(self._cvar_commands)} commands"

    def _start_config(self, step: Step) -> None:
        engine, settings = self.engine, self._settings
        step.detail = "stored overrides are not used"
        if settings.home is not None:
            stored = StoredOverrides(settings.home, settings.spec, engine.log)
            overrides = stored.read()
            if overrides:  # Or a game that they break would seem broken by itself.
                engine.log.info(f"Kept from last time: {', '.join(overrides)}")
            engine.cvars.restore(overrides)
            self._cvar_commands.keep, engine.cvars.on_claimed = stored.keep, stored.rename
            step.detail, step.facts = f"{len(overrides)} stored overrides", {"file": str(stored.file.path), **overrides}
            if stored.file.problem:
                step.degrade(stored.file.problem)
        step.detail += f"; {len(settings.boot_sets)} from the command line"
        # Each has a queue of its own, since it is answered only once the game has had the chance to declare it.
        for statement, on_reply in settings.boot_sets:
            engine.buffer.submit([statement], Source.COMMAND_LINE, on_reply, own_queue=True)
        engine.buffer.run()

    def _start_input(self, step: Step) -> None:
        count = self.engine.commands.add_from(InputCommands(self.engine))
        step.detail = f"{count} commands; the queue holds {CAPACITY:,} events"

    def _start_journal(self, step: Step) -> None:
        epoch_ms = FIXED_EPOCH_MS if self._settings.headless else time.time_ns() // 1_000_000
        self.engine.new_run(Journal(self._settings.seed, epoch_ms))
        step.detail = f"seed {self._settings.seed}; records each frame's time, input, edits and hash"

    def _start_game(self, step: Step) -> Job[None]:
        game = self._new_game()
        step.cleanup.callback(self.engine.unload)
        try:
            yield from self.engine.load(game)
        finally:
            step.facts = game.facts()
        yield from game.sync_cvars()
        self.engine.cvars.create_unclaimed()
        self.engine.skip_gap()
        count = sum(CvarFlag.GAME in variable.flags for variable in self.engine.cvars)
        step.detail = f"{game.title}: {self._settings.spec.kind}, {step.facts['size']}, {count} cvars"

    def _new_game(self) -> GameLibrary:
        """The one place that asks which kind of game this is. Each kind imports only what it needs."""
        spec = self._settings.spec
        if spec.kind == "native":
            from .native.library import NativeGame

            return NativeGame(spec, self.engine, self.graphics, self._hang_seconds)
        from .hosting.proxy import HostedGame

        return HostedGame(spec, self.engine, self._hang_seconds)

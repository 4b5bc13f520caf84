"""Gathers the `Status` from the features that each know a part of it."""

from dataclasses import dataclass

from ..compare.attempts import Attempts
from ..core.engine import Engine
from ..core.spec import GameSpec
from ..debugger.debugger import Debugger
from ..history.history import History
from ..problems.problems import Problems
from ..systems.config.presets import Presets
from ..systems.config.undo import UndoStack
from ..systems.input.key_router import KeyRouter
from .protocol import Status
from .tool_mode import ToolMode


@dataclass
class StatusReader:
    """Holds the sources of the status."""

    engine: Engine
    spec: GameSpec
    history: History
    debugger: Debugger
    router: KeyRouter
    tools: ToolMode
    undo: UndoStack
    presets: Presets
    attempts: Attempts
    problems: Problems

    def read(self) -> Status:
        """Return the status as it is now."""
        engine = self.engine
        game = engine.game
        debugger = self.debugger
        background = self.history.background
        frame = background.cursor  # The frames that a background replay goes through are not shown.
        seeking = None
        if background.is_active:
            seeking = frame, frame
        elif engine.control.seek_target is not None:
            seeking = self.history.seeker.origin, engine.control.seek_target
        newest = engine.replay.history.newest
        if engine.control.is_busy and engine.replay.mode == "live":
            newest -= 1  # The journal already has the frame that is running.
        divergence = engine.replay.divergence
        return Status(
            state=background.state_at_cursor,
            kind=self.spec.kind,
            capabilities=self.spec.capabilities,
            title=game.title if game else self.spec.name,
            loading=engine.is_booting,
            stepping=engine.control.steps_left > 0,
            frame=frame,
            time_ms=round(engine.journal.time_ms(min(frame, len(engine.journal)))),
            size=game.size if game else (0, 0),
            speed=engine.time.speed,
            budget_ms=game.budget_ms if game else 0,
            engine_fps=engine.clock.fps,
            seed=engine.journal.seed,
            held_keys=(*engine.events.down, *self.router.swallowed),
            focused=engine.active,
            can_undo=self.undo.can_undo(),
            can_redo=self.undo.can_redo(),
            failure=background.failure_at_cursor if background.is_active else engine.failure,
            tool_requests=self.tools.requests,
            presets=self.presets.recent,
            newest=newest,
            seeking=seeking,
            loop=engine.replay.loop,
            divergence=str(divergence) if divergence and divergence.cause else "",
            outdated=engine.log.outdated,
            log_cleared_at=engine.log.cleared_at,
            revision=engine.revision,
            stop=engine.stop,
            search=background.progress,
            notice=debugger.notices.current,
            selected=debugger.selection.path,
            selected_label=debugger.selection.label,
            picked_pixel=debugger.selection.pixel,
            overlays=debugger.selection.overlays,
            has_watches=bool(debugger.watches),
            has_logs=bool(debugger.logs.logs),
            wants_line=game is not None and game.is_waiting_for_line,
            attempts_serial=self.attempts.serial,
            sweeps_done=self.attempts.sweeps_done,
            problem_count=self.problems.count,
            diagnosing=self.problems.progress,
            subsystems=tuple((step.name, step.state) for step in engine.boot.steps.values()),
            pending_events=engine.events.pending_count,
            dropped_events=engine.events.dropped,
        )

"""The run state: what the user wants of the game, and what the game is doing now.

Only the methods of `RunControl` change it. `docs/architecture.md` has a table of the states.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from .game import Failure, LineStop

EndState = Literal["ended", "crashed", "hung"]
PauseReason = Literal["entry", "pause", "step", "seek", "breakpoint", "error"]


@dataclass(frozen=True)
class Paused:
    """No frame begins."""

    reason: PauseReason


@dataclass(frozen=True)
class Running:
    """Frames begin in real time."""


@dataclass(frozen=True)
class Stepping:
    """FRAMES more frames begin as fast as they can. Then the game is paused."""

    frames: int


@dataclass(frozen=True)
class Seeking:
    """The game is taken to FRAME, and then does what THEN says."""

    frame: int
    then: Paused | Running | Stepping
    has_plan: bool = False  # No frame may begin until the seeker has chosen where to replay from.


Intent = Paused | Running | Stepping | Seeking


class Phase(Enum):
    """What the game is doing."""

    IDLE = auto()  # between frames
    LOADING = auto()  # for the first time in this run
    RESTORING = auto()  # going back to a checkpoint, or loading again for a replay
    IN_FRAME = auto()
    AT_LINE = auto()  # stopped in the middle of a frame, or of a load
    STOPPED = auto()  # ended, crashed or hung


@dataclass(frozen=True)
class Stopped:
    """The game has come to rest."""

    reason: PauseReason | EndState
    frame: int


@dataclass(frozen=True)
class Continued:
    """The game has begun to run, step or seek."""


RunEvent = Stopped | Continued


class RunControl:
    """Holds the intent and the phase, and tells its listeners when the game stops or continues."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[RunEvent], None]] = []
        self._intent: Intent = Running()
        self._work = Phase.IDLE  # Never STOPPED: a game that counts as hung may still finish its frame.
        self._line_stop: LineStop | None = None
        self._stopped_in = Phase.IN_FRAME  # the work that the last line stop has interrupted
        self._end_state: EndState | None = None
        self._failure: Failure | None = None
        self._is_in_background = False
        self._was_moving = True  # as the listeners last heard
        self._has_moved = False  # since then
        self._published_place: tuple[EndState | None, int] = (None, 0)  # the end state and the frame at that time

    @property
    def intent(self) -> Intent:
        return self._intent

    @property
    def phase(self) -> Phase:
        return self._work if self._end_state is None else Phase.STOPPED

    @property
    def work(self) -> Phase:
        """The phase, or the one that the game was in when it hung."""
        return self._work

    @property
    def end_state(self) -> EndState | None:
        return self._end_state

    @property
    def failure(self) -> Failure | None:
        return self._failure

    @property
    def line_stop(self) -> LineStop | None:
        return self._line_stop

    @property
    def paused(self) -> bool:
        """Whether the game will be at rest once its steps and its seek are done."""
        return not isinstance(self._after_seek(), Running)

    @property
    def steps_left(self) -> int:
        intent = self._after_seek()
        return intent.frames if isinstance(intent, Stepping) else 0

    @property
    def seek_target(self) -> int | None:
        return self._intent.frame if isinstance(self._intent, Seeking) else None

    @property
    def needs_seek_plan(self) -> bool:
        return isinstance(self._intent, Seeking) and not self._intent.has_plan

    @property
    def has_open_frame(self) -> bool:
        """Whether a frame has begun and not ended, even one that counts as hung."""
        return self._work is Phase.IN_FRAME or (self._work is Phase.AT_LINE and self._stopped_in is Phase.IN_FRAME)

    @property
    def is_loading(self) -> bool:
        """Whether the run's first load is under way. It may be stopped at a line."""
        phase = self.phase
        return phase is Phase.LOADING or (phase is Phase.AT_LINE and self._stopped_in is Phase.LOADING)

    @property
    def is_busy(self) -> bool:
        """Whether a frame or a restore is under way."""
        return self._end_state is None and self._work is not Phase.IDLE and self._work is not Phase.LOADING

    # The intent. During a seek, the methods from `pause` to `drop_steps` change what follows that seek.

    def pause(self, reason: PauseReason = "pause") -> None:
        """Let no further frame begin, and drop the steps that are left."""
        self._set_after_seek(Paused(reason))

    def resume(self) -> None:
        self._set_after_seek(Running())

    def step(self, frames: int) -> None:
        """Add FRAMES to the steps that are left, and pause after them."""
        self._set_steps(self.steps_left + frames)

    def use_step(self) -> None:
        """Count one step as taken, if any is left."""
        if steps := self.steps_left:
            self._set_steps(steps - 1)

    def drop_steps(self) -> None:
        if self.steps_left:
            self._set_steps(0)

    def seek(self, frame: int) -> None:
        """Begin a seek, or redirect the one that is under way. Either way it needs a new plan."""
        self._set_intent(Seeking(frame, self._after_seek()))

    def seek_planned(self) -> None:
        assert isinstance(self._intent, Seeking)
        self._set_intent(replace(self._intent, has_plan=True))

    def end_seek(self) -> None:
        self._set_intent(self._after_seek())

    def set_background(self, is_in_background: bool) -> None:
        """Mark the start or the end of a background replay, whose seeks the listeners do not hear of."""
        self._is_in_background = is_in_background
        self._note_movement()

    def restart(self) -> None:
        """Forget the run's steps, seek and failure. A running game goes on running."""
        self._end_state = self._failure = None
        self._set_intent(Paused("entry") if self.paused else Running())
        self._has_moved = True

    # The phase

    def begin_load(self) -> None:
        self._set_work(Phase.LOADING)

    def begin_restore(self) -> None:
        """Begin to put the game back to another frame, which undoes its end or failure."""
        self._end_state = self._failure = None
        self._set_work(Phase.RESTORING)

    def begin_frame(self) -> None:
        assert self.phase is Phase.IDLE, f"a frame cannot begin in the phase {self.phase.name}"
        self._set_work(Phase.IN_FRAME)

    def stop_at_line(self, line_stop: LineStop) -> None:
        assert self._work is not Phase.IDLE, "only a frame or a load can stop at a line"
        if self._work is not Phase.AT_LINE:
            self._stopped_in = self._work
        self._set_work(Phase.AT_LINE)
        self._line_stop = line_stop

    def leave_line(self) -> None:
        assert self._work is Phase.AT_LINE, "the frame is not stopped at a line"
        self._set_work(self._stopped_in)

    def end_work(self) -> None:
        """The frame, the load or the restore is over, or has been given up."""
        self._set_work(Phase.IDLE)

    def stop(self, state: EndState, failure: Failure | None) -> None:
        """The game has ended or failed. No frame begins until a restore or a restart."""
        self._end_state = state
        self._failure = failure
        self.drop_steps()

    def recover(self) -> None:
        """A game that counted as hung has finished its work after all."""
        self._end_state = self._failure = None
        self._note_movement()

    # Events

    def publish(self, frame: int) -> None:
        """Tell the listeners what has changed since the last call. The engine calls this once in each tick."""
        if self._is_in_background:
            return
        is_moving = self._is_moving()
        place = (self._end_state, frame)
        # A game at rest can still be closed or killed, and a background replay can leave it somewhere else.
        has_changed = self._has_moved or place != self._published_place
        events: list[RunEvent] = []
        if not self._was_moving and (is_moving or has_changed):
            events.append(Continued())
        if not is_moving and (self._was_moving or has_changed):
            events.append(Stopped(self._stop_reason(), frame))
        self._was_moving = is_moving
        self._has_moved = False
        self._published_place = place
        for event in events:
            for listener in list(self.listeners):
                listener(event)

    def _is_moving(self) -> bool:
        if isinstance(self._intent, Seeking):
            return True
        is_at_rest = isinstance(self._intent, Paused) and (self._work is Phase.IDLE or self._work is Phase.AT_LINE)
        return self._end_state is None and not is_at_rest

    def _stop_reason(self) -> PauseReason | EndState:
        if self._end_state is not None:
            return self._end_state
        assert isinstance(self._intent, Paused)
        return self._intent.reason

    def _after_seek(self) -> Paused | Running | Stepping:
        intent = self._intent
        return intent.then if isinstance(intent, Seeking) else intent

    def _set_steps(self, frames: int) -> None:
        self._set_after_seek(Stepping(frames) if frames else Paused("step"))

    def _set_after_seek(self, intent: Paused | Running | Stepping) -> None:
        self._set_intent(replace(self._intent, then=intent) if isinstance(self._intent, Seeking) else intent)

    def _set_intent(self, intent: Intent) -> None:
        self._intent = intent
        self._note_movement()

    def _set_work(self, work: Phase) -> None:
        self._work = work
        self._line_stop = None
        self._note_movement()

    def _note_movement(self) -> None:
        """Remember a movement that may be over before the next `publish`, such as one step of a native game."""
        if not self._was_moving and not self._is_in_background and self._is_moving():
            self._has_moved = True

"""Replays stretches of the history to look at them, and then restores the cursor. No command runs meanwhile."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..core.batch import Batch
from ..core.engine import Engine, RunState
from ..core.errors import CommandError
from ..core.game import Answer, Failure
from ..core.jobs import Job, Yield
from ..core.journal.journal import Edit
from ..core.service import Service
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations
from ..probe.questions import ObserveQuestion
from .detour import Detour
from .seek import Seeker

# A checkpoint wakes with cold caches, and with pages that must be copied. A few frames warm it up.
WARMING_FRAMES = 2
_USUAL_RERUNS = 6  # only for the progress bar


@dataclass
class Stretch:
    """The frames after FIRST, up to and including LAST. With a FIRST of -1, the game is loaded again too."""

    first: int
    last: int
    last_request: FrameRequest = field(default_factory=FrameRequest)  # added to the request for LAST
    last_observations: Observations | None = None  # what that gave, once LAST has run to its end
    may_crash: bool = False  # If so, and LAST does, the observations are those of the crashed game.
    what_if: tuple[Edit, ...] | None = None  # If given, the frames run as if these edits had been made at FIRST.
    may_batch: bool = False  # whether its frames need not be seen one by one
    why_ended: str = ""  # if a what-if did not get to LAST. That does not end the task.


@dataclass
class ReplayTask:
    """What a background replay is for."""

    title: str
    stretches: Iterable[Stretch]  # Each is taken only when the one before it has been replayed.
    total_frames: int  # for the progress bar
    has_side_effects: bool = False
    is_done: Callable[[], bool] = lambda: False  # asked after each frame, to turn back early
    at_start: Callable[[], None] = lambda: None  # called if a stretch starts where the game stands
    divergence_hint: str = ""  # added to the error if the replay diverges


class BackgroundReplay(Service):
    """Runs one `ReplayTask` at a time."""

    follows_what_ifs = True

    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self.failure_at_cursor: Failure | None = None  # The replayed game may have another, or none.
        self._engine = engine
        self._seeker = seeker
        self._task: ReplayTask | None = None
        self._stretch = Stretch(0, 0)
        self._frames_passed = 0  # in earlier stretches
        self._steps: Iterator[None] = iter(())

    @property
    def is_active(self) -> bool:
        return self._seeker.detour is not None

    @property
    def task(self) -> ReplayTask | None:
        """The task, until the replay turns back."""
        detour = self._seeker.detour
        return None if detour is None or detour.is_returning else self._task

    @property
    def cursor(self) -> int:
        """The frame that the user sees, wherever a background replay has taken the game."""
        detour = self._seeker.detour
        return self._engine.frame if detour is None else detour.return_frame

    @property
    def state_at_cursor(self) -> RunState:
        """The run state that the user sees, however a what-if has ended."""
        engine = self._engine
        if engine.replay.is_what_if:
            return "paused" if engine.control.paused else "running"
        return engine.state

    @property
    def progress(self) -> tuple[str, float] | None:
        """The task's title and the share that is done, while there is one."""
        if self._task is None or not self.is_active:
            return None
        done = self._frames_passed + max(0, self._engine.frame - self._stretch.first)
        return self._task.title, min(1.0, done / max(1, self._task.total_frames)) if self.task else 1.0

    def run(self, task: ReplayTask) -> Job[None]:
        """Replay TASK's stretches and come back. Raise `CommandError` if that was cut short."""
        engine = self._engine
        yield from engine.until_between_frames()
        if engine.boot.failure or engine.replay.divergence is not None:
            raise CommandError(engine.boot.failure or f"{engine.replay.divergence}. Go back to a true frame first")
        detour = Detour(engine.frame, task.has_side_effects)
        self._task = task
        self._frames_passed = 0
        self.failure_at_cursor = engine.failure
        self._steps = self._replay(task, detour)
        next(self._steps, None)
        try:
            while self._seeker.detour is detour:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left. The way back goes on without them.
            detour.cut_short("the search was stopped")
            raise
        if detour.problems:
            raise CommandError(detour.problems[0])

    def rerun(self, title: str, frame: int, request: FrameRequest) -> Job[Observations]:
        """Run FRAME again with REQUEST, and return what the probe observed. The game is then as it was."""
        self.require_frame(frame)
        stretch = Stretch(frame - 1, frame, request)
        yield from self.run(ReplayTask(title, [stretch], total_frames=1, has_side_effects=True))
        return _observations_of(stretch)

    def reruns(self, title: str, frame: int, requests: Iterable[FrameRequest]) -> Job[list[Observations]]:
        """Like `rerun`, once for each of REQUESTS, and with warm caches so that the times are true."""
        self.require_frame(frame)
        first = max(0, frame - 1 - WARMING_FRAMES)
        taken: list[Stretch] = []

        def stretches() -> Iterator[Stretch]:
            for request in requests:
                taken.append(Stretch(first, frame, request))
                yield taken[-1]

        yield from self.run(ReplayTask(title, stretches(), (frame - first) * _USUAL_RERUNS, has_side_effects=True))
        return [_observations_of(stretch) for stretch in taken]

    def cut_short(self, why: str) -> None:
        """Have the task fail with WHY, and turn back."""
        if self._seeker.detour is not None:
            self._seeker.detour.cut_short(why)

    def require_frame(self, frame: int) -> None:
        """Raise `CommandError` unless FRAME can be run again."""
        newest = self._engine.journal.newest
        if not 0 < frame <= newest:
            raise CommandError(f"expected a frame from 1 to {newest}, got {frame}" if newest else "step a frame first")

    def add_to_request(self, request: FrameRequest) -> None:
        if self.task is not None and self._engine.frame + 1 == self._stretch.last:
            request.update(self._stretch.last_request)

    def plan_batch(self, batch: Batch) -> None:
        if self.task is not None and not (self._stretch.may_batch and batch.first > self._stretch.first):
            batch.end_by(self._stretch.first - 1)

    def frame_observed(self, observations: Observations | None) -> None:
        if self.task is None:
            return
        stretch = self._stretch
        frame = self._engine.frame
        if stretch.what_if is None:
            self._seeker.replay_from = max(stretch.first, frame)
        if frame == stretch.last and observations is not None:
            stretch.last_observations = observations

    def frame_settled(self) -> None:
        if self.task is not None:  # A hosted game begins its next frame before `between_frames` is called.
            next(self._steps, None)

    def between_frames(self) -> None:
        if self.is_active:
            next(self._steps, None)

    def _replay(self, task: ReplayTask, detour: Detour) -> Iterator[None]:
        """The whole replay, from leaving the cursor to coming back. Each `yield` lets the engine work.

        If the user seeks meanwhile, the seeker drops the detour, and this is never advanced again.
        """
        engine = self._engine
        seeker = self._seeker
        control = self._engine.control
        ending = engine.journal.ending
        crashes_again = engine.state == "crashed" and ending is not None and ending.frame == len(engine.journal)
        seeker.begin_detour(detour)
        if engine.failure is not None and not crashes_again:
            control.pause("error")  # The game comes back to just before its failure, and must not run into it.

        for number, stretch in enumerate(task.stretches):
            self._stretch = stretch
            if stretch.what_if is None:
                yield from self._repeat(task, detour, must_restore=task.has_side_effects and number > 0)
            else:
                yield from self._play_what_if(task, detour, stretch.what_if)
            if detour.problems or task.is_done():
                break
            self._frames_passed += stretch.last - stretch.first

        detour.is_returning = True
        journal = engine.replay.history
        frame = detour.return_frame
        was_evaluated = frame in engine.replay.evaluated  # What that `eval` did is only in the checkpoint.
        frame = frame + 1 if crashes_again and frame < len(journal) else min(frame, journal.newest)
        seeker.seek_in_detour(seeker.usual_replay_from(frame), frame, task.has_side_effects or was_evaluated)
        while control.seek_target is not None:
            yield
        if engine.replay.divergence is not None:  # It may show only on the way back.
            detour.problems.append(str(engine.replay.divergence))
        seeker.end_detour()

    def _repeat(self, task: ReplayTask, detour: Detour, must_restore: bool) -> Iterator[None]:
        """Replay the stretch as the history has it."""
        engine = self._engine
        stretch = self._stretch
        self._seeker.seek_in_detour(stretch.first, stretch.last, must_restore)
        if engine.frame == stretch.first:
            task.at_start()
        yield from self._until_arrived(task, detour)
        if engine.failure is not None and engine.frame < stretch.last and engine.control.seek_target is None:
            if stretch.may_crash and engine.state == "crashed" and engine.frame + 1 == stretch.last:
                self._observe_crash(stretch)
            else:
                detour.cut_short(f"the search ended early, as {engine.why_stopped}")
        while engine.require_game().is_awaiting_answer and not detour.problems:
            yield

    def _observe_crash(self, stretch: Stretch) -> None:
        def take(answer: Answer[Observations]) -> None:
            stretch.last_observations = None if "error" in answer else answer["value"]

        question: ObserveQuestion = {"kind": "observe", "frame": stretch.last, "request": stretch.last_request}
        self._engine.require_game().ask(question, take, holds=True)

    def _play_what_if(self, task: ReplayTask, detour: Detour, edits: tuple[Edit, ...]) -> Iterator[None]:
        """Restore the game to the stretch's start, and play the stretch with EDITS."""
        engine = self._engine
        stretch = self._stretch
        self._seeker.seek_in_detour(stretch.first, stretch.first, must_restore=True)
        yield from self._until_arrived(task, detour)
        if detour.problems or task.is_done():
            return
        if engine.control.end_state is not None:
            detour.cut_short(f"the game does not get past frame {stretch.first}: {self._how_it_stopped()}")
            return
        self._seeker.run_what_if(edits, stretch.last)
        yield from self._until_arrived(task, detour)
        if engine.frame < stretch.last:
            stretch.why_ended = detour.why_what_if_blocked or self._how_it_stopped()

    def _how_it_stopped(self) -> str:
        return self._engine.why_stopped or f"the game ended in frame {self._engine.frame}"

    def _until_arrived(self, task: ReplayTask, detour: Detour) -> Iterator[None]:
        yield
        while not self._must_turn_back(task, detour) and self._engine.control.seek_target is not None:
            yield

    def _must_turn_back(self, task: ReplayTask, detour: Detour) -> bool:
        """Whether the task is done or has a problem. A divergence that the seeker is retrying is none yet."""
        replay = self._engine.replay
        if task.is_done():
            replay.flush_hash()
        if replay.divergence is not None and not self._engine.control.needs_seek_plan:
            detour.cut_short(f"{replay.divergence}{task.divergence_hint}")
        return bool(detour.problems) or (task.is_done() and replay.divergence is None)


def _observations_of(stretch: Stretch) -> Observations:
    if stretch.last_observations is None:
        raise CommandError(f"frame {stretch.last} did not run to its end")
    return stretch.last_observations

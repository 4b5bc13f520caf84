"""How the engine stands: its parts, its run, and whether a frame or a command may come next. `Engine` moves it on."""

from collections.abc import Callable
from typing import Literal

from ..probe.probe import FrameRequest
from .boot import Boot
from .clock import ScaledTime
from .commands.buffer import CommandBuffer
from .commands.registry import Commands, Source
from .cvars.registry import Cvars
from .cvars.variable import CvarFlag, Variable
from .errors import CommandError
from .events import EventQueue
from .game import Failure, GameLibrary, LineStop
from .jobs import Job, Yield
from .journal.cursor import Replay
from .journal.journal import Edit, Journal
from .log import Log
from .pacer import Pacer
from .service import Service
from .timings import FrameTiming

RunState = Literal["running", "paused", "ended", "crashed", "hung"]


class EngineState:
    def __init__(self, real_ms: Callable[[], float], real_time: bool) -> None:
        self.real_time = real_time
        self.time = ScaledTime(real_ms)
        self.log = Log(lambda: self.frame + self._in_frame, lambda: self.replay.is_heard_already)
        self.commands = Commands()
        self.cvars = Cvars(self.log, self._journal_set, lambda: self.replay)
        self.buffer = CommandBuffer(self.commands, self.cvars, self.log, lambda: self.frame, self._takes_commands)
        self.boot = Boot((), self.log, real_ms)
        self.services: list[Service] = []
        self.fixed_dt_ms = 0  # every frame's length, whatever really passed; 0 leaves it to the clock
        self.plan: Callable[[], FrameRequest] = (
            dict  # what the probe is to do in the frame that is about to run, or to go on
        )
        self.feed_script: Callable[[], bool] = lambda: False  # Queues a command that must come before the next frame.
        self.on_state_corrupted: Callable[[], None] = lambda: None
        self.on_blocked: Callable[[int, str], None] = lambda frame, why: None  # A replay cannot run that frame.
        self.has_game_aside: Callable[[], bool] = lambda: False  # whether the live game waits at the newest frame
        self.on_rasterised: Callable[[], None] = lambda: None
        self.changes = 0  # to what a panel shows, that no frame, log line or reply tells of
        self.has_window = False
        self.game: GameLibrary | None = None
        self.paused = False
        self.steps_left = 0
        self.active = True
        self.may_suspend: Callable[[], bool] = lambda: True  # when it is not active
        self.mouse_over = False
        self.ever_failed = False
        self.run = -1
        self._ticking = self._is_recovering = False
        self.frames_seen = 0  # in all runs, and not counting those that a seek passes through
        self._frames_ever = 0
        self.new_run(Journal(0, 0))

    def new_run(self, journal: Journal, is_foreign: bool = False) -> None:
        self.run += 1
        self.replay = Replay(journal, is_foreign)
        self.seek_target: int | None = None  # the frame that a seek is making for
        self.needs_seek_plan = False  # No frame may run until the way there has been chosen.
        self._edits_done = 0  # of those that follow the frame that the game is being put back to
        self._on_lost: Callable[[], None] | None = None
        self._halted_at: LineStop | None = None
        self._pacer = Pacer(self.time)
        self.clock, self.timings = self._pacer.clock, self._pacer.timings
        self.failure: Failure | None = None
        self._stopped: Literal["ended", "crashed", "hung"] | None = None
        self._loading = False
        self._in_frame = self._stepped = self._is_seeking_frame = False
        self._closing_until = 0  # Up to this frame a suspended game runs on, to answer a request to close.

    @property
    def frame(self) -> int:
        """The cursor: how many frames the live game has behind it."""
        return self.replay.frame

    @property
    def journal(self) -> Journal:
        return self.replay.journal

    @property
    def events(self) -> EventQueue:
        return self.replay.events

    @property
    def state(self) -> RunState:
        if self._stopped is not None:
            return self._stopped
        if self.boot.failure:
            return "crashed"
        return "paused" if self.paused else "running"

    @property
    def why_stopped(self) -> str:
        """Nothing, unless boot or the game has failed."""
        in_game = self.failure and f"the game {self.state} in frame {self.frame + 1}: {self.failure.headline}"
        return self.boot.failure or in_game or ""

    @property
    def quit_requested(self) -> bool:
        return self.buffer.closed

    @property
    def frame_in_flight(self) -> bool:
        return (self._in_frame or (self._loading and not self.boot.busy)) and self._stopped is None

    @property
    def stop(self) -> LineStop | None:
        return self.game.stop if self.game is not None else None

    @property
    def is_on_its_way(self) -> bool:
        """Whether a seek, or a frame that is not stopped at a line, has yet to end."""
        return self.seek_target is not None or (self.frame_in_flight and self.stop is None)

    @property
    def is_still_trying(self) -> bool:
        """Whether a game that counts as hung may yet finish its frame."""
        return self._in_frame

    @property
    def is_running_freely(self) -> bool:
        """Whether frames come by themselves, in real time."""
        stopped = self.quit_requested or self._stopped is not None or self.boot.failure or self.boot.busy
        awake = self.active or self.frame < self._closing_until or not self.may_suspend()
        return (
            self.real_time
            and awake
            and self.game is not None
            and not (stopped or self.paused)
            and self.seek_target is None
        )

    @property
    def revision(self) -> int:
        """Grows whenever something that a panel shows may have changed."""
        return self.log.serial + self.buffer.served + self._frames_ever + self.changes

    def record_edit(self, edit: Edit, by_game: bool = False) -> None:
        self.replay.record(edit._replace(by_game=by_game or self._is_recovering or self.buffer.source is Source.GAME))
        self.tell_of_change(is_ready=False)

    def tell_of_change(self, is_ready: bool) -> None:
        for service in self.services:
            service.game_changed(is_ready)

    def halt(self) -> None:
        """Pause, and drop the steps that are left."""
        self.paused, self.steps_left = True, 0
        self.skip_gap()

    def rasterised(self, milliseconds: float) -> None:
        self.timings.add_present(milliseconds)
        self.on_rasterised()

    def original_timing(self, frame: int) -> FrameTiming:
        """A frame lasts until the next begins, so it is that one's dt that says how long."""
        journal = self.journal
        dt_ms = journal.time_ms(frame + 1) - journal.time_ms(frame) if frame < len(journal) else 0
        return self.timings.original(frame, journal.busy_ms, dt_ms)

    def require_game(self) -> GameLibrary:
        if self.game is None:
            raise CommandError(self.boot.failure or "no game is loaded")
        return self.game

    def require_no_failure(self) -> None:
        if why := self.why_stopped:
            raise CommandError(why)

    def until_between_frames(self, at_line: bool = False) -> Job[None]:
        while not self._takes_commands(at_line):
            yield Yield.WAITING

    def skip_gap(self) -> None:
        """Make the next dt one tick, however much real time passes before it."""
        self._pacer.is_continuous = False

    def _between_frames(self) -> bool:
        return not self.boot.busy and not self.frame_in_flight and not (self.game is not None and self.game.is_held)

    def _takes_commands(self, at_line: bool) -> bool:
        """What the game asks for belongs to the frames that a seek works out. All else waits for the seek."""
        if self.stop is not None and not self._is_due_to_resume():
            if not at_line and self.buffer.source not in (Source.GAME, Source.BINDS, Source.VIEWPORT):
                raise CommandError(
                    f"frame {self.frame + 1} is stopped at a line; `step` finishes it, and `back` undoes it"
                )
            return at_line
        return self._between_frames() and (self.seek_target is None or self.buffer.source is Source.GAME)

    def _can_run(self) -> bool:
        stopped = self.quit_requested or self._stopped is not None or bool(self.boot.failure) or self.needs_seek_plan
        return self.game is not None and not stopped and self._between_frames()

    def _free_running(self) -> bool:
        """Whether the next frame waits only for its time. One must not overtake an edit that is yet to be answered."""
        return self.is_running_freely and self._between_frames()

    def _has_steps(self) -> bool:
        return self.steps_left > 0 if self.seek_target is None else self.frame < self.seek_target

    def _is_due_to_resume(self) -> bool:
        is_wanted = self.seek_target is not None or self.steps_left > 0 or (self.real_time and not self.paused)
        return is_wanted and self.stop is not None

    def _journal_set(self, variable: Variable) -> None:
        if CvarFlag.GAME in variable.flags:
            self.record_edit(Edit("set", variable.name, variable.value))

"""The loop. Whoever owns the event loop calls `tick`, which finishes at most one frame and never waits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from ..probe.frame_request import FrameRequest
from .boot import Boot, Subsystem
from .clock import ScaledTime
from .commands.buffer import CommandBuffer
from .commands.registry import Commands, Source
from .cvars.registry import Cvars
from .cvars.variable import CvarFlag, Variable
from .errors import CommandError, FatalError
from .events import EventQueue
from .features import Features
from .frame_runner import FrameRunner, RestorePoint, WorkDone
from .game import Failure, GameLibrary, LineStop, Outcome
from .jobs import Job, Yield
from .journal.journal import Edit, Journal
from .journal.replay import Replay
from .log import Log
from .run_control import PauseReason, Phase, RunControl, Running
from .service import Service
from .timings import FrameTiming
from .tuning_link import TuningLink

RunState = Literal["running", "paused", "ended", "crashed", "hung"]

_IDLE_MS = 250.0  # Often enough to notice a hang. A command or a message from the game brings a tick sooner.
_FRAMES_TO_CLOSE = 3


class TickStatus(Enum):
    RAN = "ran"
    NOT_DUE = "not due"
    WAITING = "waiting for the game"
    SUSPENDED = "suspended"  # inactive, paused, or stopped by a failure
    QUIT = "quit"


@dataclass(frozen=True)
class Tick:
    """What a tick did, and when the next one is wanted."""

    status: TickStatus
    wait_ms: float  # real time until the next call is of use
    wake_on: tuple[int, ...] = ()  # Call sooner if one of these file descriptors becomes readable.


def _real_ms() -> float:
    return time.perf_counter() * 1000


class Engine:
    """Holds the parts that every feature shares, and decides in each tick whether a command or a frame comes next."""

    def __init__(self, real_ms: Callable[[], float] = _real_ms, *, real_time: bool = True) -> None:
        """Without REAL_TIME, frames run only when they are stepped."""
        self.real_time = real_time
        self.time = ScaledTime(real_ms)
        self.control = RunControl()
        self.features = Features()
        self.log = Log(lambda: self.frame + self.control.has_open_frame, lambda: self.replay.is_logged_already)
        self.commands = Commands()
        self.cvars = Cvars(self.log, self._journal_set, lambda: self.replay)
        self.tuning = TuningLink(self.cvars, self.log, lambda: self.game, lambda: self.replay, self.views_changed)
        self.buffer = CommandBuffer(self.commands, self.cvars, self.log, lambda: self.frame, self._takes_commands)
        self.boot = Boot((), self.log, real_ms)
        self.game: GameLibrary | None = None
        self.has_window = False
        self.active = True  # whether the game has the focus
        self.may_suspend: Callable[[], bool] = lambda: True  # when it is not active
        self.feed_script: Callable[[], bool] = lambda: False  # Queues a command that must come before the next frame.
        self.waits_to_load = False  # Boot stops short of the game, so that an editor can set its breakpoints.
        self.mouse_over = False
        self.fixed_dt_ms = 0  # every frame's length, whatever really passed; 0 leaves it to the clock
        self.frames_seen = 0  # in all runs, and not counting those that a seek passes through
        self.run = 0  # counts restarts
        self._services = self.features.services
        self._changes = 0
        self._has_failed_before = False
        self._is_ticking = False
        self._wants_tick = False
        self._begin_run(Replay(Journal(0, 0)))

    # The state, as features read it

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
        """The run state as `status` reports it."""
        return self.control.end_state or ("paused" if self.control.paused else "running")

    @property
    def failure(self) -> Failure | None:
        return self.control.failure

    @property
    def stop(self) -> LineStop | None:
        """The line that the frame is stopped at, if any."""
        return self.control.line_stop

    @property
    def is_booting(self) -> bool:
        """Whether boot is under way and will go on by itself, as it does unless the game is stopped at a line."""
        return self.boot.busy and self.stop is None

    @property
    def why_stopped(self) -> str:
        """A sentence on how boot or the game has failed, or "" if neither has."""
        in_game = self.failure and f"the game {self.state} in frame {self.frame + 1}: {self.failure.headline}"
        return self.boot.failure or in_game or ""

    @property
    def ever_failed(self) -> bool:
        """Whether boot or the game has failed in any run, for the exit status."""
        return self._has_failed_before or self._runner.has_logged_failure

    @property
    def quit_requested(self) -> bool:
        return self.buffer.closed

    @property
    def is_seeking_or_in_frame(self) -> bool:
        """Whether a seek, or a frame that is not stopped at a line, has yet to end."""
        control = self.control
        return control.seek_target is not None or (control.is_busy and control.line_stop is None)

    @property
    def is_running_freely(self) -> bool:
        """Whether frames come by themselves, in real time."""
        if not (self.real_time and isinstance(self.control.intent, Running)) or self.game is None:
            return False
        if self.control.end_state is not None or self.buffer.closed or self.boot.busy:
            return False
        return self.active or self.frame < self._closing_until or not self.may_suspend()

    @property
    def revision(self) -> int:
        """A number that grows whenever something that a panel shows may have changed."""
        return self.log.serial + self.buffer.served + self._changes

    def original_timing(self, frame: int) -> FrameTiming:
        """Return the timing of FRAME as it first ran."""
        journal = self.journal
        # A frame lasts until the next one begins, so its length is the next one's dt.
        dt_ms = journal.time_ms(frame + 1) - journal.time_ms(frame) if frame < len(journal) else 0
        return self.timings.original(frame, journal.busy_ms, dt_ms)

    def require_game(self) -> GameLibrary:
        if self.game is None:
            raise CommandError(self.boot.failure or "no game is loaded")
        return self.game

    def require_no_failure(self) -> None:
        if why := self.why_stopped:
            raise CommandError(why)

    # Booting, loading and going back

    def declare(self, subsystems: Sequence[Subsystem]) -> None:
        """Set the boot steps."""
        self.boot = Boot(subsystems, self.log, self.time.real_ms)

    def advance_boot(self, until: str = "") -> None:
        """Run boot steps until one has to wait, or up to the one named UNTIL."""
        if not self.boot.busy:
            return
        self.boot.advance(until)
        if not self.boot.busy:
            self._runner.finish(self.game, ran_to_end=not self.boot.failure)
        if self.boot.failure and self.failure is None:
            self.control.stop(self.control.end_state or "crashed", Failure(self.boot.failure))
            self.note_failure()
            self.log.error(self.boot.failure)

    def restart(self, reload: bool = False) -> None:
        """Begin a new run. The game may still be loading when this returns."""
        self.control.restart()
        self.log.outdate(-1)
        self.boot.restart(reload)
        self.advance_boot()

    def new_run(self, journal: Journal, is_foreign: bool = False) -> None:
        """Put the cursor at the start of JOURNAL, which IS_FOREIGN if it comes from a recording."""
        self.run += 1
        self._has_failed_before = self.ever_failed
        self._begin_run(Replay(journal, is_foreign))

    def load(self, game: GameLibrary) -> Job[None]:
        """Take GAME to frame 0. Raise `FatalError` if it cannot start."""
        if not self.has_window:
            raise FatalError("there is no window to run in")
        self.game = game
        self.control.begin_load()
        self.replay.begin_load()
        self.tuning.begin_load()
        game.begin_load()
        self.poll_game()
        while self.control.is_loading:
            yield Yield.WAITING
        if self.failure is not None:
            raise FatalError(self.failure.headline)
        if not game.has_frame_callback:
            raise FatalError("the game has no frame callback: give its class a `frame(self, engine)` method")

    def loading_request(self) -> FrameRequest:
        """Return what the probe should do while the game loads."""
        request: FrameRequest = {}
        for service in self._services[Service.add_to_loading]:
            service.add_to_loading(request)
        return request

    def finish_loading(self) -> None:
        """If boot is stopped at a line, let it go on to its end without stopping again."""
        if self.boot.busy and self.stop is not None:
            self._runner.resume_frame(self.require_game(), may_stop=False)
            self.tick_soon()

    def unload(self) -> None:
        self.replay.flush_hash()
        game, self.game = self.game, None
        if game is not None:
            game.unload()
        self.end_what_if()
        self.control.end_work()
        self.log.finish_streams()
        self.cvars.remove_games()
        self.cvars.numbers.clear()

    def restore(self, point: RestorePoint) -> None:
        """Begin to put the game back to POINT."""
        self.buffer.drop_games()
        if not self.real_time:
            self.mouse_over = point.frame > 0 and self.journal.input_of(point.frame).mouse_over
        self.tuning.game_replaced()
        self._runner.begin_restore(point)
        self.poll_game()

    def begin_what_if(self, edits: Sequence[Edit]) -> None:
        """Make EDITS at the cursor on a copy of the journal, so that the frames that follow leave the history alone."""
        self._runner.begin_what_if(self.require_game(), edits)

    def end_what_if(self) -> None:
        """Go back to the history's journal, if a what-if is under way. The game must then be restored or unloaded."""
        if self.replay.is_what_if:
            self.replay.end_what_if()
            self._services.end_what_if()

    def state_corrupted(self) -> None:
        """Have the game restored, because something that we did has left it unusable."""
        self._runner.abandon_work()
        for service in self._services[Service.state_corrupted]:
            service.state_corrupted()

    # What features do to the game

    def halt(self, reason: PauseReason = "pause") -> None:
        """Pause, and drop the steps that are left."""
        self.control.pause(reason)
        self.ignore_elapsed_time()

    def ignore_elapsed_time(self) -> None:
        """Give the next frame the usual dt, however much real time passes before it."""
        self._runner.pacer.ignore_elapsed_time()

    def fail(self, message: str, state: Literal["crashed", "hung"] = "crashed") -> None:
        """Report a fatal error. No more frames run until a restart."""
        self._runner.stop(Outcome(state, Failure(f"fatal error: {message}")))

    def note_failure(self) -> None:
        """Make `ever_failed` true."""
        self._has_failed_before = True

    def record_edit(self, edit: Edit, by_game: bool = False) -> None:
        """Put a change that was made between frames in the journal."""
        by_game = by_game or self._runner.is_recovering or self.buffer.source is Source.GAME
        self.replay.record(edit._replace(by_game=by_game))
        self.notify_game_changed(is_ready=False)

    def notify_game_changed(self, is_ready: bool) -> None:
        self.tuning.game_changed()
        for service in self._services[Service.game_changed]:
            service.game_changed(is_ready)

    def views_changed(self) -> None:
        """Make the panels refresh, after a change that no frame, log line or reply shows."""
        self._changes += 1

    def tick_soon(self) -> None:
        """Ask for another tick straight after this one."""
        self._wants_tick = True

    def until_between_frames(self, at_line: bool = False) -> Job[None]:
        while not self._takes_commands(at_line):
            yield Yield.WAITING

    def sync_cvars(self) -> Job[None]:
        """Wait until the registry and the game agree on the cvars and their values."""
        if self.game is None:
            return
        self._refresh_numbers()
        yield from self.game.sync_cvars()
        yield from self.tuning.wait()
        self._refresh_numbers()  # An earlier read may have been under way, which does not count.
        yield from self.tuning.wait()

    def refresh_cvars(self) -> None:
        """Ask for the same as `sync_cvars`, without waiting."""
        if self.game is not None and self.control.seek_target is None:
            self._refresh_numbers()
            self.game.refresh_cvars()

    def redraw_if_still(self) -> None:
        """Have the game draw again, unless a frame is coming that will show the change anyway."""
        if self.game is not None and not (self.is_running_freely or self.control.steps_left or self.stop):
            self.game.redraw()

    def rasterised(self, milliseconds: float) -> None:
        """Count the time that a native game's draw list took to become pixels."""
        self.timings.add_present(milliseconds)
        for service in self._services[Service.frame_rasterised]:
            service.frame_rasterised()

    def set_active(self, active: bool) -> None:
        """Tell the game that it has gained or lost the focus."""
        if active == self.active:
            return
        self.active = active
        if self.may_suspend():
            self.ignore_elapsed_time()
        if self.game is not None and self.control.end_state is None:
            self.record_edit(Edit("focus", value=active))
            self.game.focus_changed(active)

    def request_exit(self) -> None:
        """End the game, unless its exit callback says no."""
        if self.game is not None and self.control.end_state is None:
            self.record_edit(Edit("close"))
            if self.game.allows_exit():
                self._runner.stop(Outcome("ended"))
            self._closing_until = self.frame + _FRAMES_TO_CLOSE

    # The tick

    def tick(self) -> Tick:
        """Take in what the game has sent, run the waiting commands, and begin a frame if one is due."""
        if self._is_ticking:  # Game code has pumped Qt's events.
            return Tick(TickStatus.WAITING, _IDLE_MS)
        self._is_ticking = True
        try:
            return self._tick()
        finally:
            self._is_ticking = False

    def poll_game(self, may_begin_next: bool = False) -> bool:
        """Take in the outcome of the game's work, if it has one, and return whether a frame has ended.

        With MAY_BEGIN_NEXT, a hosted game in a long step or a seek begins its next frame before our bookkeeping.
        """
        game = self.game
        if game is None:
            return False
        line_stop = self.control.line_stop
        done = self._runner.poll(game)
        if done is None:
            if self.control.line_stop is not line_stop:
                self._changes += 1
            return False
        if done.is_counted:
            self._changes += 1
            self.frames_seen += done.is_seen
            if may_begin_next and self._may_begin_next(game, done):
                self._begin_frame(game)
        self._runner.report(game, done)
        return done.was_frame

    def _tick(self) -> Tick:
        control = self.control
        services = self._services
        self._wants_tick = False
        for service in services[Service.tick_began]:
            service.tick_began()
        was_seeking = control.seek_target is not None
        has_run_frame = self.poll_game(may_begin_next=True)
        self.advance_boot()
        self._call_between_frames()
        has_commands = self.buffer.queue_count > 0
        has_more_commands = self.buffer.run()
        was_seeking |= control.seek_target is not None
        if has_commands:
            self._call_between_frames()
        is_frame_due = not has_run_frame and self._wait_ms() == 0
        if is_frame_due and self.is_running_freely and self.feed_script():
            has_more_commands = True
        elif is_frame_due or self._is_due_to_resume():
            has_run_frame = self._run_game()
            self._call_between_frames()
            has_more_commands |= (has_run_frame or self.stop is not None) and self.buffer.busy
        has_arrived = was_seeking and control.seek_target is None
        wait_ms = 0.0 if has_more_commands or has_arrived else self._wait_ms()
        descriptors = self.game.descriptors() if self.game else ()
        for service in services[Service.descriptors]:
            descriptors += service.descriptors()
        if not self.is_booting:
            control.publish(self.frame)
        for service in services[Service.tick_ended]:
            service.tick_ended()
            wait_ms = min(wait_ms, service.wait_ms)
        if self.game is not None:
            wait_ms = min(wait_ms, self.game.poll_ms())
        if self._wants_tick or (self.game is not None and self.game.has_unread_messages):
            wait_ms = 0.0
        return Tick(self._status(has_run_frame), wait_ms, descriptors)

    def _run_game(self) -> bool:
        """Resume the frame that is stopped at a line, or else begin one. Return whether it has ended already."""
        game = self.require_game()
        if self.stop is not None:
            self._changes += 1
            self._runner.resume_frame(game)
        else:
            self._begin_frame(game)
        return self.poll_game(may_begin_next=True)

    def _begin_frame(self, game: GameLibrary) -> None:
        frame_input = self._runner.begin_frame(game, self.fixed_dt_ms, self.mouse_over)
        if not self.real_time:  # A script's pointer is wherever the recorded one was.
            self.mouse_over = frame_input.mouse_over

    def _begin_run(self, replay: Replay) -> None:
        self.replay = replay
        self._runner = FrameRunner(replay, self.control, self._services, self.log, self.time, self.real_time)
        self.clock = self._runner.pacer.clock
        self.timings = self._runner.pacer.timings
        self._closing_until = 0  # Up to this frame a suspended game runs on, to answer a request to close.

    def _call_between_frames(self) -> None:
        for service in self._services[Service.between_frames]:
            if not self._is_between_frames():  # One of them may have set the game to work.
                return
            service.between_frames()

    def _status(self, has_run_frame: bool) -> TickStatus:
        end_state = self.control.end_state
        if self.quit_requested or end_state == "ended":
            return TickStatus.QUIT
        if has_run_frame and end_state is None:
            return TickStatus.RAN
        if not self._is_between_frames():
            return TickStatus.WAITING
        return TickStatus.NOT_DUE if self.is_running_freely else TickStatus.SUSPENDED

    def _wait_ms(self) -> float:
        """Return the real time until the next frame is due."""
        if self.game is None or not self._can_begin_frame():
            return _IDLE_MS
        if self._has_steps():
            return 0.0
        if not self.is_running_freely:
            return _IDLE_MS
        pacer = self._runner.pacer
        if self.replay.recorded_input(may_branch=True) is None:
            return pacer.remaining_ms(self.game.wait_ms or 0)
        return pacer.remaining_ms(self.replay.next_dt_ms(self.game.wait_ms, self.fixed_dt_ms))

    def _is_between_frames(self) -> bool:
        """A frame must not overtake an edit either, so a game that has yet to answer one counts as busy."""
        return not (self.control.is_busy or self.boot.busy or (self.game is not None and self.game.is_awaiting_answer))

    def _can_begin_frame(self) -> bool:
        control = self.control
        if control.phase is not Phase.IDLE or control.needs_seek_plan or self.buffer.closed:
            return False
        return self._is_between_frames()

    def _has_steps(self) -> bool:
        seek_target = self.control.seek_target
        return self.control.steps_left > 0 if seek_target is None else self.frame < seek_target

    def _is_due_to_resume(self) -> bool:
        control = self.control
        if control.line_stop is None:
            return False
        return control.seek_target is not None or control.steps_left > 0 or (self.real_time and not control.paused)

    def _may_begin_next(self, game: GameLibrary, done: WorkDone) -> bool:
        """Whether the next frame can begin with no turn for the commands and the services."""
        if not game.capabilities.has_own_process or done.outcome.breakpoint:
            return False
        if not (self._has_steps() and self._can_begin_frame()):
            return False
        if self.control.seek_target is not None:
            return True
        if self.buffer.queue_count != 1 or self.replay.mode != "live":
            return False
        return not any(service.needs_every_turn() for service in self._services[Service.needs_every_turn])

    def _takes_commands(self, at_line: bool) -> bool:
        """Whether a command may run now. AT_LINE says that it also works while a frame is stopped at a line."""
        if self.stop is not None and not self._is_due_to_resume():
            if not at_line and self.buffer.source not in (Source.GAME, Source.BINDS, Source.VIEWPORT):
                raise CommandError(
                    f"frame {self.stop.frame} is stopped at a line; `step` finishes it, and `back` undoes it"
                    if self.stop.frame
                    else "the loading is stopped at a line; `step` finishes it"
                )
            return at_line
        # What the game asks for belongs to the frames that a seek recomputes. All else waits for the seek.
        return self._is_between_frames() and (self.control.seek_target is None or self.buffer.source is Source.GAME)

    def _refresh_numbers(self) -> None:
        if self.control.seek_target is None and not self.control.is_loading:
            self.tuning.refresh()

    def _journal_set(self, variable: Variable) -> None:
        if CvarFlag.GAME in variable.flags:
            self.record_edit(self.tuning.overrides.edit_for(variable.name, variable.value))

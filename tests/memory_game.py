"""A game that is only a number, and an engine that can step and seek it. Neither uses a file or a process."""

from types import SimpleNamespace

from framescope.engine.core.boot import Subsystem
from framescope.engine.core.capabilities import CAPABILITIES
from framescope.engine.core.commands.registry import command
from framescope.engine.core.cvars.variable import CvarGroup
from framescope.engine.core.engine import Engine
from framescope.engine.core.game import Checkpoint, Failure, GameLibrary, LineStop, Outcome, StackEntry
from framescope.engine.core.journal.journal import Journal
from framescope.engine.core.service import Service
from framescope.engine.history.background_replay import BackgroundReplay
from framescope.engine.history.commands import HistoryCommands
from framescope.engine.history.divergences import Divergences
from framescope.engine.history.loop import Loop
from framescope.engine.history.seek import Seeker
from framescope.engine.history.transport import Transport
from framescope.engine.history.transport_commands import TransportCommands

CRASHING_KEY = "x"
ENDING_KEY = "q"
STACK = (StackEntry("game.py", 1, "update", "_stack[0]"),)
POLLS_IN_A_HANG = 8
FRAME_COST_MS = 5  # High enough that checkpoints are only a few frames apart.


def next_state(state, keys):
    """Return the state after a frame in which KEYS were pressed. Every earlier frame has a part in it."""
    return (state * 31 + 1 + sum(map(ord, "".join(keys)))) % 1_000_003


class MemoryCheckpoint(Checkpoint):
    def __init__(self, state):
        self.state = state

    def weigh(self):
        return 1


class MemoryGame(GameLibrary):
    """A game whose outcomes come LATENCY polls late. With any latency it counts as hosted, and otherwise as native."""

    wait_ms = 10
    stop = None
    picture = read_pixels = thumbnail = focus_changed = facts = None

    def __init__(self, latency):
        self.capabilities = CAPABILITIES["pygame" if latency else "native"]
        self.state = 0
        self.frames_begun = []
        self.hangs_in_next_frame = False
        self.is_corrupted = False  # by a frame that captured its draws, until the next restore
        self._latency = latency
        self._polls_left = 0
        self._work = None  # It does what was begun, and returns the outcome.
        self._keys = []
        self._has_side_effect = False
        self._is_hung = False
        self._is_dead = False

    @property
    def is_busy(self):
        return self._work is not None

    def kill(self):
        """Have the next poll report that the game's process has died, whatever it was doing."""
        if not self._is_dead:
            self._work = self._die
            self._polls_left = 0

    def begin_load(self):
        self.begin_restore(MemoryCheckpoint(0))

    begin_reload = begin_load

    def checkpoint(self, may_fork, max_bytes):
        assert not self.is_busy, "a checkpoint was taken of a game that is busy"
        return MemoryCheckpoint(self.state)

    def begin_restore(self, checkpoint):
        if self._is_hung:
            self._work = None
        self.is_corrupted = self._is_hung = self._is_dead = False
        self.stop = None
        self.state = checkpoint.state
        self._begin(lambda: Outcome("ran"))

    def begin_frame(self, frame_input, request):
        assert self.stop is None, "a frame began while another was stopped at a line"
        assert not self._is_dead, "a frame began in a game that has died"
        self._keys = [event.key for event in frame_input.events if event.kind == "keydown"]
        self.frames_begun.append(frame_input.number)
        self._has_side_effect = "draws" in request
        self._begin(self._stop_at_line if "trace" in request else self._run_frame)

    def resume(self, trace_request):
        assert self.stop is not None, "a frame was resumed that had not stopped"
        self.stop = None
        self._begin(self._run_frame)

    def poll(self):
        if self._work is None:
            return None
        if self._polls_left:
            self._polls_left -= 1
            return None
        work = self._work
        self._work = None
        return work()

    def send_question(self, question, on_answer, holds):
        on_answer({"value": {}})

    def sources(self):
        return []

    def allows_exit(self):
        return not self.capabilities.has_own_process

    def apply(self, edit):
        if edit.kind == "close" and self.allows_exit():
            self._work = lambda: Outcome("ended")

    def unload(self):
        self._work = self.stop = None

    def _begin(self, work):
        assert not self.is_busy, "the game was given work while it was busy"
        self._work = work
        self._polls_left = self._latency

    def _stop_at_line(self):
        self.stop = LineStop("breakpoint", STACK)

    def _run_frame(self):
        if self.hangs_in_next_frame:
            return self._hang()
        self._is_hung = False
        if CRASHING_KEY in self._keys:
            self.state = -1  # Half a frame has run.
            return Outcome("crashed", Failure("it crashed"))
        state = self.state = next_state(self.state, self._keys)
        self.is_corrupted = self.is_corrupted or self._has_side_effect
        ending = "ended" if ENDING_KEY in self._keys else "ran"
        return Outcome(ending, digest=lambda: state, update_ms=FRAME_COST_MS, observations={"state": state})

    def _hang(self):
        self.hangs_in_next_frame = False
        self._is_hung = True
        if self.capabilities.survives_hang:
            self._work = self._run_frame
            self._polls_left = POLLS_IN_A_HANG
        return Outcome("hung", Failure("it hung"))

    def _die(self):
        self._is_dead = True
        self.stop = None
        return Outcome("crashed", Failure("it was killed"))


class MemoryRig(Service):
    """An engine with the real seeker, transport, loop and background replay, and a clock that `tick` advances."""

    def __init__(self, latency, rewind_method="checkpoints"):
        self.now_ms = 0
        self.stops_in_next_frame = False
        self.game = MemoryGame(latency)
        self.engine = engine = Engine(lambda: self.now_ms)
        self.seeker = seeker = Seeker(engine, lambda: True)
        transport = Transport(engine, seeker, CvarGroup("").add("hang", 5.0, ""))
        self.background = BackgroundReplay(engine, seeker)
        engine.features.add(services=[Loop(engine, seeker), seeker, seeker.scheduler, self.background, self])
        engine.commands.add_from(TransportCommands(engine, "native", seeker, transport))
        no_checks = SimpleNamespace(begin_verify=lambda: None, has_new_baseline=False, require_checked=lambda: None)
        history = SimpleNamespace(seeker=seeker, transport=transport, state_checks=no_checks)
        engine.commands.add_from(HistoryCommands(engine, history))
        engine.commands.add_from(self)
        for variable in seeker.scheduler.cvars:
            engine.cvars.declare(variable)
        engine.cvars.require("com_rewind").assign(rewind_method)
        engine.has_window = True
        engine.control.pause("entry")
        engine.declare([Subsystem("game", self._start_run, per_run=True)])

    def tick(self):
        self.now_ms += 10
        return self.engine.tick()

    def plan_batch(self, batch):
        batch.end_by(batch.first)

    def add_to_request(self, request):
        if self.stops_in_next_frame and self.engine.control.seek_target is None:
            self.stops_in_next_frame = False
            request["trace"] = {"breaks": {}, "mode": "into"}

    @command("stateAt")
    def state_at(self, frame: int):
        """Find the game's state after FRAME, by a background replay."""
        observations = yield from self.background.rerun("looking", frame, {"draws": {}})
        return observations["state"]

    @command("crash")
    def crash(self):
        """Provoke a fatal error."""
        self.engine.fail("a crash was asked for")

    @command("close")
    def close(self):
        """Ask the game to end."""
        self.engine.request_exit()

    def _start_run(self, step):
        engine = self.engine
        engine.new_run(Journal(0, 0))
        engine.replay.on_forget = self.seeker.forget
        engine.replay.on_diverged = Divergences(engine, self.seeker).handle
        step.cleanup.callback(self.seeker.reset)
        step.cleanup.callback(engine.unload)
        return engine.load(self.game)

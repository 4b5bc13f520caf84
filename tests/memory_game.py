"""A game that is only a number, and an engine that can step and seek it. Neither uses a file or a process."""

from framescope.engine.core.boot import Subsystem
from framescope.engine.core.capabilities import CAPABILITIES
from framescope.engine.core.commands.registry import command
from framescope.engine.core.cvars.variable import CvarGroup
from framescope.engine.core.engine import Engine
from framescope.engine.core.game import Checkpoint, Failure, GameLibrary, LineStop, Outcome, StackEntry
from framescope.engine.core.service import Service
from framescope.engine.history.background_replay import BackgroundReplay
from framescope.engine.history.seek import Seeker
from framescope.engine.history.transport import Transport
from framescope.engine.history.transport_commands import TransportCommands

CRASHING_KEY = "x"
LINE_STOP = LineStop("breakpoint", (StackEntry("game.py", 1, "update", "_stack[0]"),))


def next_state(state, keys):
    """Return the state after a frame in which KEYS were pressed. Every earlier frame has a part in it."""
    return (state * 31 + 1 + sum(map(ord, "".join(keys)))) % 1_000_003


class MemoryCheckpoint(Checkpoint):
    def __init__(self, state):
        self.state = state

    def weigh(self):
        return 1


class MemoryGame(GameLibrary):
    """Each outcome comes LATENCY polls late, as one from another process does."""

    wait_ms = 10
    stop = None
    picture = read_pixels = thumbnail = focus_changed = allows_exit = facts = apply = None

    def __init__(self, latency):
        self.capabilities = CAPABILITIES["pygame" if latency else "native"]
        self.state = 0
        self._latency = latency
        self._polls_left = 0
        self._work = None  # It does what was begun, and returns the outcome.
        self._keys = []

    def begin_load(self):
        self.begin_restore(MemoryCheckpoint(0))

    begin_reload = begin_load

    def checkpoint(self):
        assert self._work is None, "a checkpoint was taken of a game that is busy"
        return MemoryCheckpoint(self.state)

    def begin_restore(self, checkpoint):
        self.stop = None
        self.state = checkpoint.state
        self._begin(lambda: Outcome("ran"))

    def begin_frame(self, frame_input, request):
        assert self.stop is None, "a frame began while another was stopped at a line"
        self._keys = [event.key for event in frame_input.events if event.kind == "keydown"]
        self._begin(self._stop_at_line if "lines" in request else self._end_frame)

    def resume(self, trace_request):
        assert self.stop is not None, "a frame was resumed that had not stopped"
        self.stop = None
        self._begin(self._end_frame)

    def poll(self):
        if self._work is None:
            return None
        if self._polls_left:
            self._polls_left -= 1
            return None
        work, self._work = self._work, None
        return work()

    def ask(self, question, on_answer, *arguments, **fields):
        on_answer({"value": {}})

    def sources(self):
        return []

    def unload(self):
        self._work = self.stop = None

    def _begin(self, work):
        assert self._work is None, "the game was given work while it was busy"
        self._work = work
        self._polls_left = self._latency

    def _stop_at_line(self):
        self.stop = LineStop(LINE_STOP.why, LINE_STOP.stack)

    def _end_frame(self):
        if CRASHING_KEY in self._keys:
            return Outcome("crashed", Failure("it crashed"))
        state = self.state = next_state(self.state, self._keys)
        return Outcome("ran", digest=lambda: state, observations={"state": state})


class MemoryRig(Service):
    """An engine with the real seeker, transport and background replay, and a clock that `tick` turns."""

    def __init__(self, latency, rewind_method="checkpoints"):
        self.now_ms = 0
        self.stops_in_next_frame = False
        self.game = MemoryGame(latency)
        self.engine = engine = Engine(lambda: self.now_ms)
        seeker = Seeker(engine, lambda: True)
        self.transport = Transport(engine, seeker, CvarGroup("").add("hang", 5.0, ""))
        self.background = BackgroundReplay(engine, seeker)
        engine.features.add(services=[seeker, seeker.scheduler, self.background, self])
        engine.commands.add_from(TransportCommands(engine, "native", seeker, self.transport))
        engine.commands.add_from(self)
        for variable in seeker.scheduler.cvars:
            engine.cvars.declare(variable)
        engine.cvars.require("com_rewind").assign(rewind_method)
        engine.replay.on_forget = seeker.forget
        engine.replay.on_diverged = seeker.diverged
        engine.has_window = True
        engine.control.pause("entry")
        engine.declare([Subsystem("game", lambda step: engine.load(self.game))])

    def tick(self):
        self.now_ms += 10
        return self.engine.tick()

    def add_to_request(self, request):
        if self.stops_in_next_frame and self.engine.control.seek_target is None:
            self.stops_in_next_frame = False
            request["lines"] = {"breaks": {}, "mode": "into"}

    @command("seek", interrupts=True)
    def seek(self, frame: int):
        """Go to FRAME."""
        return self.transport.seek(frame)

    @command("stateAt")
    def state_at(self, frame: int):
        """Find the game's state after FRAME, by a background replay."""
        observations = yield from self.background.rerun("looking", frame, {})
        return observations["state"]

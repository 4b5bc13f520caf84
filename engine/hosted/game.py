"""Stands in for a hosted game: each frame is a message to its process, and one back."""

import base64
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..core.boot import Step
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.events import Event
from ..core.game import LOADING_TIMEOUT_FACTOR, Answer, Checkpoint, Failure, GameLibrary, LineStop, Outcome, Picture
from ..core.jobs import Job
from ..core.journal.code_versions import encoded
from ..core.journal.journal import Edit, FrameInput
from ..core.spec import GameSpec
from ..core.window_requests import WindowRequests
from ..probe.debugging.line_tracer import TraceRequest
from ..probe.host.unsupported import not_supported
from ..probe.host.wire import Message
from ..probe.probe import FrameRequest
from ..probe.sandbox.sandbox import GoingLive
from ..probe.sandbox.worker_stops import forget_replay, why_worker_stopped
from ..probe.source.instrument import portable_digest
from ..systems.sound.device import length_in_seconds
from ..systems.sound.sound import Sound
from ..systems.storage.run_store import RunStore
from .event_log import EventLog
from .frame_report import startup_step, with_news
from .line_requests import LineRequests
from .process.checkpoints import ForkCheckpoint, Known, SetAside
from .process.posix import GameProcess
from .questions import Questions
from .requests import Requests
from .screen import HostedScreen
from .sounds import HostedSounds
from .stack_dump import death, failure_with_stack
from .tunables import HostedTunables
from .typed_lines import TypedLines
from .write_source import SourceEdits

# They go back with a checkpoint.
_KNOWN = ("title", "size", "wait_ms", "budget_ms", "window_requests", "is_tied", "_compiled")
_MAY_CHANGE_THE_GAME = ("eval", "poke", "reload")


class HostedGame(GameLibrary):
    why_no_checkpoints = "" if sys.platform == "linux" else "forking is safe only on Linux"

    def __init__(
        self,
        spec: GameSpec,
        engine: Engine,
        sound: Sound,
        hang_seconds: Variable,
        made_up_pads: int,
        store: RunStore,
        typed_lines: TypedLines,
    ) -> None:
        if spec.toolkit:
            raise FatalError(not_supported(spec.toolkit))
        self.title = spec.name
        self.capabilities = spec.capabilities
        self._spec = spec
        self._engine = engine
        self._hang_seconds = hang_seconds
        self._process = GameProcess(spec, engine.journal.seed)
        self.source_edits = SourceEdits()
        self._sounds, self._event_log = HostedSounds(sound), EventLog()
        self._made_up_pads = made_up_pads
        self._startup: dict[str, Step] = {}
        self._facts = {"kind": "pygame", "entry": str(spec.entry_file or spec.module), "interpreter": str(spec.python)}
        self._screen = HostedScreen()
        self._loaded = False
        self._finished = False  # its loop has ended or crashed, though the process may still answer
        self._dead = False
        self._hung = False
        self._is_stuck = False  # in one of our questions
        self._busy_since_ms: float | None = None
        self._extra_seconds = 0.0  # that the frame in flight may take before it counts as hung
        self._requests = Requests(lambda: self._process.wire if self._can_answer() else None, engine.time.real_ms)
        self._questions = Questions(self._requests, engine.time.real_ms)
        self._stop: LineStop | None = None
        self._store = store
        self._lines = LineRequests(engine, typed_lines)
        self._is_live = False  # whether the process uses the real files and the network
        self._is_flushing = False  # whether the last live process was left time to write out its buffers
        self._aside: SetAside | None = None
        self._has_returned = False  # to the process that was set aside, which `poll` has yet to say
        self._sources: dict[str, None] = {}
        self._compiled: frozenset[str] = frozenset()  # those of them that this process has compiled
        self._published: dict[str, int] | None = None
        self._tunables = HostedTunables(engine, self._requests, hang_seconds, lambda: self._loaded)
        self.mirror = self._tunables.mirror

    @property
    def stop(self) -> LineStop | None:
        return self._stop

    @property
    def is_held(self) -> bool:
        return self._questions.holds

    def begin_load(self) -> None:
        spec, replay, journal = self._spec, self._engine.replay, self._engine.journal
        if replay.mode == "live":
            journal.note("setup", "pads", self._made_up_pads)
        else:
            self._sounds.silence()
        # On another machine, made-up pads stand in for the real ones too.
        pads = max(journal.tables["setup"].get(name, 0) for name in ("pads", "allPads")[: 1 + replay.is_foreign])
        self._begin(
            "launch", script=str(spec.script or ""), module=spec.module, function=spec.function,
            arguments=spec.arguments, seed=journal.seed, epoch_ms=journal.epoch_ms,
            pads=pads, real_pads=self._engine.real_time and not replay.is_foreign,
            scratch=self._store.ledger.scratch, stretches=self._store.stretches(),
            live=self._store.go_live(first_frame=0) if replay.may_write else None,
            sources=encoded(replay.versions.originals),
        )  # fmt: skip
        self._is_live = replay.may_write

    def begin_reload(self) -> None:
        if self._aside is None or self._aside.process is not self._process:
            self._process.stop(self._is_parked)
        self._leave_process(restart_notes={})
        self._published, self.window_requests = None, WindowRequests()
        self._compiled = frozenset()
        self._process = GameProcess(self._spec, self._engine.journal.seed)
        self.begin_load()

    def checkpoint(self) -> Checkpoint | None:
        if sys.platform != "linux" or self._finished or not self._can_answer():
            return None
        return ForkCheckpoint(self._process.fork("checkpoint"), self._known())

    def set_aside(self) -> Checkpoint | None:
        if not (self._is_live and self._is_parked and self._can_answer()) or self._finished:
            return None
        self._aside = SetAside(self._process, self._known(), self._published)
        return self._aside

    def begin_restore(self, checkpoint: Checkpoint) -> None:
        if isinstance(checkpoint, SetAside):
            self._take_back(checkpoint)
            return
        assert isinstance(checkpoint, ForkCheckpoint)
        self._store.ledger.refresh()
        may_flush = self._is_live and bool(self._store.ledger.originals) and self._is_parked and not self._dead
        self._is_flushing |= may_flush
        self._process.switch_to(checkpoint.wire, may_flush)
        self._recall(checkpoint.known)
        self._busy_since_ms = self._engine.time.real_ms()
        sources = self._engine.replay.versions.originals
        imported_later = {file: source for file, source in sources.items() if file not in self._compiled}
        wire = self._process.fork(
            "wake", stretches=self._store.stretches(), shown=self._published, sources=encoded(imported_later)
        )
        checkpoint.replace(wire)

    def apply(self, edit: Edit) -> None:
        if edit.kind == "set":  # The others reach a hosted game as input, or not at all.
            self._tunables.write(edit.name, edit.value, warns=False)

    def begin_frame(self, frame_input: FrameInput, plan: FrameRequest) -> None:
        self._extra_seconds = plan.get("extra_seconds", 0.0)
        events, replay = [event.plain() for event in frame_input.events], self._engine.replay
        if replay.mode == "live":
            self._sounds.resume(frame_input.time_ms - frame_input.dt_ms)
        if (how := self._go_live_if_due(frame_input.number)) is not None:
            self._process.wire.send("go_live", how=how)
        self._store.frame_began(frame_input.number)
        self.is_unrepeatable = False
        self._begin(
            "frame",
            is_plain=not (events or plan),
            number=frame_input.number,
            dt_ms=frame_input.dt_ms,
            events=events,
            mouse_over=frame_input.mouse_over,
            has_more=self._engine.control.steps_left > 0 or self._engine.control.seek_target is not None,
            lines=self._lines.lines_for_thread(frame_input.number),
            is_timed=replay.mode != "repeat"
            or self._engine.control.seek_target is None,  # A seek has no use for a second timing.
            plan=plan,
        )

    @property
    def has_unread_messages(self) -> bool:
        return self._has_returned or bool(self._process.wire.inbox)

    def resume(self, order: TraceRequest | None) -> None:
        self._stop = None
        self._begin("resume", order=order)

    def poll(self) -> Outcome | None:
        if self._has_returned:
            self._has_returned = False
            return Outcome("ran")
        was_replaying = not self._is_live and self._busy_since_ms is not None and not self._dead
        outcome = self._news()
        if was_replaying and (why := why_worker_stopped(self._store.ledger.scratch)):
            self._dead = True
            outcome = Outcome("blocked", Failure(why))
        if outcome is not None:
            self._store.ledger.refresh()
        self._offer_line()
        if not self._can_answer():
            self._stop = None
            self._give_up_asking()
        elif self._questions.is_overdue(self._busy_since_ms is not None):
            self._questions.give_up("it never came to an end, so the game was put back as it was", is_endless=True)
            self._is_stuck, self._stop = True, None
            self._engine.state_corrupted()
        return outcome

    def _news(self) -> Outcome | None:
        wire = self._process.wire
        wire.flush()
        wire.receive()
        # Asked before the rest is read, so that its last words come before it counts.
        status = None if wire.inbox else self._process.exit_status()
        while not wire.inbox and wire.receive():
            pass
        self._process.read_output(self._engine.log.stream)
        if self._dead:  # Whatever still comes has been read, or it would wake the host for ever.
            wire.inbox.clear()
            return None
        while wire.inbox:
            if (outcome := self._handle(wire.inbox.popleft())) is not None:
                return outcome
        if wire.closed and not self._process.pid:
            self._dead = True
            return Outcome("crashed", Failure("a checkpoint did not wake"))
        return self._died(status) if status is not None else self._check_for_hang()

    def unload(self) -> None:
        self._dead = True
        self._screen = HostedScreen()
        self._stop = None
        self._give_up_asking()
        self._sounds.silence()
        self._stop_waiting_for_line()
        self._process.stop(self._is_parked)
        if self._aside is not None:
            self._aside.discard()
        self._store.ledger.refresh()

    def descriptors(self) -> tuple[int, ...]:
        return self._process.descriptors()

    def picture(self) -> Picture | None:
        return self._screen.picture

    def read_pixels(self) -> tuple[int, int, bytes]:
        return self._screen.read()

    def thumbnail(self, step: int) -> tuple[int, int, bytes]:
        return self._screen.read(step)

    def ask(self, question: str, on_answer: Callable[[Answer], None], holds: bool = False, **fields: Any) -> None:
        def take(answer: Answer) -> None:
            if question in _MAY_CHANGE_THE_GAME:
                self._engine.log.finish_streams()
            on_answer(answer)

        self._tunables.is_stale |= question in _MAY_CHANGE_THE_GAME
        seconds = self._hang_seconds.value * (LOADING_TIMEOUT_FACTOR if question == "reload" else 1)
        self._questions.ask(question, take, holds, seconds, fields)
        if not self._can_answer():
            self._give_up_asking()

    def sync_cvars(self) -> Job[None]:
        return self._tunables.sync()

    def refresh_cvars(self) -> None:
        self._tunables.refresh()

    def focus_changed(self, active: bool) -> None:
        self._engine.events.post(Event("focusgained" if active else "focuslost"))

    def allows_exit(self) -> bool:
        self._engine.events.post(Event("quit"))  # A pygame game decides for itself, at its next read.
        return False

    def facts(self) -> dict[str, str]:
        return {**self._facts, "process": str(self._process.pid), "size": "{}x{}".format(*self.size)}

    def forget(self, frame: int) -> None:
        self._event_log.forget(frame)

    def sources(self) -> list[str]:
        return list(self._sources)

    def own_startup(self) -> list[Step]:
        return list(self._startup.values())

    def own_events(self) -> Sequence[tuple[int, int, Event]]:
        return list(self._event_log.own.values())

    def disposition_of(self, frame: int, index: int) -> str:
        return self._event_log.fate(frame, index)

    def restart_notes(self) -> dict[str, str]:
        return self._tunables.restart_notes

    def _begin(self, kind: str, is_plain: bool = False, **fields: Any) -> None:
        self._busy_since_ms, wire = self._engine.time.real_ms(), self._process.wire
        if is_plain:
            wire.send_plain({"kind": kind, **fields})
        else:
            wire.send(kind, **fields)

    @property
    def _is_parked(self) -> bool:
        return self._busy_since_ms is None and not self._is_stuck

    def _can_answer(self) -> bool:
        return not self._dead and not self._hung

    def _give_up_asking(self) -> None:
        self._questions.give_up(
            f"the game cannot answer, because {'it hangs' if self._hung else 'its process is gone'}"
        )

    def _known(self) -> Known:
        attributes = {name: getattr(self, name) for name in _KNOWN}
        return Known(attributes, dict(self._tunables.restart_notes), self._sounds.keep(), self._lines.for_thread)

    def _recall(self, known: Known) -> None:
        self._leave_process(known.restart_notes)
        vars(self).update(known.attributes)
        self._lines.for_thread = known.threads_line
        self._sounds.silence(known.sounds)

    def _take_back(self, aside: SetAside) -> None:
        assert aside.process is not None
        self._process.stop(is_parked=False)
        self._process, aside.process = aside.process, None
        self._recall(aside.known)
        self._take_picture(aside.picture)
        self._busy_since_ms = None
        self._is_live = self._loaded = self._has_returned = True

    def _go_live_if_due(self, frame: int) -> GoingLive | None:
        """What to tell a process that a replay has brought to the newest frame, before it has any effect there."""
        if self._is_live or not self._engine.replay.may_write:
            return None
        if self._aside is not None:
            self._aside.discard()
        how = self._store.go_live(frame, self._is_flushing)
        self._is_live, self._is_flushing = True, False
        return how

    def _offer_line(self) -> None:
        if (line := self._lines.line_for_loop()) is not None:
            self._begin("reply", value=line)
            self._engine.skip_gap()
        if self.is_waiting_for_line != self._lines.is_waiting_for_user:
            self.is_waiting_for_line = self._lines.is_waiting_for_user
            self._engine.views_changed()

    def _stop_waiting_for_line(self) -> None:
        self._lines.stop_waiting()
        self.is_waiting_for_line = False

    def _leave_process(self, restart_notes: dict[str, str]) -> None:
        """Another is about to take its place."""
        self._requests.give_up()
        self._questions.give_up("the game has gone to another frame")
        self._finished = self._dead = self._hung = self._loaded = self._is_stuck = False
        self._screen = HostedScreen()
        self._stop = None
        self._is_live = self.is_tied = self.is_unrepeatable = self._has_returned = False
        forget_replay(self._store.ledger.scratch)
        self._lines.for_thread = None
        self._stop_waiting_for_line()
        self._tunables.start_again(restart_notes)

    def _handle(self, message: Message) -> Outcome | None:
        match message["kind"]:
            case "hello":
                self._facts |= {"python": message["python"], "library": message["library"]}
            case "code":
                self._sources[message["file"]] = None
                self._compiled |= {message["file"]}
                source = base64.b64decode(message["source"])
                self._engine.replay.versions.note_loaded(message["file"], source)
                self._engine.replay.note_code(message["module"], message["file"], portable_digest(source))
            case "may_go_live":
                self._process.wire.send("reply", value=self._go_live_if_due(self._engine.frame + 1))
            case "notice":
                self._engine.log.warning(message["text"])
            case "line":
                self._engine.log.finish_streams()  # Its prompt.
                self._lines.for_loop = message["number"]
            case "blocked":
                self._dead = True
                return Outcome("blocked", Failure(message["why"]))
            case "forked":
                self.why_no_checkpoints = message["why_not"]
            case "stopped":
                self._stop, self._busy_since_ms, self._tunables.is_stale = LineStop.from_probe(message), None, True
            case "dormant":
                pass
            case "woke":
                self._process.pid, self._busy_since_ms, self._loaded = message["pid"], None, True
                self._take_picture(message["picture"])
                return Outcome("ran")
            case "overridden":
                recorded = self._engine.journal.tables["starting"]
                self._process.wire.send("reply", value=self.mirror.overridden(message["names"], recorded))
            case "starting_value":
                self._process.wire.send("reply", value=self.mirror.starting_value(message["tunable"]))
            case "music_length":
                self._process.wire.send("reply", value=length_in_seconds(base64.b64decode(message["data"])))
            case "answer":
                self._requests.take(message)
            case "refused":
                self._finished, self._busy_since_ms = True, None
                return Outcome("crashed", Failure(message["reason"]))
            case _:
                return self._stopped_running(message)
        return None

    def _stopped_running(self, report: Message) -> Outcome:
        self._busy_since_ms, self._hung, self._loaded, self._tunables.is_stale = None, False, True, True
        self._finished = report["kind"] != "parked"
        self._process.unstuck()
        self._take_news(report)
        self.title = report["title"] or self.title
        self.wait_ms = report.get("asked_ms")
        if not self._finished:
            self.budget_ms = report["budget_ms"] or self.wait_ms or 0
        if report["kind"] == "crashed":
            return Outcome("crashed", Failure.from_probe(report["crash"]))
        self._take_picture(report["picture"])
        busy_ms, cost = max(0.0, report["busy_ms"] - report["present_ms"]), report["cost"]
        if cost and "own" in cost and "waited" not in cost:
            cost["own"] -= report["present_ms"]  # Copying the picture out is our doing.
        draw_ms = busy_ms * cost["drawing"] if cost else 0.0
        return Outcome(
            "ended" if self._finished else "ran", None, self._screen.digest, busy_ms - draw_ms, draw_ms,
            breakpoint=report.get("breakpoint", ""), present_ms=report["present_ms"], cost=cost,
            observations=report.get("seen"),
        )  # fmt: skip

    def _take_picture(self, picture: dict[str, int] | None) -> None:
        if picture is not None:
            self.size = width, height = picture["width"], picture["height"]
            pixels = self._process.pixels(picture["offset"], width * height * 4)
            self._screen, self._published = HostedScreen(pixels, width, height), picture

    def _take_news(self, report: Message) -> None:
        events, replay = self._engine.events, self._engine.replay
        self.window_requests = with_news(self.window_requests, report)
        self._event_log.update(report)
        self.is_tied = report.get("is_tied", self.is_tied)
        self.is_unrepeatable = "is_unrepeatable" in report
        self._lines.thread_wants(report.get("wants_line"))
        for row in report.get("startup", ()):
            self._startup[row["name"]] = startup_step(row, self._engine.boot.steps["game"].began_ms)
        self._sounds.frame_ended(report.get("sound"), is_stepped=not self._engine.is_running_freely)
        if "warp" in report:
            events.pointer = (report["warp"][0], report["warp"][1])
        if replay.is_loading and replay.mode == "live" and report.get("pads"):
            replay.journal.note("setup", "allPads", max(each["pad"] for each in report["pads"]) + 1)
        for fields in report.get("pads", ()) if replay.mode == "live" else ():  # A replay has them as its input.
            events.post(Event(**fields))

    def _check_for_hang(self) -> Outcome | None:
        seconds = self._hang_seconds.value * (1 if self._loaded else LOADING_TIMEOUT_FACTOR) + self._extra_seconds
        if self._hung or self._busy_since_ms is None or self._lines.for_loop is not None:
            return None
        if self._engine.time.real_ms() - self._busy_since_ms < seconds * 1000:
            return None
        if self._process.wire.closed:
            self._dead = True
            return Outcome(
                "crashed", Failure("the game's process has left Framescope, as `os.execv` does; `restart` it")
            )
        if (stack := self._process.stack_when_stuck()) is None:
            return None
        self._hung, self._dead = True, not self._loaded
        doing = "finished a frame" if self._loaded else "read input or waited"
        return Outcome(
            "hung", failure_with_stack(f"the game has not {doing} in {seconds:g} s (see com_hangSeconds)", stack, False)
        )

    def _died(self, status: int) -> Outcome | None:
        self._dead = True
        self._stop_waiting_for_line()
        if self._finished:
            return None
        if status == 0 and "library" in self._facts:
            self._engine.log.write("notice", "The game's process left at once, with status 0, as `os._exit` does.")
            return Outcome("ended")
        advice = f" before the game was reached. Check that {self._spec.python} is Python 3.10 or later"
        return Outcome("crashed", death(status, self._process.read_stack(), advice * ("library" not in self._facts)))

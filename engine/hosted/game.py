"""The `GameLibrary` for a hosted game. Each frame is one message to the game's process, and one report back."""

import base64
from collections.abc import Callable, Sequence

from ..core.boot import Step
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.events import Event
from ..core.game import LOADING_TIMEOUT_FACTOR, Checkpoint, Failure, GameLibrary, LineStop, Outcome, Picture
from ..core.jobs import Job
from ..core.journal.asset_history import note_loaded
from ..core.journal.code_versions import encoded
from ..core.journal.journal import Edit, FrameInput
from ..core.kept_picture import KeptPicture
from ..core.spec import GameSpec
from ..core.window_requests import WindowRequests
from ..probe import protocol
from ..probe.frame_report import FrameReport, SharedPicture
from ..probe.frame_request import FrameRequest
from ..probe.line_request import TraceRequest
from ..probe.questions import ProbeAnswer, Question, may_change_game, may_take_long
from ..probe.sandbox.worker_stops import forget_replay, why_worker_stopped
from ..probe.source.instrument import portable_digest
from ..probe.toolkit_table import not_supported
from ..systems.sound.sound import Sound
from ..systems.storage.run_store import RunStore
from .batches import batch_message, take_passed
from .checkpoints import HostedCheckpoint, SavedState, SetAside
from .event_log import EventLog
from .frame_report import outcome_of, post_pad_events, startup_step, updated_window_requests
from .health import Health
from .launch import launch_message
from .line_requests import LineRequests
from .live_switch import LiveSwitch
from .needs import reply_to
from .process.system import WHY_NO_FORKS, start_process
from .requests import Requests
from .screen import HostedScreen
from .snapshots import ProcessSnapshots
from .sounds import HostedSounds
from .tunables import HostedTunables
from .typed_lines import TypedLines


class HostedGame(GameLibrary):
    """Turns the engine's calls into messages, and passes each of the game's messages to the part that handles it."""

    def __init__(
        self,
        spec: GameSpec,
        engine: Engine,
        sound: Sound,
        hang_seconds: Variable,
        virtual_pads: int,
        gl_mode: protocol.GLMode,
        store: RunStore,
        typed_lines: TypedLines,
    ) -> None:
        if spec.unsupported_toolkit:
            raise FatalError(f"{not_supported(spec.unsupported_toolkit)} If it is for one of those, add --toolkit.")
        self.title = spec.name
        self.capabilities = spec.capabilities
        self._spec = spec
        self._engine = engine
        self._hang_seconds = hang_seconds
        self._virtual_pads = virtual_pads
        self._gl_mode = gl_mode
        self._store = store
        self._process = start_process(spec, engine.journal.seed)
        self._snapshots = ProcessSnapshots(self._process.wire)
        self._why_no_forks = WHY_NO_FORKS  # as it was when one was last asked for
        self._why_no_snapshots = ""
        self._wants_forks = True
        self._health = Health(engine, hang_seconds, spec.python)
        self._live = LiveSwitch(engine, store)
        self._requests = Requests(lambda: self._process.wire if self._health.can_answer else None, engine.time.real_ms)
        self._tunables = HostedTunables(engine, self._requests, hang_seconds, lambda: self._health.is_loaded)
        self._lines = LineRequests(engine, typed_lines)
        self._sounds = HostedSounds(sound)
        self._event_log = EventLog()
        self._screen = HostedScreen()
        self._published: SharedPicture | None = None
        self._startup: dict[str, Step] = {}
        self._warnings: set[tuple[int, str]] = set()  # that have been logged, each with its run
        self._facts = {"kind": spec.kind, "entry": str(spec.entry_file or spec.module), "interpreter": str(spec.python)}
        self._stop: LineStop | None = None
        self._outcome: Outcome | None = None  # one that the process had no part in, which `poll` has yet to return
        self._unrepeatable: dict[int, str] = {}  # why, by frame
        self._sources: dict[str, None] = {}
        self._compiled: frozenset[str] = frozenset()  # those of the sources that this process has compiled

    # Running the game.

    def begin_load(self) -> None:
        replay = self._engine.replay
        if replay.mode == "live":
            self._engine.journal.note("setup", "pads", self._virtual_pads)
        else:
            self._sounds.silence()
        launch = launch_message(self._spec, self._engine, self._store, self._gl_mode)
        self._health.extra_seconds = launch["request"].get("extra_seconds", 0.0)
        self._run(launch)
        self._live.is_live = replay.may_write

    def begin_frame(self, frame_input: FrameInput, request: FrameRequest) -> None:
        if self._is_blocked_in([frame_input]):
            return
        mode = self._engine.replay.mode
        wire = self._process.wire
        if mode == "live":
            self._sounds.resume(frame_input.time_ms - frame_input.dt_ms)
        how = self._live.go_live_if_due(frame_input.number)
        if how is not None:
            wire.send({"kind": "go_live", "how": how})
        self._store.frame_began(frame_input.number)
        self.is_unrepeatable = False
        message = self._frame_message(frame_input, request)
        self._health.extra_seconds = request.get("extra_seconds", 0.0)
        self._health.busy_since_ms = self._engine.time.real_ms()
        if request or frame_input.events:
            wire.send(message)
        else:
            wire.send_plain(message)

    def begin_batch(self, inputs: Sequence[FrameInput], skips_drawing: bool, request: FrameRequest) -> None:
        if self._is_blocked_in(inputs):
            return
        self._health.extra_seconds = 0.0
        self._run(batch_message([self._frame_message(each, request) for each in inputs], skips_drawing))

    def _is_blocked_in(self, inputs: Sequence[FrameInput]) -> bool:
        """Refuse to repeat a frame that is sure to be blocked. The process would be lost, and its snapshots with it."""
        if (
            self._unrepeatable
            and self._engine.replay.mode == "repeat"
            and self._snapshots.has_any(self.takes_snapshots)
        ):
            why = next(filter(None, (self._unrepeatable.get(each.number) for each in inputs)), "")
            self._outcome = Outcome("blocked", Failure(why)) if why and not self._engine.replay.changed_code else None
        return self._outcome is not None

    def _frame_message(self, frame_input: FrameInput, request: FrameRequest) -> protocol.RunFrame:
        mode = self._engine.replay.mode
        control = self._engine.control
        is_seeking = control.seek_target is not None
        return {
            "kind": "frame",
            "number": frame_input.number,
            "dt_ms": frame_input.dt_ms,
            "events": [event.plain() for event in frame_input.events],
            "mouse_over": frame_input.mouse_over,
            "typed_lines": self._lines.lines_for_thread(frame_input.number),
            "has_more": control.steps_left > 0 or is_seeking,
            "is_timed": mode != "repeat" or not is_seeking,  # A seek has no use for a second timing.
            "request": request,
            "picture": "shown",
            "following": [],
        }

    def resume(self, request: TraceRequest | None) -> None:
        self._stop = None
        self._run({"kind": "resume", "trace": request})

    def apply(self, edit: Edit) -> None:
        if edit.kind == "set":  # The others reach a hosted game as input, or not at all.
            self._engine.tuning.write(edit.name, edit.value, is_replayed=True, place=edit.place)

    def focus_changed(self, active: bool) -> None:
        self._engine.events.post(Event("focusgained" if active else "focuslost"))

    def allows_exit(self) -> bool:
        self._engine.events.post(Event("quit"))  # The game decides for itself, when it next reads its events.
        return False

    def unload(self) -> None:
        self._health.is_dead = True
        self._screen = HostedScreen()
        self._stop = None
        self._fail_questions()
        self._sounds.silence()
        self._stop_waiting_for_line()
        self._process.stop(self._health.is_parked)
        self._live.discard_aside()
        self._store.ledger.refresh()

    def _run(self, message: protocol.Launch | protocol.RunFrame | protocol.Resume | protocol.Line) -> None:
        """Send a message that makes the game's code run, and start the clock for a hang."""
        self._health.busy_since_ms = self._engine.time.real_ms()
        self._process.wire.send(message)

    # Going back in time.

    def begin_reload(self) -> None:
        aside = self._live.aside
        if aside is None or aside.process is not self._process:
            self._snapshots.lose_all()
            self._process.stop(self._health.is_parked)
        self._forget_process()
        self._published = None
        self.window_requests = WindowRequests()
        self._compiled = frozenset()
        self._process = start_process(self._spec, self._engine.journal.seed)
        self._snapshots = ProcessSnapshots(self._process.wire)
        self.begin_load()

    def checkpoint(self, may_fork: bool, max_bytes: int) -> Checkpoint | None:
        if self._health.is_finished or not self._health.can_answer:
            return None
        self._wants_forks = may_fork
        request = self._snapshots.new_request(max_bytes)
        fork = self._process.take_fork(fallback=request) if may_fork else None
        if fork is None:
            self._process.wire.send_plain(request)
        self._note_refusals()
        return HostedCheckpoint(fork, self._snapshots, request["id"], self._save_state())

    def set_aside(self) -> Checkpoint | None:
        health = self._health
        if not (health.is_parked and health.can_answer):
            return None
        state = self._save_state()
        self._live.aside = SetAside(self._process, self._snapshots, state, self._published, self._live.is_live)
        return self._live.aside

    def begin_restore(self, checkpoint: Checkpoint) -> None:
        if isinstance(checkpoint, SetAside):
            self._return_to(checkpoint)
            return
        assert isinstance(checkpoint, HostedCheckpoint)
        self._store.ledger.refresh()
        originals = self._engine.replay.versions.originals
        sources = encoded({file: text for file, text in originals.items() if file not in checkpoint.state.compiled})
        reply_files = self._store.reply_files()
        has_written = self._live.is_live and bool(self._store.ledger.originals)
        may_flush = has_written and self._health.is_parked and not self._health.is_dead
        self._restore_state(checkpoint.state)  # This comes first, because it clears files that the restored game uses.
        if (fork := checkpoint.fork) is not None:
            self._live.is_flushing |= may_flush
            self._snapshots.lose_all()
            wake = protocol.Wake(kind="wake", reply_files=reply_files, shown=self._published, sources=sources)
            self._process.restore(fork, wake, may_flush)
            self._snapshots = ProcessSnapshots(self._process.wire)
        else:
            self._process.wire.send(
                {"kind": "restore_snapshot", "id": checkpoint.number, "reply_files": reply_files, "sources": sources}
            )
        self._health.busy_since_ms = self._engine.time.real_ms()

    def forget(self, frame: int) -> None:
        self._event_log.forget(frame)
        self._unrepeatable = {number: why for number, why in self._unrepeatable.items() if number <= frame}

    def _return_to(self, aside: SetAside) -> None:
        assert aside.process is not None
        self._snapshots.lose_all()
        self._snapshots = aside.snapshots
        self._process.stop(is_parked=False)
        self._process, aside.process = aside.process, None
        self._restore_state(aside.state)
        self._take_picture(aside.picture)
        self._health.busy_since_ms = None
        self._health.is_loaded = True
        self._live.is_live = aside.is_live
        self._outcome = Outcome("ran")

    def _note_refusals(self) -> None:
        """Work out how the game is being kept, from its latest answers."""
        self.takes_snapshots = not self._wants_forks or bool(self._why_no_forks)
        self.why_no_checkpoints = self._why_no_snapshots if self.takes_snapshots else ""
        if (
            self.why_no_checkpoints
            and self._wants_forks
            and self._why_no_forks not in (WHY_NO_FORKS, self._why_no_snapshots)
        ):
            self.why_no_checkpoints = f"{self._why_no_forks}, and {self._why_no_snapshots}"

    def _save_state(self) -> SavedState:
        return SavedState(
            title=self.title,
            size=self.size,
            wait_ms=self.wait_ms,
            budget_ms=self.budget_ms,
            window_requests=self.window_requests,
            has_open_resources=self.has_open_resources,
            compiled=self._compiled,
            sounds=self._sounds.save(),
            threads_line=self._lines.for_thread,
        )

    def _restore_state(self, state: SavedState) -> None:
        self._forget_process()
        self.title = state.title
        self.size = state.size
        self.wait_ms = state.wait_ms
        self.budget_ms = state.budget_ms
        self.window_requests = state.window_requests
        self.has_open_resources = state.has_open_resources
        self._compiled = state.compiled
        self._lines.for_thread = state.threads_line
        self._sounds.silence(state.sounds)

    def _forget_process(self) -> None:
        """Reset all that belongs to the running process, because another takes its place."""
        self._requests.abandon("the game has gone to another frame")
        self._health.reset()
        self._screen = HostedScreen()
        self._stop = None
        self._live.is_live = False
        self.has_open_resources = False
        self.is_unrepeatable = False
        self._outcome = None
        forget_replay(self._store.ledger.scratch)
        self._lines.for_thread = None
        self._stop_waiting_for_line()
        self._tunables.start_again()

    # Reading the game.

    @property
    def stop(self) -> LineStop | None:
        return self._stop

    @property
    def is_awaiting_answer(self) -> bool:
        return self._requests.holds

    def send_question(self, question: Question, on_answer: Callable[[ProbeAnswer], None], holds: bool) -> None:
        may_change = may_change_game(question)

        def take(answer: ProbeAnswer) -> None:
            if may_change:
                self._engine.log.finish_streams()
            on_answer(answer)

        self._tunables.is_stale |= may_change
        timeout_seconds = self._hang_seconds.value * (LOADING_TIMEOUT_FACTOR if may_take_long(question) else 1)
        self._requests.ask(question, take, holds, timeout_seconds)
        if not self._health.can_answer:
            self._fail_questions()

    def sync_cvars(self) -> Job[None]:
        return self._tunables.sync()

    def refresh_cvars(self) -> None:
        self._tunables.refresh()

    def picture(self) -> Picture | None:
        return self._screen.picture

    def keep_picture(self) -> KeptPicture | None:
        return self._screen.keep()

    def read_pixels(self) -> tuple[int, int, bytes]:
        return self._screen.read()

    def thumbnail(self, step: int) -> tuple[int, int, bytes]:
        return self._screen.read(step)

    def facts(self) -> dict[str, str]:
        return {**self._facts, "process": str(self._process.pid), "size": "{}x{}".format(*self.size)}

    def sources(self) -> list[str]:
        return list(self._sources)

    def own_startup(self) -> list[Step]:
        return list(self._startup.values())

    def own_events(self) -> Sequence[tuple[int, int, Event]]:
        return list(self._event_log.own.values())

    def disposition_of(self, frame: int, index: int) -> str:
        return self._event_log.disposition(frame, index)

    def _fail_questions(self) -> None:
        why = "it hangs" if self._health.is_hung else "its process is gone"
        self._requests.fail_questions(f"the game cannot answer, because {why}")

    # Handling the game's messages.

    @property
    def has_unread_messages(self) -> bool:
        return self._outcome is not None or bool(self._process.wire.inbox)

    def descriptors(self) -> tuple[int, ...]:
        return self._process.descriptors()

    @property
    def pid(self) -> int:
        return self._process.pid

    def poll_ms(self) -> float:
        return self._process.poll_ms(self._health.busy_since_ms is not None or self._requests.holds)

    def poll(self) -> Outcome | None:
        if self._outcome is not None:
            known, self._outcome = self._outcome, None
            return known
        health = self._health
        was_replaying = not self._live.is_live and health.busy_since_ms is not None and not health.is_dead
        outcome = self._read_messages()
        if was_replaying and (why := why_worker_stopped(self._store.ledger.scratch)):
            health.is_dead = True
            outcome = Outcome("blocked", Failure(why))
        if outcome is not None:
            self._store.ledger.refresh()
        self._snapshots.why_unusable = health.why_no_restore
        self._offer_line()
        if not health.can_answer:
            self._stop = None
            self._fail_questions()
        elif self._requests.is_question_overdue(health.busy_since_ms is not None):
            why = "it never came to an end, so the game was put back as it was"
            self._requests.fail_questions(why, timed_out=True)
            health.is_stuck = True
            self._snapshots.why_unusable = health.why_no_restore
            self._stop = None
            self._engine.state_corrupted()
        return outcome

    def _read_messages(self) -> Outcome | None:
        """Handle messages until one gives an outcome. If none does, check for an exit or a hang."""
        process = self._process
        wire = process.wire
        wire.flush()
        wire.receive()
        # The status is read before the remaining messages, so that all that the process sent is handled first.
        status = None if wire.inbox else process.exit_status()
        while not wire.inbox and wire.receive():
            pass
        process.read_output(self._engine.log.stream)
        if self._health.is_dead:  # Its messages are still read, or they would wake the event loop for ever.
            wire.inbox.clear()
            return None
        while wire.inbox:
            outcome = self._handle(wire.inbox.popleft())
            if outcome is not None:
                return outcome
        if wire.closed and not process.pid:
            self._health.is_dead = True
            return Outcome("crashed", Failure("a checkpoint did not wake"))
        if status is not None:
            self._stop_waiting_for_line()
            return self._health.exited(process, status)
        if self._lines.for_loop is not None:  # Waiting for the user is not a hang.
            return None
        return self._health.check_for_hang(process)

    def _handle(self, message: protocol.ToEngine) -> Outcome | None:
        health = self._health
        match message["kind"]:
            case "report":
                return self._take_report(message)
            case "passed":
                take_passed(message, self._engine.replay, self._take_report)
                health.busy_since_ms = self._engine.time.real_ms()
            case "answer" | "tunables_read":
                self._requests.take(message)
            case "hello":
                health.has_said_hello = True
                self._facts |= {"python": message["python"], "library": message["library"]}
            case "refused":
                health.is_finished = True
                health.busy_since_ms = None
                return Outcome("crashed", Failure(message["reason"]))
            case "compiled":
                self._note_compiled(message)
            case "notice":
                self._engine.log.warning(message["text"])
            case "blocked":
                health.is_dead = True
                return Outcome("blocked", Failure(message["why"]))
            case "stopped":
                self._stop = LineStop.from_probe(message["stop"])
                health.is_hung = False
                self._process.cancel_stack_request()
                health.busy_since_ms = None
                self._tunables.is_stale = True
            case "checkpoint_result":
                self._why_no_forks = message["why_no_fork"]
                if message["fallback"] is None:
                    self._snapshots.not_needed(message["fallback_id"])
                else:
                    self._note_snapshot(message["fallback"])
                self._note_refusals()
            case "snapshot_result":
                self._note_snapshot(message)
                self._note_refusals()
            case "snapshot_restored":
                health.busy_since_ms = None
                if message["why_not"]:
                    self._snapshots.lose_all()
                    return Outcome("crashed", Failure(message["why_not"]))
                self._why_no_snapshots = ""
                self._note_refusals()
                health.is_loaded = True
                self._take_picture(message["picture"])
                return Outcome("ran")
            case "checkpoint_ready":
                pass  # The checkpoint was restored before its first message had been read.
            case "woke":
                self._process.restored(message["pid"])
                self._why_no_forks = message["why_no_fork"]
                self._note_refusals()
                health.busy_since_ms = None
                health.is_loaded = True
                self._take_picture(message["picture"])
                return Outcome("ran")
            case _:
                if (reply := reply_to(message, self._engine, self._tunables.mirror, self._live)) is not None:
                    self._process.wire.send(reply)
                elif message["kind"] == "need_line":
                    self._engine.log.finish_streams()  # This shows its prompt.
                    self._lines.for_loop = message["number"]
        return None

    def _note_snapshot(self, result: protocol.SnapshotResult) -> None:
        self._snapshots.taken(result)
        self._why_no_snapshots = result["why_not"]
        if result["place"] is not None:
            self.snapshot_ms = self.snapshot_ms[1], result["ms"]

    def _note_compiled(self, message: protocol.Compiled) -> None:
        file = message["file"]
        source = base64.b64decode(message["source"])
        self._sources[file] = None
        self._compiled |= {file}
        self._engine.replay.versions.note_loaded(file, source)
        self._engine.replay.note_code(message["module"], file, portable_digest(source))

    def _take_report(self, report: FrameReport) -> Outcome:
        engine = self._engine
        health = self._health
        health.busy_since_ms = None
        health.is_hung = False
        health.is_loaded = True
        health.is_finished = report["state"] != "parked"
        self._process.cancel_stack_request()
        self._tunables.is_stale = True
        self.title = report["title"] or self.title
        self.wait_ms = report["asked_ms"]
        if not health.is_finished:
            self.budget_ms = report["budget_ms"] or self.wait_ms or 0
        self.has_open_resources = report.get("has_open_resources", self.has_open_resources)
        self._snapshots.place = report.get("place", self._snapshots.place)
        self.is_unrepeatable = "why_unrepeatable" in report
        if self.is_unrepeatable:
            self._unrepeatable[0 if engine.replay.is_loading else engine.frame + 1] = report["why_unrepeatable"]
        self.window_requests = updated_window_requests(self.window_requests, report)
        if not engine.replay.is_what_if:
            self._event_log.update(report)
        self._lines.thread_wants(report.get("wants_line"))
        for row in report.get("startup", ()):
            self._startup[row["name"]] = startup_step(row, engine.boot.steps["game"].began_ms)
        for asset in report.get("assets", ()):
            modified_ns, changed_ns, size = asset["stamp"]
            note_loaded(engine.replay, asset["path"], (modified_ns, changed_ns, size), self._spec.folder)
        self._sounds.frame_ended(report.get("sound"), is_stepped=not engine.is_running_freely)
        if "renderer" in report:
            self.renderer = self._facts["renderer"] = report["renderer"]
            engine.replay.note_renderer(self.renderer)
        for warning in report.get("warnings", ()):
            if (engine.run, warning) not in self._warnings:  # A replay gives it again.
                self._warnings.add((engine.run, warning))
                engine.log.warning(warning)
        if "warp" in report:
            engine.events.pointer = (report["warp"][0], report["warp"][1])
        if "pads" in report:
            post_pad_events(engine, report["pads"])
        if "crash" in report:
            return Outcome("crashed", Failure.from_probe(report["crash"]), lines=report.get("lines"))
        self._take_picture(report["picture"])
        return outcome_of(report, self._screen.digest)

    def _take_picture(self, picture: SharedPicture | None) -> None:
        if picture is not None:
            self.size = width, height = picture["width"], picture["height"]
            pixels = self._process.pixels(picture["offset"], width * height * 4)
            self._screen = HostedScreen(pixels, width, height)
            self._published = picture

    def _offer_line(self) -> None:
        """Send the line of input that the game's loop is waiting for, if it has been given."""
        line = self._lines.line_for_loop()
        if line is not None:
            self._run({"kind": "line", "text": line})
            self._engine.ignore_elapsed_time()
        if self.is_waiting_for_line != self._lines.is_waiting_for_user:
            self.is_waiting_for_line = self._lines.is_waiting_for_user
            self._engine.views_changed()

    def _stop_waiting_for_line(self) -> None:
        self._lines.stop_waiting()
        self.is_waiting_for_line = False

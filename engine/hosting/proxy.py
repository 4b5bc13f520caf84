"""Stands in for a hosted game: each frame is a message to its process, and one back."""

import base64
import itertools
import signal
import time
import zlib
from collections.abc import Callable, Sequence
from typing import Any, Literal

from ..core.boot import Step
from ..core.cvar import Variable
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.events import Event
from ..core.game import LOADING_PATIENCE, Failure, GameLibrary, Outcome, Picture
from ..core.jobs import Job, Pause
from ..core.journal import Edit, FrameInput
from ..core.spec import GameSpec
from ..probe.unsupported import not_supported
from ..probe.wire import Message
from ..systems.sound import Sound
from ..systems.speakers import length_in_seconds
from .mirror import CvarMirror
from .news import startup_step, with_news
from .process import GameProcess
from .readings import Readings
from .sounds import HostedSounds
from .source_edits import SourceEdits
from .stacks import failure_with_stack, is_whole

_STACK_PATIENCE_SECONDS = 1
_serials = itertools.count(1)


class _Checksum:
    def __init__(self, pixels: memoryview) -> None:
        self._pixels: memoryview | None = pixels
        self._value = 0

    def __call__(self) -> int:
        if self._pixels is not None:  # Frames with no present share it.
            self._value, self._pixels = zlib.crc32(self._pixels), None
        return self._value


class HostedGame(GameLibrary):
    runs_apart = True

    def __init__(self, spec: GameSpec, engine: Engine, sound: Sound, hang_seconds: Variable, made_up_pads: int) -> None:
        if spec.toolkit:
            raise FatalError(not_supported(spec.toolkit))
        self.title = spec.name
        self._spec = spec
        self._engine = engine
        self._hang_seconds = hang_seconds
        self._process = GameProcess(spec, engine.journal.seed)
        self.mirror = CvarMirror(engine.cvars, self._write_cvar)
        self.source_edits = SourceEdits()
        self._sounds, self._readings = HostedSounds(sound), Readings()
        self._made_up_pads = made_up_pads
        self._startup: dict[str, Step] = {}
        self._restart_notes: dict[str, str] = {}
        self._stack_deadline: float | None = None  # in real seconds, while it is being asked where it is stuck
        self._facts = {"kind": "pygame", "entry": str(spec.entry_file or spec.module), "interpreter": str(spec.python)}
        self._picture: Picture | None = None
        self._digest: Callable[[], int] = int
        self._loaded = False
        self._finished = False  # its loop has ended or crashed, though the process may still answer
        self._dead = False
        self._hung = False
        self._busy_since_ms: float | None = None
        self._request_ids = itertools.count()
        self._awaited: dict[int, Callable[[Message], None]] = {}
        self._cvars_stale = True
        self._warned_of_stale = False
        self._sync_id: int | None = None

    def begin_load(self) -> None:
        spec, journal = self._spec, self._engine.journal
        if self._made_up_pads:
            journal.record_edit(None, Edit("pads", value=self._made_up_pads))
        self._begin(
            "launch", script=str(spec.script or ""), module=spec.module, function=spec.function,
            arguments=spec.arguments, seed=journal.seed, epoch_ms=journal.epoch_ms,
            pads=self._made_up_pads, real_pads=self._engine.real_time,
        )  # fmt: skip

    def begin_frame(self, entered: FrameInput) -> None:
        events = [event.plain() for event in entered.events]
        self._begin(
            "frame",
            number=entered.number,
            dt_ms=entered.dt_ms,
            events=events,
            mouse_over=entered.mouse_over,
            has_more=self._engine.steps_left > 0,
        )

    def poll(self) -> Outcome | None:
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
        return self._died(status) if status is not None else self._check_for_hang()

    def unload(self) -> None:
        self._dead, self._picture = True, None
        self._sounds.stop()
        self._process.stop(is_parked=self._busy_since_ms is None)

    def descriptors(self) -> tuple[int, ...]:
        return self._process.descriptors()

    def picture(self) -> Picture | None:
        return self._picture

    def read_pixels(self) -> tuple[int, int, bytes]:
        from PIL import Image

        if self._picture is None or self._picture.pixels is None:
            raise CommandError("there is no picture, because the game has not opened a display")
        return *self.size, Image.frombytes("RGB", self.size, self._picture.pixels, "raw", "BGRX").tobytes()

    def evaluate(self, expression: str) -> Job[Any]:
        answers: list[Message] = []
        self._cvars_stale = True
        yield from self._await(
            self._request("eval", answers.append, expression=expression, seconds=self._hang_seconds.value)
        )
        self._engine.log.finish_streams()
        if not answers:
            raise CommandError(f"the game cannot answer, because {'it hangs' if self._hung else 'its process is gone'}")
        if "error" in answers[0]:
            raise CommandError(answers[0]["error"])
        return answers[0]["value"]

    def sync_cvars(self) -> Job[None]:
        self.refresh_cvars()
        while self._sync_id is not None and self._can_answer():
            yield from self._await(self._sync_id)
            self.refresh_cvars()
        if self._loaded and self._cvars_stale and not self._can_answer() and not self._warned_of_stale:
            self._warned_of_stale = True
            self._engine.log.warning("the game cannot answer, so its cvars are shown as they were last read")

    def refresh_cvars(self) -> None:
        if self._cvars_stale and self._sync_id is None and self._loaded and self._can_answer():
            self._cvars_stale = False
            self._sync_id = self._request("changes", self._cvars_arrived)

    def focus_changed(self, active: bool) -> None:
        self._engine.events.post(Event("focusgained" if active else "focuslost"))

    def allows_exit(self) -> bool:
        self._engine.events.post(Event("quit"))  # A pygame game decides for itself, at its next read.
        return False

    def facts(self) -> dict[str, str]:
        return {**self._facts, "process": str(self._process.pid), "size": "{}x{}".format(*self.size)}

    def own_startup(self) -> list[Step]:
        return list(self._startup.values())

    def own_events(self) -> Sequence[tuple[int, int, Event]]:
        return self._readings.own

    def fate_of(self, frame: int, index: int) -> str:
        return self._readings.fate(frame, index)

    def restart_notes(self) -> dict[str, str]:
        return self._restart_notes

    def _begin(self, kind: str, **fields: Any) -> None:
        self._busy_since_ms = self._engine.time.real_ms()
        self._process.wire.send(kind, **fields)

    def _can_answer(self) -> bool:
        return not self._dead and not self._hung

    def _request(self, kind: str, on_answer: Callable[[Message], None], **fields: Any) -> int:
        request_id = next(self._request_ids)
        if self._can_answer():
            self._awaited[request_id] = on_answer
            self._process.wire.send(kind, id=request_id, **fields)
        return request_id

    def _await(self, request_id: int) -> Job[None]:
        # The game stops an endless Python loop by itself; this is for a call into C that never returns.
        deadline_ms = self._engine.time.real_ms() + (self._hang_seconds.value + 2) * 1000
        while request_id in self._awaited and self._can_answer():
            if self._engine.time.real_ms() > deadline_ms:
                raise CommandError("the game does not answer; `restart` starts it again")
            yield Pause.WAITING

    def _write_cvar(self, name: str, value: Any) -> None:
        if not self._can_answer():
            return  # The override applies at the next restart.

        def check(answer: Message) -> None:
            if "error" in answer:
                self._engine.log.warning(f"the game refused a new value for {name}: {answer['error']}")
            elif not answer["value"] or value == self.mirror.at_start.get(name):
                self._restart_notes.pop(name, None)
            elif name not in self._restart_notes:
                first, *others = answer["value"]
                note = self._restart_notes[name] = first + f" (and {len(others)} more)" * bool(others)
                self._engine.log.warning(
                    f"{name} has not changed everywhere: {note}. `restart` applies it from the start."
                )

        self._request("write", check, name=name, value=value)
        self._cvars_stale = True

    def _cvars_arrived(self, answer: Message) -> None:
        self._sync_id = None
        self.mirror.update(answer.get("value", []))

    def _handle(self, message: Message) -> Outcome | None:
        match message["kind"]:
            case "hello":
                self._facts |= {"python": message["python"], "library": message["library"]}
            case "overridden":
                self._process.wire.send("reply", value=self.mirror.overridden(message["names"]))
            case "starting_value":
                self._process.wire.send("reply", value=self.mirror.starting_value(message["tunable"]))
            case "music_length":
                self._process.wire.send("reply", value=length_in_seconds(base64.b64decode(message["data"])))
            case "answer":
                self._awaited.pop(message["id"])(message)
            case "refused":
                self._finished, self._busy_since_ms = True, None
                return Outcome("crashed", Failure(message["reason"]))
            case _:
                return self._stopped_running(message)
        return None

    def _stopped_running(self, report: Message) -> Outcome:
        self._busy_since_ms, self._hung, self._loaded, self._cvars_stale = None, False, True, True
        self._finished, self._stack_deadline = report["kind"] != "parked", None
        self._take_news(report)
        self.title = report["title"] or self.title
        self.wait_ms = report.get("asked_ms")
        if not self._finished:
            self.budget_ms = report["budget_ms"] or self.wait_ms or 0
        if report["kind"] == "crashed":
            return Outcome("crashed", Failure.from_probe(report["crash"]))
        if (picture := report["picture"]) is not None:
            self.size = width, height = picture["width"], picture["height"]
            pixels = self._process.pixels(picture["offset"], width * height * 4)
            self._picture = Picture(width, height, next(_serials), pixels=pixels)
            # Worked out here while the game is busy with its next frame, which never writes over this picture.
            self._digest = _Checksum(pixels)
        update_ms = report["busy_ms"] - report["present_ms"]
        state: Literal["ended", "ran"] = "ended" if self._finished else "ran"
        return Outcome(
            state, None, self._digest, update_ms, report["present_ms"], breakpoint=report.get("breakpoint", "")
        )

    def _take_news(self, report: Message) -> None:
        events = self._engine.events
        self.wishes = with_news(self.wishes, report)
        self._readings.update(report)
        for row in report.get("startup", ()):
            self._startup[row["name"]] = startup_step(row, self._engine.boot.steps["game"].began_ms)
        self._sounds.frame_ended(report.get("sound"), is_stepped=not self._engine.is_running_freely)
        if "warp" in report:
            events.pointer = (report["warp"][0], report["warp"][1])
        for fields in report.get("pads", ()):
            events.post(Event(**fields))

    def _check_for_hang(self) -> Outcome | None:
        seconds = self._hang_seconds.value * (1 if self._loaded else LOADING_PATIENCE)
        if self._hung or self._busy_since_ms is None:
            return None
        if self._engine.time.real_ms() - self._busy_since_ms < seconds * 1000:
            return None
        if self._process.wire.closed:
            self._dead = True
            return Outcome(
                "crashed", Failure("the game's process has left Framescope, as `os.execv` does; `restart` it")
            )
        if self._stack_deadline is None:
            self._stack_deadline = time.monotonic() + _STACK_PATIENCE_SECONDS
            self._process.ask_for_stack()
        stack = self._process.read_stack()
        if not is_whole(stack) and time.monotonic() < self._stack_deadline:
            return None
        self._hung, self._dead = True, not self._loaded
        doing = "finished a frame" if self._loaded else "read input or waited"
        return Outcome(
            "hung", failure_with_stack(f"the game has not {doing} in {seconds:g} s (see com_hangSeconds)", stack, False)
        )

    def _died(self, status: int) -> Outcome | None:
        self._dead = True
        if self._finished:
            return None
        if status == 0 and "library" in self._facts:
            self._engine.log.write("notice", "The game's process left at once, with status 0, as `os._exit` does.")
            return Outcome("ended")
        stack = "Fatal" + self._process.read_stack().partition("Fatal")[2] if status < 0 else ""
        how = f"exited with status {status}"
        if status < 0:
            how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        if "library" not in self._facts:
            how += f" before the game was reached. Check that {self._spec.python} is Python 3.10 or later"
        return Outcome("crashed", failure_with_stack(f"the game's process {how}", stack, True))

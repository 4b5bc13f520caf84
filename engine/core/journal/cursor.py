"""Where the game stands in its journal: whether a frame gets new input or recorded input, and what an edit undoes."""

import contextlib
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..cvars.value_types import frozen
from ..events import Event, EventQueue
from ..keys import MODIFIERS
from .code_versions import CodeVersions
from .journal import NAMED_EDITS, Edit, FrameInput, Journal

# A frame that is repeated has a hash to be held to. One that is recomputed has only its input.
Mode = Literal["live", "repeat", "recompute"]


class InputState(NamedTuple):
    """What is held down, and where the pointer is."""

    down: tuple[str, ...] = ()
    pointer: tuple[int, int] = (0, 0)


@dataclass
class Divergence:
    frame: int  # the first that came out differently
    cause: str = ""
    failure: str = ""  # how the game stopped in that frame, if it did
    hashes: "array[int]" = field(default_factory=lambda: array("I"))  # as they came out, from that frame on

    def __str__(self) -> str:
        return f"the replay differs from what was recorded, from frame {self.frame} on; {self.cause}"


class Replay:
    def __init__(self, journal: Journal, is_foreign: bool = False) -> None:
        """A journal IS_FOREIGN if it comes from a recording."""
        self.journal = journal
        self.is_foreign = is_foreign
        if is_foreign:
            journal.keep_crash()
        self.on_forget: Callable[[int], None] = lambda frame: None  # What came after that frame no longer holds.
        self.on_branch: Callable[[int], None] = lambda frame: None  # The frames after it are about to be dropped.
        self.on_diverged: Callable[[Divergence], None] = lambda divergence: None
        self.on_code_changed: Callable[[str], None] = lambda file: None
        self.frame = 0
        self.events = EventQueue()
        self.input_state = InputState()
        self.mode: Mode = "repeat" if is_foreign else "live"
        self.divergence: Divergence | None = None  # while the live game is not what the journal says
        self.changed_code: dict[str, tuple[str, str]] = {}  # file and hash of what differs from when it was recorded
        self.versions = CodeVersions()
        self.evaluated: set[int] = set()  # the frames at which an `eval` may have changed the game
        self.watched: dict[str, None] = {}  # the same for watches and conditions, by their text
        self.loop: tuple[int, int] | None = None
        self.is_running = False  # the game's code, for a frame or to load
        self.is_loading = False
        self.is_applying = False  # edits that are in the journal already
        self.is_taken_over = False  # The next frame is live, even with no event waiting.
        self._heard_until = -1  # The output of the frames up to this one is in the log.
        self._newest_events: EventQueue | None = None  # what waits at the newest frame, while we are behind it
        self._unhashed: tuple[int, Callable[[], int], float] | None = None

    @property
    def is_behind(self) -> bool:
        return self.frame + (self.is_running and not self.is_loading) < len(self.journal)

    @property
    def is_repeating(self) -> bool:
        """Whether the game is doing just now what the journal already has the effects of."""
        return self.is_applying or (self.is_running and self.mode == "repeat")

    @property
    def may_write(self) -> bool:
        """A recording's files are someone else's, so nothing that comes of them may reach the user's own.

        A loop's passes are replays, even at the moment when one arrives at the newest frame.
        """
        return self.mode == "live" and not self.is_foreign and self.loop is None

    @property
    def is_heard_already(self) -> bool:
        return self.is_repeating and self.frame + (self.is_running and not self.is_loading) <= self._heard_until

    def begin_load(self) -> None:
        self.is_running = self.is_loading = True

    def go_to(self, frame: int, input_state: InputState) -> None:
        """The game is being put back as it was just after FRAME."""
        self.flush_hash()
        self._newest_events = self.events if self.mode == "live" else self._newest_events
        self.frame, self.input_state, self.events = frame, input_state, EventQueue(*input_state)
        self.mode, self.divergence, self.is_taken_over = "repeat", None, False
        self.begin_load()

    def recorded_input(self, may_branch: bool) -> FrameInput | None:
        """What the next frame would be given. None if it is a new one."""
        has_new_input = may_branch and self.loop is None and (self.events.pending or self.is_taken_over)
        return self.journal.input_of(self.frame + 1) if self.is_behind and not has_new_input else None

    def next_dt_ms(self, wait_ms: int | None, forced_dt_ms: int) -> int:
        """How long the next recorded frame lasts, now that the game asks for WAIT_MS."""
        frame, times = self.frame + 1, self.journal.times
        is_repeat = frame <= len(self.journal.hashes)
        if is_repeat and not (self.changed_code and times.has_cap(frame)):
            return times.dt_ms(frame)
        return times.dt_under(frame, wait_ms, forced_dt_ms)

    def retime_next(self, wait_ms: int | None, forced_dt_ms: int) -> FrameInput:
        """Give the next recorded frame the length that fits the game's frame cap, and return its input."""
        frame, journal = self.frame + 1, self.journal
        if frame <= len(journal.hashes) and not self.changed_code and self.divergence is None:
            journal.times.learn_cap(frame, wait_ms)
        journal.retime(frame, self.next_dt_ms(wait_ms, forced_dt_ms))
        return journal.input_of(frame)

    def begin_recorded(self, frame_input: FrameInput) -> None:
        self.is_running, self.mode = True, "repeat" if frame_input.number <= len(self.journal.hashes) else "recompute"
        self._follow(frame_input.events)
        self.events, self.is_taken_over = EventQueue(*self.input_state), False

    def begin_live(self, dt_ms: int, cap: str, fps: int, mouse_over: bool) -> FrameInput:
        if self.is_behind or self.divergence is not None:
            self._branch()
        self.is_running, self.mode, self.is_taken_over, self._newest_events = True, "live", False, None
        self.journal.record_cap(cap)
        self.journal.record_input(dt_ms, fps, mouse_over, events := self.events.take())
        self._follow(events)
        return self.journal.input_of(self.frame + 1)

    def frame_ended(self, digest: Callable[[], int], busy_ms: float) -> None:
        """DIGEST is worked out at the next `settle`, when a hosted game may be busy with its next frame."""
        self.flush_hash()
        self.frame += 1
        self._unhashed = self.frame, digest, busy_ms

    def arrive(self, releases_keys: bool) -> None:
        """The frame is over and its edits are in. At the newest, the input that was waiting there is waiting again."""
        self._heard_until = max(self._heard_until, self.frame)
        if self.is_behind or self.mode == "live":
            return
        if self._newest_events is not None:
            late, self.events = self.events.pending, self._newest_events
        else:  # The frames are a recording's or another future's, and the hand that held those keys is not here.
            late = tuple(map(self.events.release_of, self.events.down)) * releases_keys
        for event in late:
            self.events.post(event)
        self._newest_events, self.mode = None, "live"

    def post_by_hand(self, event: Event) -> None:
        """Behind the newest frame, a hand takes over only by pressing something. Else it is off to the timeline."""
        if event.kind in ("keyup", "mouseup") and self._newest_events is not None:
            self._newest_events.post(event)
        is_press = event.kind in ("keydown", "mousedown", "text") and not event.repeat and event.key not in MODIFIERS
        if self.is_behind and not self.is_taken_over and is_press and self.loop is None:
            self.is_taken_over = True
            if self.events.pointer != self.input_state.pointer:
                self.events.post(Event("mousemove", x=self.events.pointer[0], y=self.events.pointer[1]))
            for key in [key for key in self.events.down if key != event.key]:
                self.events.post(self.events.release_of(key))
        if self.is_taken_over or not self.is_behind:
            self.events.post(event, merge_moves=True)  # A hand moves all the time, which would flood a pause.
        elif event.kind == "mousemove":
            self.events.pointer = event.x, event.y

    def take_back(self, key: str) -> None:
        for queue in filter(None, (self.events, self._newest_events)):
            queue.take_back(key)

    def flush_hash(self) -> None:
        if self._unhashed is None:
            return
        (frame, digest, busy_ms), self._unhashed = self._unhashed, None
        hashes = self.journal.hashes
        if self.divergence is not None:
            self.divergence.hashes.append(digest())
        elif frame > len(hashes):
            self.journal.record_hash(digest(), busy_ms)
        elif (found := digest()) != hashes[frame - 1]:
            self.diverge(Divergence(frame, hashes=array("I", [found])))

    def diverge(self, divergence: Divergence) -> None:
        self.divergence = divergence
        self.on_diverged(divergence)

    def accept_divergence(self) -> None:
        """Take the frames as they have come out for the true ones."""
        divergence, self.divergence = self.divergence, None
        if divergence is not None:
            self.forget(divergence.frame - 1)
            for digest in divergence.hashes:
                self.journal.record_hash(digest, 0.0)
            self.mode = "recompute" if self.mode == "repeat" else self.mode

    def record(self, edit: Edit) -> None:
        """Behind the newest frame, an edit keeps the later input, and has the later frames worked out again."""
        if self.is_repeating or self.is_loading:
            return
        self.flush_hash()
        frame = self.frame + self.is_running  # A hosted game hears of it only once its frame is over.
        if self.loop is not None and edit.kind in ("set", "reload", "decls") and not edit.by_game:
            frame = min(frame, self.loop[0])
        if frame < len(self.journal) and not (edit.by_game and frame >= len(self.journal.hashes)):
            if self.divergence is not None and self.divergence.frame <= frame:
                self.accept_divergence()
            self.forget(frame, edit.name if edit.kind in NAMED_EDITS and not edit.by_game else "")
            self.mode = "recompute"
        self.journal.record_edit(frame, edit)

    def record_start(self, name: str, value: object) -> None:
        """A cvar has appeared, and an override has given it VALUE."""
        if self.is_repeating and frozen(self.journal.tables["starting"].get(name)) != value:
            self.forget(self.frame, name)
            self.mode = "recompute"
        self.journal.note("starting", name, value)

    def forget(self, frame: int, name: str = "") -> None:
        self.journal.forget(frame, name)
        self.outdate(frame)

    def outdate(self, frame: int) -> None:
        self._heard_until = min(self._heard_until, frame)
        self.evaluated = {at for at in self.evaluated if at <= frame}
        self.on_forget(frame)

    def take_journal(self, journal: Journal, shared_until: int) -> None:
        """Go on with another future. The game must then be put back to SHARED_UNTIL, or before."""
        self.flush_hash()
        self.journal, self.mode, self._newest_events, self.divergence = journal, "repeat", None, None
        self.outdate(shared_until)

    def recall(self, key: str, current: str) -> str:
        """A text from outside the game, such as a menu's, as it was when this frame was first run."""
        moment = 0 if self.is_loading else 2 * self.frame + 1 + self.is_running
        if self.is_repeating or self.divergence is not None:
            recorded = self.journal.seen(moment, key)
            return current if recorded is None else recorded
        self.journal.record_seen(moment, key, current)
        return current

    def note_original(self, path: str, state: str) -> None:
        self.versions.note_written(path)
        if path not in self.journal.tables["files"]:
            self.journal.note("files", path, state)

    def note_code(self, name: str, file: str, digest: str) -> None:
        """The game has read a file of its own, which goes by NAME on any machine."""
        code = self.journal.tables["code"]
        if name not in code and not (self.is_repeating and (self.is_foreign or self.journal.hashes)):
            self.journal.note("code", name, digest)
        if code.get(name) == digest:
            self.changed_code.pop(name, None)
        elif self.changed_code.get(name) != (file, digest):
            self.changed_code[name] = file, digest
            self.on_code_changed(file)

    def try_new_code(self) -> None:
        """The next replay from the start has the files as they are now."""
        if self.versions.has_reloads:  # They will do nothing, which is a change even if each file is as it began.
            self.changed_code["reloaded"] = "", ""
        self.versions.begin_trial()

    def accept_changed_code(self) -> None:
        """Every hash that is left holds for the code as it is now."""
        while self.changed_code:
            name, (_, digest) = self.changed_code.popitem()
            self.journal.note("code", name, digest)

    @contextlib.contextmanager
    def applying(self) -> Iterator[None]:
        self.is_applying = True
        try:
            yield
        finally:
            self.is_applying = False

    def _branch(self) -> None:
        self.flush_hash()
        self.on_branch(self.frame if self.divergence is None else min(self.frame, self.divergence.frame - 1))
        self.accept_divergence()
        self.journal.cut(self.frame)
        self.outdate(self.frame)

    def _follow(self, events: tuple[Event, ...]) -> None:
        if events:
            queue = EventQueue(*self.input_state)
            for event in events:
                queue.post(event)
            self.input_state = InputState(tuple(queue.down), queue.pointer)

"""The cursor: where the game stands in its journal, and whether a frame gets new input or recorded input."""

import contextlib
from array import array
from collections.abc import Callable, Iterator, Sequence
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
    """A replay whose frames differ from the recorded hashes."""

    frame: int  # the first that came out differently
    cause: str = ""
    failure: str = ""  # how the game stopped in that frame, if it did
    state: str = ""  # what differs in the game's state, if its picture is the same
    is_named: bool = True  # whether that gives a path
    hashes: "array[int]" = field(default_factory=lambda: array("I"))  # as they came out, from that frame on

    def __str__(self) -> str:
        if self.state:
            return f"the replay differs from what was recorded, by frame {self.frame}: {self.state}; {self.cause}"
        return f"the replay differs from what was recorded, from frame {self.frame} on; {self.cause}"


class Replay:
    """Moves through one run's journal. It records live frames and edits, and checks replayed frames."""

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
        self.on_code_accepted: Callable[[], None] = lambda: None  # Its pictures hold, but its state may differ.
        self.on_other_renderer: Callable[[str, str], None] = lambda recorded, ours: None
        self.frame = 0
        self.events = EventQueue()
        self.input_state = InputState()
        self.mode: Mode = "repeat" if is_foreign else "live"
        self.divergence: Divergence | None = None  # while the live game is not what the journal says
        self.changed_code: dict[str, tuple[str, str]] = {}  # file and hash of what differs from when it was recorded
        self.versions = CodeVersions()
        self.evaluated: set[int] = set()  # the frames at which an `eval` may have changed the game
        self.watched: dict[str, None] = {}  # the same for watches and conditions, by their text
        self.redo_errors: dict[tuple[int, str], str] = {}  # why a replay could not apply an edit, by frame and name
        self.loop: tuple[int, int] | None = None
        self.is_running = False  # the game's code, for a frame or to load
        self.is_loading = False
        self.is_applying = False  # edits that are in the journal already
        self.is_taken_over = False  # The next frame is live, even with no event waiting.
        self._history: Journal | None = None  # while `journal` is a what-if's copy of it
        self.logged_until = -1  # The output of the frames up to this one is in the log.
        self.has_other_renderer = False  # than the recording's, so that its pictures prove nothing
        self._renderer = ""
        self._newest_events: EventQueue | None = None  # what waits at the newest frame, while we are behind it
        self._unhashed: tuple[int, Callable[[], int], float] | None = None

    @property
    def is_what_if(self) -> bool:
        """Whether the game has had edits that the history lacks, so that it must be restored afterwards."""
        return self._history is not None

    @property
    def history(self) -> Journal:
        """The journal that the user sees, even during a what-if."""
        return self.journal if self._history is None else self._history

    @property
    def is_behind(self) -> bool:
        """Whether the journal has frames after the cursor's, or after the one that is running."""
        return self._frame_in_progress() < len(self.journal)

    @property
    def moment(self) -> int:
        """A finer time than the frame: 0 while loading, 2N during frame N, and 2N + 1 after it."""
        if self.is_loading:
            return 0
        return 2 * (self.frame + 1) if self.is_running else 2 * self.frame + 1

    @property
    def is_repeating(self) -> bool:
        """Whether the game is doing something whose effects the journal already has."""
        return self.is_applying or (self.is_running and self.mode == "repeat")

    @property
    def may_write(self) -> bool:
        """Whether the game may use the real files and the network.

        A run that was opened from a recording never may. A loop's passes are replays, even at the newest frame.
        """
        return self.mode == "live" and not self.is_foreign and self.loop is None and not self.is_what_if

    @property
    def is_logged_already(self) -> bool:
        """Whether the log already has the output of what the game is doing. A what-if's is not wanted either."""
        return self.is_what_if or (self.is_repeating and self._frame_in_progress() <= self.logged_until)

    def begin_what_if(self, edits: Sequence[Edit]) -> None:
        """Go on with a copy of the journal that has EDITS at the cursor, as if they had been made there."""
        self.flush_hash()
        self._history = self.journal
        self.journal = self.journal.copy()
        self.journal.forget(self.frame)
        for edit in edits:
            self.journal.forget(self.frame, edit.name)
        self.journal.edits[self.frame] = (*self.journal.edits.get(self.frame, ()), *edits)
        self.mode = "recompute"

    def end_what_if(self) -> None:
        """Go back to the history's journal. The game must then be restored."""
        self.flush_hash()
        self.journal = self.history
        self._history = None

    def begin_load(self) -> None:
        self.is_running = self.is_loading = True

    def go_to(self, frame: int, input_state: InputState) -> None:
        """Move the cursor to just after FRAME, because the game is being restored to there."""
        self.flush_hash()
        if self.mode == "live":
            self._newest_events = self.events
        self.frame = frame
        self.input_state = input_state
        self.events = EventQueue(*input_state)
        self.mode = "repeat"
        self.divergence = None
        self.is_taken_over = False
        self.begin_load()

    def recorded_input(self, may_branch: bool) -> FrameInput | None:
        """Return the next frame's recorded input, or None if that frame is live.

        With MAY_BRANCH, new input in the past makes it live.
        """
        has_new_input = may_branch and self.loop is None and (self.events.pending or self.is_taken_over)
        return self.journal.input_of(self.frame + 1) if self.is_behind and not has_new_input else None

    def next_dt_ms(self, wait_ms: float | None, forced_dt_ms: int) -> float:
        """Return how long the next recorded frame lasts, given that the game now asks for WAIT_MS."""
        frame = self.frame + 1
        times = self.journal.times
        is_repeat = frame <= len(self.journal.hashes)
        if is_repeat and not (self.changed_code and times.has_cap(frame)):
            return times.dt_ms(frame)
        return times.dt_under(frame, wait_ms, forced_dt_ms)

    def retime_next(self, wait_ms: float | None, forced_dt_ms: int) -> FrameInput:
        """Give the next recorded frame the length that fits the game's frame cap, and return its input."""
        frame = self.frame + 1
        journal = self.journal
        if frame <= len(journal.hashes) and not self.changed_code and self.divergence is None:
            journal.times.learn_cap(frame, wait_ms)
        journal.retime(frame, self.next_dt_ms(wait_ms, forced_dt_ms))
        return journal.input_of(frame)

    def begin_recorded(self, frame_input: FrameInput) -> None:
        """Note that a frame begins with FRAME_INPUT from the journal."""
        self.is_running = True
        self.mode = "repeat" if frame_input.number <= len(self.journal.hashes) else "recompute"
        self._track_input_state(frame_input.events)
        self.events = EventQueue(*self.input_state)
        self.is_taken_over = False

    def pass_to(self, frame: int) -> None:
        """Note that a batch has come as far as running FRAME. The frames before that are not hashed."""
        while self.frame + 1 < frame:
            self.frame += 1
            self._track_input_state(self.journal.events.get(self.frame + 1, ()))
            self.events = EventQueue(*self.input_state)

    def begin_live(self, dt_ms: float, cap: str, fps: int, mouse_over: bool) -> FrameInput:
        """Record a new frame with the waiting events, and return its input. In the past, this starts a new future."""
        if self.is_behind or self.divergence is not None:
            self._branch()
        self.is_running = True
        self.mode = "live"
        self.is_taken_over = False
        self._newest_events = None
        events = self.events.take()
        self.journal.record_cap(cap)
        self.journal.record_input(dt_ms, fps, mouse_over, events)
        self._track_input_state(events)
        return self.journal.input_of(self.frame + 1)

    def frame_ended(self, digest: Callable[[], int], busy_ms: float) -> None:
        """Move the cursor on. DIGEST is called by the next `flush_hash`, while a hosted game runs on."""
        self.flush_hash()
        self.frame += 1
        self._unhashed = self.frame, digest, busy_ms

    def arrive(self, releases_keys: bool) -> None:
        """Note that the frame and its edits are done. At the newest frame, bring back the input that waited there."""
        if self.is_what_if:
            return
        self.logged_until = max(self.logged_until, self.frame)
        if self.is_behind or self.mode == "live":
            return
        if self._newest_events is not None:
            for event in self.events.pending:
                self._newest_events.post(event)
            self.events = self._newest_events
        elif releases_keys:  # The frames are a recording's or another future's, so nobody is holding those keys.
            for key in list(self.events.down):
                self.events.post(self.events.release_of(key))
        self._newest_events = None
        self.mode = "live"

    def post_user_input(self, event: Event) -> None:
        """Queue input from the user's keyboard or mouse.

        In the past, only a key or button press starts a new future. The pointer may just be on its way to the timeline.
        """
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
            self.events.post(event, merge_moves=True)  # Or a pause would fill the queue with moves.
        elif event.kind == "mousemove":
            self.events.pointer = event.x, event.y

    def take_back(self, key: str) -> None:
        """Forget the press of KEY, if no frame has taken it yet."""
        for queue in filter(None, (self.events, self._newest_events)):
            queue.take_back(key)

    def flush_hash(self) -> None:
        """Hash the last frame's picture, if that is still to do. Record the hash, or compare it with the journal's."""
        if self._unhashed is None:
            return
        frame, digest, busy_ms = self._unhashed
        self._unhashed = None
        hashes = self.journal.hashes
        if self.divergence is not None:
            self.divergence.hashes.append(digest())
        elif frame > len(hashes):
            self.journal.record_hash(digest(), busy_ms)
        elif frame in self.journal.foreign_pictures:
            hashes[frame - 1] = digest()
            self.journal.foreign_pictures = range(frame + 1, self.journal.foreign_pictures.stop)
        elif (found := digest()) != hashes[frame - 1]:
            self.diverge(Divergence(frame, hashes=array("I", [found])))

    def diverge(self, divergence: Divergence) -> None:
        self.divergence = divergence
        self.on_diverged(divergence)

    def accept_divergence(self) -> None:
        """Replace the journal's hashes with those of the frames as they have come out."""
        divergence, self.divergence = self.divergence, None
        if divergence is not None:
            self.forget(divergence.frame - 1)
            for digest in divergence.hashes:
                self.journal.record_hash(digest, 0.0)
            if self.mode == "repeat":
                self.mode = "recompute"

    def record(self, edit: Edit) -> None:
        """Journal EDIT. In the past it keeps the later input, and the later frames are recomputed."""
        if self.is_repeating or self.is_loading:
            return
        self.flush_hash()
        frame = self._frame_in_progress()  # A hosted game gets the edit only once its frame is over.
        if self.loop is not None and edit.kind in ("set", "reload", "asset", "decls") and not edit.by_game:
            frame = min(frame, self.loop[0])
        if frame < len(self.journal) and not (edit.by_game and frame >= len(self.journal.hashes)):
            if self.divergence is not None and self.divergence.frame <= frame:
                self.accept_divergence()
            self.forget(frame, edit.name if edit.kind in NAMED_EDITS and not edit.by_game else "")
            self.mode = "recompute"
        self.journal.record_edit(frame, edit)

    def record_at_line(self, edit: Edit) -> None:
        """Journal EDIT, made at the line where the game is stopped. In the past, that frame is recomputed too."""
        self.flush_hash()
        if self.mode != "live":
            if self.divergence is not None and self.divergence.frame <= self.frame:
                self.accept_divergence()
            self.forget(self.frame, edit.name)
            self.mode = "recompute"
        self.journal.record_edit(self.frame, edit)

    def replace_edits(self, edits: dict[int, tuple[Edit, ...]]) -> None:
        """Replace the edits that follow each frame in EDITS. If the game has passed one, it must then be restored."""
        self.flush_hash()
        first = min(edits)
        if self.divergence is not None and self.divergence.frame <= first:
            self.accept_divergence()
        for frame, replacements in edits.items():
            self.journal.replace_edits(frame, replacements)
        self.redo_errors = {key: error for key, error in self.redo_errors.items() if key[0] < first}
        self.forget(first)

    def record_start(self, name: str, value: object) -> None:
        """Journal that the cvar NAME has appeared, and that an override has given it VALUE."""
        if self.is_repeating and frozen(self.journal.tables["starting"].get(name)) != value:
            self.forget(self.frame, name)
            self.mode = "recompute"
        self.journal.note("starting", name, value)

    def forget(self, frame: int, name: str = "") -> None:
        """Drop the hashes after FRAME and the later edits to NAME, so that those frames are recomputed."""
        self.journal.forget(frame, name)
        self.outdate(frame)

    def outdate(self, frame: int) -> None:
        """Drop all that was learnt from the frames after FRAME, outside the journal."""
        if self.is_what_if:
            return
        self.logged_until = min(self.logged_until, frame)
        self.evaluated = {at for at in self.evaluated if at <= frame}
        self.on_forget(frame)

    def take_journal(self, journal: Journal, shared_until: int) -> None:
        """Switch to the journal of another future. The game must then be restored to SHARED_UNTIL, or before."""
        self.flush_hash()
        self.journal = journal
        self.mode = "repeat"
        self._newest_events = None
        self.divergence = None
        self.outdate(shared_until)

    def recall(self, key: str, current: str) -> str:
        """Return a text from outside the game, such as a menu's, as it was when this frame first ran."""
        moment = self.moment
        if self.is_repeating or self.divergence is not None:
            recorded = self.journal.external_text(moment, key)
            return current if recorded is None else recorded
        self.journal.record_external_text(moment, key, current)
        return current

    def note_original(self, path: str, state: str) -> None:
        """Journal the STATE of the file PATH before the game first wrote it."""
        self.versions.note_written(path)
        if path not in self.journal.tables["files"]:
            self.journal.note("files", path, state)

    def note_code(self, name: str, file: str, digest: str) -> None:
        """Journal or check the hash of a file that the game has read. NAME is the same on any machine."""
        code = self.journal.tables["code"]
        if name not in code and not (self.is_repeating and (self.is_foreign or self.journal.hashes)):
            self.journal.note("code", name, digest)
        if code.get(name) == digest:
            self.changed_code.pop(name, None)
        elif self.changed_code.get(name) != (file, digest):
            self.changed_code[name] = file, digest
            self.on_code_changed(file)

    def note_renderer(self, renderer: str) -> None:
        """Journal the OpenGL driver that the game draws with.

        Drivers draw slightly different pictures. So if a recording names another, its hashes are replaced by ours as
        each frame first runs, and only the state's digests hold it to what was recorded.
        """
        if renderer == self._renderer:
            return
        self._renderer = renderer
        recorded = self.journal.tables["about"].get("renderer", renderer)
        if recorded != renderer:
            self.has_other_renderer = True
            self.journal.foreign_pictures = range(self.frame + 1, len(self.journal.hashes) + 1)
            self.on_other_renderer(recorded, renderer)
        self.journal.note("about", "renderer", renderer if recorded == renderer else "several drivers")

    def try_new_code(self) -> None:
        """Make the next replay from the start use the files as they are now."""
        if self.versions.has_reloads:  # They will do nothing, which is a change even if each file is as it began.
            self.changed_code["reloaded"] = "", ""
        self.versions.begin_trial()

    def accept_changed_code(self) -> None:
        """Journal the changed code's hashes, because the frames that are left hold for it."""
        if self.changed_code:
            self.on_code_accepted()
        while self.changed_code:
            name, (_, digest) = self.changed_code.popitem()
            self.journal.note("code", name, digest)

    @contextlib.contextmanager
    def applying(self) -> Iterator[None]:
        """Mark the time in which the journal's own edits are redone, so that they are not recorded again."""
        self.is_applying = True
        try:
            yield
        finally:
            self.is_applying = False

    def _frame_in_progress(self) -> int:
        """Return the frame that is running, or else the cursor's."""
        return self.frame + 1 if self.is_running and not self.is_loading else self.frame

    def _branch(self) -> None:
        self.flush_hash()
        self.on_branch(self.frame if self.divergence is None else min(self.frame, self.divergence.frame - 1))
        self.accept_divergence()
        self.journal.cut(self.frame)
        self.outdate(self.frame)

    def _track_input_state(self, events: tuple[Event, ...]) -> None:
        if events:
            queue = EventQueue(*self.input_state)
            for event in events:
                queue.post(event)
            self.input_state = InputState(tuple(queue.down), queue.pointer)

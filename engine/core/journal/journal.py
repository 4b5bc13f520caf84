"""The journal: everything that enters a frame, which is the seed, each frame's time, input and edits.

The same journal gives the same frames, and each frame's hash shows whether it did. Every change is also passed to
`on_record` as a row of plain data. A recording is those rows.
"""

import bisect
import copy
import itertools
from array import array
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, get_args

from ..events import Event
from .frame_times import FrameTimes

EditKind = Literal[
    "set", "focus", "close", "map", "load", "menu", "notice", "redraw", "decls", "language", "poke", "reload",
    "asset",
]  # fmt: skip
NAMED_EDITS = ("set", "poke", "reload", "asset")  # Editing a name in the past drops the later edits to it.
EndingState = Literal["ended", "crashed", "hung", "cut"]  # "cut": the recording just stops there

# about: versions. setup: how the game was started. starting: each overridden cvar's value as it appeared.
# code: the hash of each source file, image and sound.
# files: each file that the game wrote, as it was before. bookmarks: names, by frame.
# spikes: the length and the cause of slow frames, by frame.
# caps: the frame cap from that frame on. retimed: the dt of a frame whose cap has been changed since, by frame.
# replies: the name of the private file that has what the outside world said, from that frame on.
# numbers: which number in the source each starting value and each edit is for, in case the source is edited.
# typed: the lines that a frame read from standard input, as a JSON object by their numbers.
# answers: what the game's loop learnt from workers and from entropy in each frame, from that frame on.
# states: a hash of where the game ran and one of its variables, by frame.
Table = Literal[
    "about",
    "setup",
    "starting",
    "code",
    "files",
    "bookmarks",
    "spikes",
    "caps",
    "retimed",
    "replies",
    "typed",
    "numbers",
    "answers",
    "states",
]
BY_FRAME: tuple[Table, ...] = ("bookmarks", "spikes", "caps", "retimed", "replies", "typed", "answers", "states")


class FrameInput(NamedTuple):
    """All that one frame is given."""

    number: int
    dt_ms: float
    time_ms: float
    events: tuple[Event, ...]
    mouse_over: bool
    fps: int  # a game can read it, so it counts as input


class Edit(NamedTuple):
    """Something done to the game between two frames, or at a line, as data."""

    kind: EditKind
    name: str = ""
    value: Any = None
    by_game: bool = False  # The frame before it caused it, so it is dropped if that frame is recomputed.
    place: str = ""  # if it sets a number in the source: the key under which the table "numbers" describes that

    @property
    def is_at_line(self) -> bool:
        """Whether it is a poke at a line. It is kept after the frame before that line's, or after the loading."""
        return self.kind == "poke" and "at" in self.value

    def fields(self) -> list[Any]:
        """Return it as plain data. Only a number's edit has a `place`."""
        return list(self if self.place else self[:-1])


class Ending(NamedTuple):
    """How a run stopped."""

    frame: int  # the first that did not run to its end
    state: EndingState
    summary: str = ""
    text: str = ""


class Crash(NamedTuple):
    """A recorded failure, and the hashes of the frames that led up to it. `verify` checks a fix against these."""

    ending: Ending
    hashes: tuple[int, ...]


class Journal:
    """The input, edits and hashes of one future."""

    def __init__(self, seed: int, epoch_ms: int) -> None:
        self.on_record: Callable[[list[Any]], None] = _drop_row
        self.seed = seed
        self.epoch_ms = epoch_ms
        self.tables: dict[Table, dict[str, Any]] = {table: {} for table in get_args(Table)}
        self.edits: dict[int, tuple[Edit, ...]] = {}  # by the frame that they follow
        self.events: dict[int, tuple[Event, ...]] = {}  # only for the frames that had any
        self.hashes = array("I")  # of frame 1 onwards, as far as they are known
        self.foreign_pictures = range(0)  # the frames whose hashes are those of another driver's pictures
        self.busy_ms = array("f")  # how long each frame really took when it was first run
        self.ending: Ending | None = None
        self.crash: Crash | None = None  # It outlasts the ending, when the frames before it are recomputed.
        self.times = FrameTimes()
        self.revision = 0
        self._external_texts: dict[str, tuple[tuple[int, str], ...]] = {}  # with the moment from which each text held
        self._fps = array("I")
        self._mouse_over = bytearray()

    def __len__(self) -> int:
        """Return how many frames have input. A frame that crashed has its input, but no hash."""
        return len(self._fps)

    @property
    def newest(self) -> int:
        """The last frame that can be gone to."""
        return min(len(self), self.ending.frame - 1) if self.ending else len(self)

    def copy(self) -> "Journal":
        twin = Journal(0, 0)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items() if name != "on_record"})
        twin.tables = copy.deepcopy(self.tables)
        return twin

    def note(self, table: Table, key: str, value: Any) -> None:
        """Set KEY in one of the tables."""
        if key not in self.tables[table] or self.tables[table][key] != value:
            self.tables[table][key] = value
            if table == "retimed" and 0 < int(key) <= len(self):
                self.times.retime(int(key), float(value))
            self._emit("note", table, key, value)

    def record_cap(self, cap: str) -> None:
        """Note the frame cap of the frame whose input is recorded next."""
        caps = self.tables["caps"]
        key = str(len(self) + 1)
        if not caps or caps.get(key, self.times.last_cap) != cap:
            self.note("caps", key, cap)

    def retime(self, frame: int, dt_ms: float) -> None:
        """Give FRAME another dt, and keep the recorded one."""
        if dt_ms != self.times.dt_ms(frame):
            self.note("retimed", str(frame), str(dt_ms))

    def record_input(self, dt_ms: float, fps: int, mouse_over: bool, events: tuple[Event, ...]) -> None:
        """Add a frame."""
        key = str(len(self) + 1)
        self.times.append(dt_ms, self.tables["caps"].get(key, self.times.last_cap))
        if key in self.tables["retimed"]:  # A saved recording has its notes before its frames.
            self.times.retime(int(key), float(self.tables["retimed"][key]))
        self._fps.append(fps)
        self._mouse_over.append(mouse_over)
        if events:
            self.events[len(self)] = events
        self._emit(*self._input_row(len(self)))

    def record_hash(self, digest: int, busy_ms: float) -> None:
        """Add the hash of the first frame that has none."""
        self.hashes.append(digest)
        if len(self.hashes) > len(self.busy_ms):
            self.busy_ms.append(busy_ms)
        if self.ending is not None and self.ending.frame <= len(self.hashes):
            self.ending = None
        self._emit("hash", digest, round(busy_ms, 2))

    def record_edit(self, after_frame: int, edit: Edit) -> None:
        """Add an edit. Of a run of sets to one cvar, as from a slider, only the first and the last are kept."""
        earlier = self.edits.get(after_frame, ())
        if len(earlier) > 1 and all(_is_same_set(edit, other) for other in earlier[-2:]):
            earlier = earlier[:-1]
        self.edits[after_frame] = (*earlier, edit)
        self._emit("edit", after_frame, *edit.fields())

    def replace_edits(self, after_frame: int, edits: tuple[Edit, ...]) -> None:
        """Make EDITS the only edits that follow AFTER_FRAME."""
        if edits:
            self.edits[after_frame] = edits
        else:
            self.edits.pop(after_frame, None)
        self._emit("edits", after_frame, [edit.fields() for edit in edits])

    def record_ending(self, ending: Ending) -> None:
        self.ending = ending
        self._emit("ending", *ending)

    def keep_crash(self) -> None:
        """If the journal ends in a failure, remember how it got there."""
        ending = self.ending
        if self.crash is not None or ending is None:
            return
        if ending.state in ("crashed", "hung"):
            self.crash = Crash(ending, tuple(self.hashes))
        elif ending.state == "cut" and ending.frame == len(self) and self.tables["about"].get("kind") == "native":
            # A native game's segfault takes the engine with it, so the file stops in the middle of that frame.
            self.crash = Crash(ending._replace(summary="the end of its process"), tuple(self.hashes))

    def parted_at(self) -> int | None:
        """Return the first frame before the crash that does not come out as it was recorded."""
        recorded = self.crash.hashes if self.crash else ()
        pairs = enumerate(zip(recorded, self.hashes, strict=False), 1)
        return next((frame for frame, (then, now) in pairs if then != now), None)

    def record_external_text(self, moment: int, key: str, text: str) -> None:
        """Note a text from outside the game that a frame showed. Frame N is moment 2N, and after it is 2N + 1."""
        if self.external_text(moment, key) != text:
            self._external_texts[key] = (
                *(version for version in self._external_texts.get(key, ()) if version[0] < moment),
                (moment, text),
            )
            self._emit("seen", moment, key, text)

    def external_text(self, moment: int, key: str) -> str | None:
        """Return the text that KEY had at MOMENT, if one was noted."""
        texts = self._external_texts.get(key, ())
        index = bisect.bisect_right(texts, moment, key=lambda each: each[0])
        return texts[index - 1][1] if index else None

    def forget(self, frame: int, name: str = "") -> None:
        """Drop all that came of the frames after FRAME, and the later edits to NAME. Their input stays."""
        del self.hashes[frame:]
        self.foreign_pictures = range(self.foreign_pictures.start, min(self.foreign_pictures.stop, frame + 1))
        self.tables["states"] = {at: note for at, note in self.tables["states"].items() if int(at) <= frame}
        if self.ending is not None and self.ending.frame > frame:
            self.ending = None
        self._drop_edits(frame, lambda edit: edit.by_game or (edit.kind in NAMED_EDITS and edit.name == name))
        self._external_texts = {
            key: tuple(at for at in texts if at[0] <= 2 * frame + 1) for key, texts in self._external_texts.items()
        }
        self._emit("forget", frame, name)

    def cut(self, frame: int) -> None:
        """Drop the frames after FRAME."""
        self.forget(frame)
        self.times.cut(frame)
        if self.crash is not None and frame < self.crash.ending.frame:
            self.crash = None
        del self._fps[frame:], self._mouse_over[frame:], self.busy_ms[frame:]
        self._drop_edits(frame, lambda _: True)
        self.events = {number: events for number, events in self.events.items() if number <= frame}
        for table in BY_FRAME:
            self.tables[table] = {at: note for at, note in self.tables[table].items() if int(at) <= frame}
        self._emit("cut", frame)

    def rows(self) -> Iterator[list[Any]]:
        """Yield the fewest rows that rebuild this journal."""
        for table, notes in self.tables.items():
            yield from (["note", table, key, value] for key, value in notes.items())
        for frame in range(len(self) + 1):
            if frame:
                yield self._input_row(frame)
            if 0 < frame <= len(self.hashes):
                yield ["hash", self.hashes[frame - 1], round(self.busy_ms[frame - 1], 2)]
            yield from (["edit", frame, *edit.fields()] for edit in self.edits.get(frame, ()))
        for key, texts in self._external_texts.items():
            yield from (["seen", moment, key, text] for moment, text in texts)
        if self.ending is not None:
            yield ["ending", *self.ending]

    def pokes_inside(self, frame: int) -> list[Edit]:
        """Return the pokes at the lines of FRAME. Frame 0 is the loading."""
        edits = self.edits.get(max(0, frame - 1), ())
        return [edit for edit in edits if edit.is_at_line and edit.value.get("is_loading", False) == (frame == 0)]

    def is_redrawn(self, frame: int) -> bool:
        """Return whether an edit after FRAME has replaced the picture that the frame drew."""
        return any(edit.kind == "redraw" for edit in self.edits.get(frame, ()))

    def time_ms(self, frame: int) -> float:
        return self.times.time_ms(frame)

    def input_of(self, frame: int) -> FrameInput:
        dt_ms = self.times.dt_ms(frame)
        time_ms = self.times.time_ms(frame)
        events = self.events.get(frame, ())
        mouse_over = bool(self._mouse_over[frame - 1])
        return FrameInput(frame, dt_ms, time_ms, events, mouse_over, self._fps[frame - 1])

    def last_events(self, count: int, until: int | None = None) -> list[tuple[int, int, Event]]:
        """Return the newest COUNT events up to frame UNTIL, oldest first, each with its frame and its index there."""
        found: list[tuple[int, int, Event]] = []
        for frame in itertools.dropwhile(lambda frame: until is not None and frame > until, reversed(self.events)):
            if len(found) >= count:
                break
            found += [(frame, index, event) for index, event in enumerate(self.events[frame])][::-1]
        return found[:count][::-1]

    def _input_row(self, frame: int) -> list[Any]:
        frame_input = self.input_of(frame)
        events = [event.fields() for event in frame_input.events]
        return ["frame", self.times.recorded_ms(frame), frame_input.fps, frame_input.mouse_over, events]

    def _drop_edits(self, after_frame: int, is_dropped: Callable[[Edit], bool]) -> None:
        for frame in [frame for frame in self.edits if frame > after_frame]:
            if remaining := tuple(itertools.filterfalse(is_dropped, self.edits.pop(frame))):
                self.edits[frame] = remaining

    def _emit(self, *row: Any) -> None:
        self.revision += 1
        self.on_record(list(row))


def _drop_row(row: list[Any]) -> None:
    """Stand in for a recorder. Unlike a lambda, it lets a journal be pickled."""


def _is_same_set(one: Edit, other: Edit) -> bool:
    return one.kind == other.kind == "set" and one.name == other.name and one.by_game == other.by_game

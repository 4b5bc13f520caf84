"""The report that a hosted game sends when a frame ends, and the types of its parts.

Every value here is a built-in number, text or collection, because reports are usually sent with `marshal`.
"""

from __future__ import annotations

from typing import Literal, TypedDict

from .answer_rows import FrameAnswers
from .line_report import LineReport
from .observations import Cost, Observations

EventId = tuple[int, int]  # The frame, and the index in that frame's input. The game's own events have negative ones.
Disposition = Literal["read", "cleared", "blocked", "dropped"]


class SharedPicture(TypedDict):
    """Says where a picture lies in the shared memory. Its rows are BGRX, top first, without padding."""

    offset: int
    width: int
    height: int


class Image(TypedDict):
    """A small image that is sent inside a message."""

    width: int
    height: int
    rgba: str  # in base 64


class Pointer(TypedDict):
    """Says how the game wants the mouse pointer to behave."""

    is_visible: bool
    is_grabbed: bool
    is_relative: bool


class ImageCursor(TypedDict):
    """A mouse cursor that the game has drawn."""

    image: Image
    hotspot: tuple[int, int]


class SampleFormat(TypedDict):
    """Describes raw sound samples."""

    frequency: int
    bits: int  # Negative for signed integers. Samples of 32 bits are floats.
    channels: int


class SoundSource(TypedDict):
    """A sound that voices can play. It is sent once."""

    id: int
    data: str  # in base 64
    format: SampleFormat | None  # None if the data is a whole file, which the engine streams
    seconds: float | None  # None if the length follows from the samples


class Voice(TypedDict):
    """One playback of a source. Times in ms are on the game's virtual clock."""

    id: int
    source: int
    left: float  # gain
    right: float
    loops: int  # -1 for no end
    start_seconds: float  # the position in the source at which it began
    began_ms: float
    paused_at_ms: float | None
    is_music: bool


class FinishedVoice(TypedDict):
    """A voice that ended in this frame, and is still to be heard for a moment."""

    voice: Voice
    remaining_ms: float | None  # None to let it play to its end


class SoundReport(TypedDict):
    """Describes all that is playing. It is sent only when something has changed."""

    new_sources: list[SoundSource]
    voices: list[Voice]
    finished: list[FinishedVoice]
    live_sources: list[int]  # The engine frees all others.


class StartupRow(TypedDict):
    """One thing that the game has imported, initialised or loaded."""

    name: str
    began_ms: float
    ms: float
    count: int
    state: Literal["ok", "failed"]
    detail: str


class OwnEvent(TypedDict):
    """An event that the game posted, or that its timers or sounds did."""

    id: EventId
    origin: str
    name: str


class _PadEvent(TypedDict):
    kind: Literal["padadded", "padremoved", "padbutton", "padaxis", "padhat"]
    pad: int


class PadEvent(_PadEvent, total=False):
    """A change in a real gamepad. The engine journals it, and sends it back as input."""

    control: int
    value: float
    x: int
    y: int


class _CrashFrame(TypedDict):
    file: str
    line: int
    function: str
    first_line: int  # of `source`
    source: str


class CrashFrame(_CrashFrame, total=False):
    """One entry in the traceback of a crash."""

    locals: list[tuple[str, str]]


class _Crash(TypedDict):
    summary: str
    text: str  # as Python would print it
    frames: list[CrashFrame]  # outermost first


class Crash(_Crash, total=False):
    """Describes the exception that ended the game."""

    answers: FrameAnswers  # what the frame had learnt from workers by then


class LoadedAsset(TypedDict):
    """An image or a sound that the game has loaded from the disk, or tried to."""

    path: str
    stamp: tuple[int, int, int]  # from `asset_stamp`


class Place(TypedDict):
    """Where a game is parked. A snapshot can be restored only where both numbers are as they were."""

    stack: int  # of the part that cannot be left and entered again
    set_up: int  # of its window, its mixer and the like
    text: str  # the lines of its own code


class _FrameReport(TypedDict):
    kind: Literal["report"]
    state: Literal["parked", "ended", "crashed"]  # A parked game is waiting for its next frame.
    asked_ms: float | None  # how long the frame asks to last; None if it did not wait
    budget_ms: float  # the length of a frame at the rate that the game aims for; 0 if it set none
    busy_ms: float
    present_ms: float  # the part of `busy_ms` that went on copying the picture
    picture: SharedPicture | None  # None if it is the same as before
    title: str
    is_resizable: bool
    cost: Cost | None  # from the profiler's meter


class FrameReport(_FrameReport, total=False):
    """Says that loading or a frame has ended. Each part below is present only if there is something new in it."""

    crash: Crash
    breakpoint: str  # where the game called `breakpoint()`
    lines: LineReport
    observations: Observations  # what the frame's request asked for
    answers: FrameAnswers  # what the loop has learnt from workers
    startup: list[StartupRow]
    assets: list[LoadedAsset]
    sound: SoundReport
    own_events: list[OwnEvent]
    dispositions: list[tuple[EventId, Disposition]]
    pads: list[PadEvent]
    pointer: Pointer
    warp: tuple[int, int]  # where the game has moved the pointer to
    cursor: ImageCursor | int  # A number is one of SDL's system cursors.
    icon: Image
    window_scale: int  # how many times the picture's size its own window should be; 0 for most of the screen
    renderer: str  # the name and version of the OpenGL driver that the game has begun to draw with
    warnings: list[str]  # for the log, which takes each only once in a run
    wants_line: int  # the number of the line of input that a thread is waiting for
    has_open_resources: bool  # whether the game holds a connection, a program or a database that a replay cannot have
    place: Place
    why_unrepeatable: str  # why a replay would be blocked in this frame

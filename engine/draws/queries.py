"""The queries about a frame's draw calls, and their results. Only a command can capture a frame."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.query import Query
from ..core.window_requests import Bitmap


class StackLineView(NamedTuple):
    """One of the functions that led to a draw call."""

    function: str
    file: str
    line: int


class CallView(NamedTuple):
    """One draw call."""

    number: int  # from 1
    kind: str
    rect: tuple[float, ...]
    file: str
    line: int
    target: str  # "screen", or a description of another surface
    stack: int  # an index into `DrawLists.stacks`
    screen_rect: tuple[float, ...] | None = None  # where a call on another surface reaches the screen, if it does
    after_present: bool = False
    sprites: int | None = None  # how many, if it drew many at once
    batch: int | None = None
    batch_reason: str = ""  # why it begins its batch, if it does
    via: str = ""  # the library's function that the game called, if that is not the draw itself
    pixels: int | None = None  # that it changed, if they were counted
    error: str = ""  # OpenGL's


class TextureView(NamedTuple):
    """An image that the frame drew."""

    size: tuple[int, ...]
    format: str
    uses: int
    call: int  # the first that drew it
    file: str
    line: int
    ms: float | None  # spent in its blits


class HintView(NamedTuple):
    """A suggestion for making the drawing cheaper."""

    kind: str
    text: str
    call: int | None
    file: str
    line: int


class BatchView(NamedTuple):
    """One GL draw of a native game."""

    first_call: int
    last_call: int
    quads: int
    reason: str  # why it could not join the batch before


class Verdict(NamedTuple):
    """Says whether an object can be seen, and why."""

    verdict: str
    detail: str
    calls: tuple[int, ...]  # those that drew it


class DrawLists(NamedTuple):
    """The parts of a capture that are long and never change."""

    calls: tuple[CallView, ...] = ()
    textures: tuple[TextureView, ...] = ()
    batches: tuple[BatchView, ...] = ()
    stacks: tuple[tuple[StackLineView, ...], ...] = ()  # each with its outermost function first


class CaptureView(NamedTuple):
    """The result of `CaptureQuery`."""

    moment: tuple[int, int, int]  # A capture is valid for as long as this stays the same.
    why_slow: str  # why a capture may replay the game from its start
    serial: int = 0  # 0 if the cursor's frame has not been captured
    path: str = ""  # of the object that the verdict is about
    verdict: Verdict | None = None
    problem: str = ""  # why there is no verdict
    hints: tuple[HintView, ...] | None = None  # None until they have been computed
    lists: DrawLists | None = None


@dataclass(frozen=True)
class CaptureQuery(Query[CaptureView]):
    """Get the capture of the cursor's frame. Its lists are left out if its serial is KNOWN_SERIAL."""

    known_serial: int = 0


class PixelCalls(NamedTuple):
    """The result of `PixelCallsQuery`."""

    calls: tuple[int, ...]
    remark: str  # why those calls do not fully explain the pixel


@dataclass(frozen=True)
class PixelCallsQuery(Query[PixelCalls]):
    """List the captured calls that touched a pixel."""

    x: int
    y: int


@dataclass(frozen=True)
class CallPreviewsQuery(Query[dict[int, Bitmap | None]]):
    """Get a picture of what each of CALLS drew, of at most SIDE pixels each way."""

    calls: tuple[int, ...]
    side: int

"""What the engine gives the probe for one frame: its input, and a request for things to observe.

`observations` has the results. A tuple in these types arrives as a list when it has been sent as JSON.
"""

from typing import Literal, TypedDict, final

from .answer_rows import ExpectedAnswers
from .cause_report import ExplainRequest, ScanRequest
from .line_request import LinePoke, LogRequest, TraceRequest
from .observations import SamplePoint
from .problem_report import ChecksRequest
from .view_rules import View

# What a sample gives: the value, the value with small containers in full, all of the value or else an error, the
# position of an object, the value's truth, or its fingerprint.
SampleMode = Literal["value", "data", "exact", "place", "truth", "change"]
SampleRequest = tuple[SampleMode, str]  # The text is the expression.
NodeRequest = tuple[str, int, int | None]  # A path ("" for the roots), its first item, and the end of its items.


class _InputEvent(TypedDict):
    kind: str


class InputEvent(_InputEvent, total=False):
    """One of the engine's input events, with the fields that its kind uses."""

    key: str
    text: str
    repeat: bool
    action: str
    scancode: int
    locks: str
    button: str
    x: int
    y: int
    wheel: int
    wheel_x: int
    pad: int
    control: int
    value: float
    name: str  # only for listing an event that the game posted itself


class OutlineRequest(TypedDict):
    """Asks where objects are on the screen."""

    selected: str  # a path, or ""
    rects: bool
    velocities: bool
    view: View
    is_playing: bool  # If so, a quicker, partial search will do.


class LocateRequest(TypedDict):
    """Asks where an object is in the world, and how the world maps to the screen."""

    path: str  # or "" for the transform alone
    view: View


class FollowRequest(TypedDict):
    """Asks which path the object at `path` has after the frame."""

    serial: int  # identifies the selection
    path: str
    all: bool  # whether to follow every object in the same lists


class DrawRequest(TypedDict):
    """Asks for a capture of the frame's draw calls."""

    path: str  # of an object whose calls should be identified, or ""
    view: View
    owners: list[str] | None  # To find each call's object: the paths to look out for among them.
    max_calls: int
    size: tuple[int, int]  # of the picture


@final
class SamplingRequest(TypedDict):
    """Asks for samples of the stack all through the frame."""

    interval: float  # in seconds
    phase: float  # the share of an interval by which the first sample is early


@final
class CountingRequest(TypedDict):
    """Asks for every call in the frame to be counted."""

    max_seconds: float  # After this, the rest of the frame runs untraced.


@final
class LineSamplingRequest(TypedDict):
    """Like a `SamplingRequest`, but the samples say which line each function is at."""

    line_interval: float
    phase: float


@final
class InstructionRequest(TypedDict):
    """Asks which lines run on the way to each of the points at which samples were taken."""

    points: list[SamplePoint]
    max_seconds: float  # After this, the rest of the frame runs untraced.


class FrameRequest(TypedDict, total=False):
    """Says what the probe should do in one frame. `draws`, `calls` and `causes` are for a throwaway replay."""

    samples: list[SampleRequest]
    seconds: float  # the timeout of each sample
    anchors: dict[str, str]  # for a `place` sample, by its expression: the field that gives the position
    outlines: OutlineRequest
    locate: LocateRequest
    follow: FollowRequest
    tree: list[NodeRequest]  # the nodes whose changes are to be marked
    spare: int  # how many more values to record for that, under nodes that are not open
    trace: TraceRequest
    logs: list[LogRequest]
    pokes: list[LinePoke]
    draws: DrawRequest
    causes: ScanRequest | ExplainRequest
    calls: SamplingRequest | CountingRequest | LineSamplingRequest | InstructionRequest
    checks: ChecksRequest  # only for a game that has been loaded with them
    answers: ExpectedAnswers  # what the loop is to learn from workers
    extra_seconds: float  # that the frame may take before it counts as hung

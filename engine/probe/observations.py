"""What the probe observes in a frame: the results of a `FrameRequest`, and the frame's cost."""

from typing import Literal, TypedDict, final

from .cause_report import Explanation, ScanReport
from .draw_report import DrawReport
from .problem_report import ChecksReport

Rectangle = tuple[float, float, float, float]  # The left, top, width and height.
FunctionKey = tuple[str, str, int]  # A function's name, file and first line.
StackStep = tuple[str, str, int, int]  # A `FunctionKey`, and the line that the function is at.
# The game's stack, outermost first, and the file and line of our hook if one is running, or else "" and 0.
Place = tuple[tuple[StackStep, ...], str, int]
SamplePoint = tuple[str, int, int]  # The instruction at which a sample was taken: a file, a first line and an offset.
CallKind = Literal["function", "zone", "builtin", "hook", "api"]  # `api` is the engine's, or an `import`.


class _SampleText(TypedDict):
    text: str


@final
class SampleText(_SampleText, total=False):
    """Stands for a value that is not a number, a few numbers or a string."""

    is_json: bool  # The text is the whole value.


class _SampleError(TypedDict):
    error: str


@final
class SampleError(_SampleError, total=False):
    """Says why an expression has no value."""

    is_fatal: bool  # The expression hangs or is too large, and must not be tried again.


Fingerprint = list[int | str]  # A checksum, and then the names of the types whose state cannot be read.
SampleResult = bool | int | float | str | list[float] | Fingerprint | SampleText | SampleError | None


class OutlineReport(TypedDict):
    """Says where objects are, in the game's pixels."""

    transform: tuple[float, float, float, float]  # a `Transform`
    selected: Rectangle | None
    label: str  # of the selected object
    is_in_doubt: bool  # A variable of the view's rule is gone, or a guessed one has begun to matter.
    rects: list[Rectangle]
    velocities: list[tuple[float, float, float, float]]  # a centre, and how far the frame moved it


class Location(TypedDict):
    """Says where one object is in the world, and how the frame maps the world to the screen."""

    transform: tuple[float, float, float, float]  # a `Transform`
    position: tuple[float, float] | None  # its centre; None if it is gone or has no position
    box: Rectangle | None  # of what is drawn for it


class FollowReport(TypedDict):
    """Says where the followed object is."""

    serial: int
    path: str  # empty if it is gone
    moves: list[tuple[list[int], list[int]]] | None  # each object's old and new indices, if all were followed


class StackSample(TypedDict):
    """One stack, with the time for which it was sampled."""

    stack: tuple[tuple[str, str, int, int], ...]  # outermost first: a `FunctionKey` and a bytecode offset
    is_inside_ours: bool  # whether Framescope's own code was running
    seconds: float


@final
class StackSamples(TypedDict):
    """The result of a `SamplingRequest`."""

    samples: list[StackSample]
    unsampled: float  # the seconds from the last sample to the frame's end
    lateness: float  # how far the timer may be out, in seconds: it is coarse, or had not fired when it should have


class CountedCall(TypedDict):
    """The calls of one function from one place in the call tree. Times are in seconds."""

    parent: int  # an index into the same list
    key: FunctionKey
    kind: CallKind
    offsets: list[int]  # of its calls in the parent's bytecode
    calls: int
    waited: float  # on the virtual clock
    at_most: float  # its own time, with the overhead of tracing
    own: float  # the same, without the estimated overhead
    long_tails: float  # `profiler/profiles.py` explains tails.
    other_tails: float


@final
class CallCounts(TypedDict):
    """The result of a `CountingRequest`."""

    nodes: list[CountedCall]  # The first is the root.
    is_whole: bool  # False if tracing stopped before the frame did


class LineSample(TypedDict):
    """One place, with the time for which it was sampled."""

    place: Place
    point: SamplePoint | None  # None for the garbage collector, which is timed
    seconds: float


@final
class LineSamples(TypedDict):
    """The result of a `LineSamplingRequest`."""

    lines: list[LineSample]
    duration: float  # of the frame, in seconds
    lateness: float  # as in `StackSamples`


class LeadUp(TypedDict):
    """What ran between a point and the one before it. Places are indexes into the trace's list."""

    place: int
    point: SamplePoint | None  # None for the frame's end
    parts: list[tuple[int, float]]  # each place, with an estimate of its seconds


@final
class InstructionTrace(TypedDict):
    """The result of an `InstructionRequest`."""

    places: list[Place]
    lead_ups: list[LeadUp]


CallsResult = StackSamples | CallCounts | LineSamples | InstructionTrace


class Observations(TypedDict, total=False):
    """Holds the result of each part of a `FrameRequest` that has one."""

    samples: list[SampleResult]
    outlines: OutlineReport
    located: Location
    followed: FollowReport
    draws: DrawReport
    causes: ScanReport | Explanation
    calls: CallsResult
    checks: ChecksReport


class _CallTree(TypedDict):
    name: str
    file: str  # empty for a built-in
    line: int
    ms: float
    children: list["CallTree"]  # longest first


class CallTree(_CallTree, total=False):
    """A function in a profile, with the functions that it called."""

    calls: int


class _Cost(TypedDict):
    drawing: float  # the share of the frame's time


class Cost(_Cost, total=False):
    """What the profiler's meter measured in one frame. Times are in ms."""

    gc: float
    waited: float  # in unusual waits on the virtual clock
    waits_again: bool  # A wait that was taken for a hitch has come again, so it only sets the frame rate.
    own: float  # With `waited`, and without what other programs took. It is left out for a short frame.
    usual: float  # for a slow frame: how long the frames before it took
    tree: CallTree  # for a slow frame
    usual_tree: CallTree  # the mean of recent frames that were long, but not slow
    figures: dict[str, float]  # counters and memory, by the names that the user sees

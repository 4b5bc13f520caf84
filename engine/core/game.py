"""The interface behind which every kind of game stands, and the plain data that crosses it."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, final, overload

from ..probe.answer_rows import FrameAnswers
from ..probe.cause_report import ValueNow
from ..probe.frame_report import Crash, CrashFrame
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport, Passes, StopReport
from ..probe.line_request import Leg, LinePoke, TraceRequest
from ..probe.observations import Cost, Observations
from ..probe.questions import (
    AssetQuestion,
    AssetResult,
    CheckQuestion,
    CompletedWords,
    CompleteQuestion,
    DescribeQuestion,
    DigestQuestion,
    ErrorAnswer,
    EvalQuestion,
    FoundRows,
    HoverQuestion,
    InspectQuestion,
    Json,
    LastingPathQuestion,
    LineCountsQuestion,
    LinePokeQuestion,
    NumbersQuestion,
    NumbersState,
    ObserveQuestion,
    Origins,
    OriginsQuestion,
    PickQuestion,
    PokeQuestion,
    ProbeAnswer,
    Question,
    Ranking,
    ReloadQuestion,
    ReloadResult,
    RowsQuestion,
    SearchQuestion,
    SourceQuestion,
    Sources,
    StackQuestion,
    StackRow,
    StateDigest,
    TreeRow,
    TreeRows,
    TunablesQuestion,
    Tuned,
    TuneQuestion,
    ValueQuestion,
)
from .boot import Step
from .capabilities import Capabilities
from .errors import CommandError
from .events import Event
from .jobs import Job, Yield, finished
from .journal.journal import Edit, FrameInput
from .kept_picture import KeptPicture
from .timings import FrameTiming
from .window_requests import WindowRequests

_Result = TypeVar("_Result")


@final
class Answered(TypedDict, Generic[_Result]):
    """The probe's `ValueAnswer`, with the type of result that its question has."""

    value: _Result


Answer = Answered[_Result] | ErrorAnswer
OnAnswer = Callable[[Answer[_Result]], None]

LOADING_TIMEOUT_FACTOR = 6  # Loading may take this many times as long as a frame may.


@dataclass(frozen=True)
class SourceFrame:
    """One function in a traceback, with the source around its line."""

    file: str
    line: int
    function: str
    first_line: int  # of `source`
    source: str
    locals: tuple[tuple[str, str], ...] = ()

    @classmethod
    def from_probe(cls, frame: CrashFrame) -> "SourceFrame":
        variables = tuple((name, text) for name, text in frame.get("locals", ()))
        return cls(frame["file"], frame["line"], frame["function"], frame["first_line"], frame["source"], variables)


@dataclass(frozen=True)
class Failure:
    """Why the game, or the engine, stopped."""

    summary: str
    text: str = ""
    frames: tuple[SourceFrame, ...] = ()
    answers: FrameAnswers | None = field(default=None, compare=False)  # what the frame had learnt from workers by then

    @classmethod
    def from_probe(cls, crash: Crash) -> "Failure":
        frames = tuple(map(SourceFrame.from_probe, crash["frames"]))
        return cls(crash["summary"], crash["text"], frames, crash.get("answers"))

    @property
    def headline(self) -> str:
        """The summary, with the file and line that it happened at."""
        return f"{self.summary} ({self.frames[-1].file}:{self.frames[-1].line})" if self.frames else self.summary


class StackEntry(NamedTuple):
    """One function on the stack of a frame that is stopped at a line."""

    file: str
    line: int
    function: str
    variables: str  # the path of its variables, for `objects`


@dataclass(frozen=True)
class LineStop:
    """Where a frame stands, in the middle of the game's code."""

    why: str
    stack: tuple[StackEntry, ...]  # outermost first
    # `StopReport` explains the rest.
    frame: int = 0
    breakpoint: int = 0
    route: tuple[Leg, ...] = ()
    line_before: int | None = None
    line_before_here: int | None = None
    hit: int = 0
    passes: Passes | None = field(default=None, compare=False)

    @classmethod
    def from_probe(cls, stop: StopReport) -> "LineStop":
        stack = tuple(StackEntry(**row) for row in stop["stack"])
        route = tuple(Leg(*leg) for leg in stop["route"])
        before = stop["line_before"], stop["line_before_here"]
        return cls(stop["why"], stack, stop["frame"], stop["breakpoint"], route, *before, stop["hit"], stop["passes"])


class Outcome(NamedTuple):
    """How loading, or a frame, turned out. A replay is `blocked` before an effect that it must not have."""

    state: Literal["ran", "ended", "crashed", "hung", "blocked"]
    failure: Failure | None = None
    digest: Callable[[], int] = lambda: 0  # of its picture; asked for once the next frame is under way
    update_ms: float = 0.0
    render_ms: float = 0.0
    error: str = ""  # a recoverable one, which cut the frame short
    breakpoint: str = ""  # where the game called `breakpoint()`
    present_ms: float = 0.0
    cost: Cost | None = None  # from the probe's meter
    observations: Observations | None = None  # what the frame's request asked for
    answers: FrameAnswers | None = None  # what the game's loop learnt from workers
    lines: LineReport | None = None  # from the line tracer

    def timing(self, frame: int) -> FrameTiming:
        """Return this outcome's timing. The collector may have run in either part, so each gives up its share."""
        busy_ms = self.update_ms + self.render_ms
        gc_ms = self.cost.get("gc", 0.0) if self.cost else 0.0
        share = max(0.0, 1 - gc_ms / busy_ms) if gc_ms and busy_ms else 1.0
        return FrameTiming(
            frame, self.update_ms * share, self.render_ms * share, present_ms=self.present_ms, gc_ms=gc_ms
        )


class Picture(NamedTuple):
    """The game's pixels: a GL texture, bottom row first, or else BGRX bytes, top row first."""

    width: int
    height: int
    serial: int  # differs whenever the pixels may
    texture: int = 0
    pixels: memoryview | None = None


class Thumbnail(NamedTuple):
    """A frame's picture, perhaps scaled down, as RGB rows."""

    frame: int
    width: int
    height: int
    rgb: bytes


class Checkpoint(ABC):
    """The whole of a game between two frames. It can be restored any number of times."""

    is_snapshot = False  # A snapshot keeps the game's objects, where a fork keeps its whole process.

    @property
    def place(self) -> int:
        """A number that is equal for checkpoints that can be restored from the same places in the game's code."""
        return 0

    @property
    def why_unusable(self) -> str:
        """Why it cannot be restored into the game as that stands now, or "" if it can be."""
        return ""

    @property
    def is_lost(self) -> bool:
        """Whether it can no longer be restored, as when its process was killed."""
        return False

    @abstractmethod
    def weigh(self) -> int:
        """Return the bytes of memory that it takes up now."""

    def discard(self) -> None:  # noqa: B027
        pass


class GameLibrary(ABC):
    """A loaded game, as the engine drives it. The name is Doom 3's, whose game is a library.

    No method may block on another process. Each `begin_` method starts some work, and `poll` returns its outcome.
    """

    title = ""
    size = (0, 0)
    has_frame_callback = True
    capabilities: Capabilities
    wants_vsync = False
    window_requests = WindowRequests()
    wait_ms: float | None = None  # how long the last frame asks to last; None if it is uncapped
    why_no_checkpoints = ""  # as it was when one was last asked for
    takes_snapshots = False  # and not forks, going by the last checkpoint
    snapshot_ms = 0.0, 0.0  # what the last two took
    budget_ms: float = 0  # a frame's length at the rate that the game aims for; 0 if it has none
    has_open_resources = False  # to a connection, a program or a database, which only the live process can go on with
    is_unrepeatable = False  # whether a replay would be blocked in the live frame that has just run
    is_waiting_for_line = False  # from `input()`
    renderer = ""  # the OpenGL driver that a hosted game draws with, if it does

    @property
    @abstractmethod
    def stop(self) -> LineStop | None: ...

    @property
    def is_awaiting_answer(self) -> bool:
        """Whether it has yet to answer a question that no frame or command may overtake."""
        return False

    @property
    def has_unread_messages(self) -> bool:
        """Whether `poll` has more to return, though no file descriptor shows it."""
        return False

    @abstractmethod
    def begin_load(self) -> None: ...

    @abstractmethod
    def begin_frame(self, frame_input: FrameInput, request: FrameRequest) -> None: ...

    @abstractmethod
    def resume(self, trace_request: TraceRequest | None) -> None:
        """Let the frame go on from the line that it is stopped at."""

    @abstractmethod
    def begin_reload(self) -> None:
        """Begin to go back to frame 0, by starting the game again as the journal says that it was started."""

    @abstractmethod
    def checkpoint(self, may_fork: bool, max_bytes: int) -> Checkpoint | None:
        """Keep the game as it stands: in a fork if it MAY_FORK and can, and else in a snapshot of up to MAX_BYTES."""

    @abstractmethod
    def begin_restore(self, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def apply(self, edit: Edit) -> None:
        """Redo an EDIT from the journal."""

    @abstractmethod
    def sources(self) -> list[str]:
        """Return the paths of its own source files that it has imported."""

    def frame_entry_point(self) -> tuple[str, int] | None:
        """Return the file and line of the function that the engine calls for each frame, if the game has one."""
        return None

    @abstractmethod
    def thumbnail(self, step: int) -> tuple[int, int, bytes]:
        """Like `read_pixels`, with only every STEPth row and column."""

    @abstractmethod
    def poll(self) -> Outcome | None:
        """Return the outcome of the work that was begun, once. A game can also die between frames, or recover."""

    @abstractmethod
    def unload(self) -> None: ...

    @abstractmethod
    def picture(self) -> Picture | None: ...

    @abstractmethod
    def read_pixels(self) -> tuple[int, int, bytes]:
        """Return the picture's width, its height and its RGB rows, top first."""

    @abstractmethod
    def send_question(self, question: Question, on_answer: Callable[[ProbeAnswer], None], holds: bool) -> None:
        """Put a question to the probe. ON_ANSWER is always called, perhaps at once.

        With HOLDS, no frame or command overtakes the question.
        """

    @abstractmethod
    def focus_changed(self, active: bool) -> None: ...

    @abstractmethod
    def allows_exit(self) -> bool:
        """Tell the game that the user wants to close it. Return True if it ends now."""

    @abstractmethod
    def facts(self) -> dict[str, str]: ...

    @overload
    def ask(self, question: RowsQuestion, on_answer: OnAnswer[TreeRows], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: SearchQuestion, on_answer: OnAnswer[FoundRows], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: DescribeQuestion, on_answer: OnAnswer[TreeRow], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: PickQuestion, on_answer: OnAnswer[list[str]], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: StackQuestion, on_answer: OnAnswer[list[StackRow]], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: SourceQuestion, on_answer: OnAnswer[Sources], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: CheckQuestion, on_answer: OnAnswer[ErrorAnswer | None], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: ObserveQuestion, on_answer: OnAnswer[Observations], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: EvalQuestion, on_answer: OnAnswer[Json], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: PokeQuestion, on_answer: OnAnswer[None], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: ReloadQuestion, on_answer: OnAnswer[ReloadResult], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: AssetQuestion, on_answer: OnAnswer[AssetResult], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: NumbersQuestion, on_answer: OnAnswer[NumbersState], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: TuneQuestion, on_answer: OnAnswer[Tuned], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: TunablesQuestion, on_answer: OnAnswer[Ranking], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: OriginsQuestion, on_answer: OnAnswer[Origins], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: ValueQuestion, on_answer: OnAnswer[ValueNow | None], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: DigestQuestion, on_answer: OnAnswer[StateDigest], holds: bool = False) -> None: ...
    @overload
    def ask(self, question: LinePokeQuestion, on_answer: OnAnswer[LinePoke], holds: bool = False) -> None: ...
    def ask(self, question: Question, on_answer: OnAnswer[Any], holds: bool = False) -> None:
        """Like `send_question`, but the type of the answer follows from that of the question."""
        self.send_question(question, on_answer, holds)

    @overload
    def answer_to(self, question: RowsQuestion, holds: bool = True) -> Job[TreeRows]: ...
    @overload
    def answer_to(self, question: SearchQuestion, holds: bool = True) -> Job[FoundRows]: ...
    @overload
    def answer_to(self, question: DescribeQuestion, holds: bool = True) -> Job[TreeRow]: ...
    @overload
    def answer_to(self, question: CompleteQuestion, holds: bool = True) -> Job[CompletedWords]: ...
    @overload
    def answer_to(self, question: PickQuestion, holds: bool = True) -> Job[list[str]]: ...
    @overload
    def answer_to(self, question: StackQuestion, holds: bool = True) -> Job[list[StackRow]]: ...
    @overload
    def answer_to(self, question: SourceQuestion, holds: bool = True) -> Job[Sources]: ...
    @overload
    def answer_to(self, question: CheckQuestion, holds: bool = True) -> Job[ErrorAnswer | None]: ...
    @overload
    def answer_to(self, question: ObserveQuestion, holds: bool = True) -> Job[Observations]: ...
    @overload
    def answer_to(self, question: EvalQuestion, holds: bool = True) -> Job[Json]: ...
    @overload
    def answer_to(self, question: PokeQuestion, holds: bool = True) -> Job[None]: ...
    @overload
    def answer_to(self, question: ReloadQuestion, holds: bool = True) -> Job[ReloadResult]: ...
    @overload
    def answer_to(self, question: AssetQuestion, holds: bool = True) -> Job[AssetResult]: ...
    @overload
    def answer_to(self, question: TunablesQuestion, holds: bool = True) -> Job[Ranking]: ...
    @overload
    def answer_to(self, question: NumbersQuestion, holds: bool = True) -> Job[NumbersState]: ...
    @overload
    def answer_to(self, question: TuneQuestion, holds: bool = True) -> Job[Tuned]: ...
    @overload
    def answer_to(self, question: ValueQuestion, holds: bool = True) -> Job[ValueNow | None]: ...
    @overload
    def answer_to(self, question: OriginsQuestion, holds: bool = True) -> Job[Origins]: ...
    @overload
    def answer_to(self, question: LineCountsQuestion, holds: bool = True) -> Job[list[tuple[int, int]]]: ...
    @overload
    def answer_to(self, question: HoverQuestion, holds: bool = True) -> Job[TreeRow | None]: ...
    @overload
    def answer_to(self, question: InspectQuestion, holds: bool = True) -> Job[TreeRow]: ...
    @overload
    def answer_to(self, question: LastingPathQuestion, holds: bool = True) -> Job[str]: ...
    @overload
    def answer_to(self, question: LinePokeQuestion, holds: bool = True) -> Job[LinePoke]: ...
    def answer_to(self, question: Question, holds: bool = True) -> Job[Any]:
        """Ask the probe, and wait for its answer. Raise `CommandError` for an error."""
        answers: list[ProbeAnswer] = []
        self.send_question(question, answers.append, holds)
        while not answers:
            yield Yield.WAITING
        answer = answers[0]
        if "error" in answer:
            raise CommandError(answer["error"])
        return answer["value"]

    def keep_picture(self) -> KeptPicture | None:
        """Return the present picture in a form that can be kept, if there is one. This must take next to no time."""
        return None

    def begin_batch(self, inputs: Sequence[FrameInput], skips_drawing: bool, request: FrameRequest) -> None:
        """Begin to repeat several frames, with one outcome. Only a game with a process of its own is asked to."""
        raise NotImplementedError

    def set_aside(self) -> Checkpoint | None:
        """Keep the live game as it is through the `begin_reload` that follows. It can be restored once.

        One that is replaying, or that is in our process, is set aside only for the sake of its checkpoints.
        """
        return None

    def sync_cvars(self) -> Job[None]:
        """Wait until the registry and the game agree on the cvars and their values."""
        return finished(None)

    def refresh_cvars(self) -> None:  # noqa: B027
        """Ask for the same as `sync_cvars`, without waiting."""

    def forget(self, frame: int) -> None:  # noqa: B027
        """Drop what is known of the frames after FRAME."""

    def own_startup(self) -> list[Step]:
        """Return the steps that the game took to start, as far as they can be seen."""
        return []

    def own_events(self) -> Sequence[tuple[int, int, Event]]:
        """Return the events that did not come from the engine, each with its frame and a negative index."""
        return ()

    def disposition_of(self, frame: int, index: int) -> str:
        """Return whether an event was read, unread, cleared, blocked or dropped, or "" if that is not known."""
        return ""

    def redraw(self) -> None:  # noqa: B027
        """Show a change that was made between frames, if the game can."""

    def descriptors(self) -> tuple[int, ...]:
        """Return the file descriptors that become readable when `poll` has something to return."""
        return ()

    def poll_ms(self) -> float:
        """Return how soon `poll` is wanted even if no descriptor becomes readable."""
        return math.inf

    @property
    def pid(self) -> int:
        """The id of the process that the game runs in, or 0 while that is not known."""
        return os.getpid()

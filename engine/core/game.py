"""The one interface behind which both kinds of game stand, and the plain data that crosses it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..probe.debugging.line_tracer import TraceRequest
from ..probe.probe import FrameRequest
from .boot import Step
from .capabilities import Capabilities
from .errors import CommandError
from .events import Event
from .jobs import Job, Yield, finished
from .journal.journal import Edit, FrameInput
from .timings import FrameTiming
from .window_requests import WindowRequests

Answer = dict[str, Any]  # the probe's: a `value`, or an `error`

LOADING_TIMEOUT_FACTOR = 6  # Loading may take this many times as long as a frame may.


@dataclass(frozen=True)
class SourceFrame:
    file: str
    line: int
    function: str
    first_line: int  # of `source`
    source: str
    locals: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Failure:
    summary: str
    text: str = ""
    frames: tuple[SourceFrame, ...] = ()

    @classmethod
    def from_probe(cls, report: dict[str, Any]) -> "Failure":
        frames = (frame | {"locals": tuple(map(tuple, frame.get("locals", ())))} for frame in report["frames"])
        return cls(report["summary"], report["text"], tuple(SourceFrame(**frame) for frame in frames))

    @property
    def headline(self) -> str:
        return f"{self.summary} ({self.frames[-1].file}:{self.frames[-1].line})" if self.frames else self.summary


class StackEntry(NamedTuple):
    file: str
    line: int
    function: str
    variables: str  # their path


@dataclass(frozen=True)
class LineStop:
    """Where a frame stands, in the middle of the game's code."""

    why: str
    stack: tuple[StackEntry, ...]  # outermost first

    @classmethod
    def from_probe(cls, report: dict[str, Any]) -> "LineStop":
        return cls(report["why"], tuple(StackEntry(**place) for place in report["stack"]))


class Outcome(NamedTuple):
    """How loading, or a frame, turned out. A replay is `blocked` before an effect that it must not have."""

    state: Literal["ran", "ended", "crashed", "hung", "blocked"]
    failure: Failure | None = None
    digest: Callable[[], int] = int  # of its picture; asked for once the next frame is under way
    update_ms: float = 0.0
    render_ms: float = 0.0
    error: str = ""  # a recoverable one, which cut the frame short
    breakpoint: str = ""  # where the game called `breakpoint()`
    present_ms: float = 0.0
    cost: dict[str, Any] | None = None  # from the probe's meter
    observations: dict[str, Any] | None = None  # what the frame's request asked for

    def timing(self, frame: int) -> FrameTiming:
        """The collector may have run in either part, so each gives up its share."""
        busy_ms, gc_ms = self.update_ms + self.render_ms, self.cost.get("gc", 0.0) if self.cost else 0.0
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
    frame: int
    width: int
    height: int
    rgb: bytes


class Checkpoint(ABC):
    """The whole of a game between two frames, to be put back any number of times."""

    is_exact = True  # If not, only frames that have a hash to be held to may follow from it.

    @property
    def is_lost(self) -> bool:
        return False

    @abstractmethod
    def weigh(self) -> int:
        """The bytes of memory that it takes up now."""

    def discard(self) -> None:  # noqa: B027
        pass


class GameLibrary(ABC):
    """No method may block on another process. What the game does is learnt from `poll`."""

    title = ""
    size = (0, 0)
    has_frame_callback = True
    capabilities: Capabilities
    wants_vsync = False
    window_requests = WindowRequests()
    wait_ms: int | None = None  # how long the last frame asks to last; None if it is uncapped
    why_no_checkpoints = ""  # as it was when one was last asked for
    budget_ms = 0  # a frame's length at the rate that the game aims for; 0 if it has none
    is_tied = False  # to a connection, a program or a database, which only the live process can go on with
    is_unrepeatable = False  # whether a replay would be blocked in the live frame that has just run
    is_waiting_for_line = False  # from `input()`

    @property
    @abstractmethod
    def stop(self) -> LineStop | None: ...

    @property
    def is_held(self) -> bool:
        """Whether it has yet to answer a question that nothing may overtake."""
        return False

    @property
    def has_unread_messages(self) -> bool:
        """Whether `poll` has more to tell that no descriptor shows."""
        return False

    @abstractmethod
    def begin_load(self) -> None: ...

    @abstractmethod
    def begin_frame(self, frame_input: FrameInput, plan: FrameRequest) -> None: ...

    @abstractmethod
    def resume(self, order: TraceRequest | None) -> None:
        """From a `stop`."""

    @abstractmethod
    def begin_reload(self) -> None:
        """Go back to frame 0 by starting again, as the journal says that the game was started."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint | None: ...

    @abstractmethod
    def begin_restore(self, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def apply(self, edit: Edit) -> None:
        """Do again what the journal says was done."""

    @abstractmethod
    def sources(self) -> list[str]:
        """The files of its own that it has imported."""

    @abstractmethod
    def thumbnail(self, step: int) -> tuple[int, int, bytes]:
        """Like `read_pixels`, with only every STEPth row and column."""

    @abstractmethod
    def poll(self) -> Outcome | None:
        """The outcome of what was begun, once. A game can also die between frames, or recover from a hang."""

    @abstractmethod
    def unload(self) -> None: ...

    @abstractmethod
    def picture(self) -> Picture | None: ...

    @abstractmethod
    def read_pixels(self) -> tuple[int, int, bytes]:
        """Width, height and RGB rows, top first."""

    @abstractmethod
    def ask(self, question: str, on_answer: Callable[[Answer], None], holds: bool = False, **fields: Any) -> None:
        """Put a question to the probe. ON_ANSWER is always called, perhaps at once."""

    @abstractmethod
    def focus_changed(self, active: bool) -> None: ...

    @abstractmethod
    def allows_exit(self) -> bool:
        """The user asks to close the game. True ends it now."""

    @abstractmethod
    def facts(self) -> dict[str, str]: ...

    def answer_to(self, question: str, holds: bool = True, **fields: Any) -> Job[Any]:
        answers: list[Answer] = []
        self.ask(question, answers.append, holds, **fields)
        while not answers:
            yield Yield.WAITING
        if "error" in answers[0]:
            raise CommandError(answers[0]["error"])
        return answers[0]["value"]

    def set_aside(self) -> Checkpoint | None:
        """Keep the live game as it is through the `begin_reload` that follows. It can be restored once."""
        return None

    def sync_cvars(self) -> Job[None]:
        """Wait until the registry and the game agree on the cvars and their values."""
        return finished(None)

    def refresh_cvars(self) -> None:  # noqa: B027
        """Ask for the same, without waiting."""

    def forget(self, frame: int) -> None:  # noqa: B027
        """What came after FRAME no longer holds."""

    def own_startup(self) -> list[Step]:
        """What the game did to start, as far as that can be seen."""
        return []

    def own_events(self) -> Sequence[tuple[int, int, Event]]:
        """Those that did not come from the engine, each with its frame and a negative index."""
        return ()

    def disposition_of(self, frame: int, index: int) -> str:
        """Whether an event was read, is unread, or was cleared, blocked or dropped. Nothing if that is not known."""
        return ""

    def restart_notes(self) -> dict[str, str]:
        """For each cvar whose edit has not reached all of the game, why not."""
        return {}

    def redraw(self) -> None:  # noqa: B027
        """Show a change that was made between frames, if the game can."""

    def descriptors(self) -> tuple[int, ...]:
        """Those that become readable when `poll` has news."""
        return ()

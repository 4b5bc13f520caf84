"""What a session is started with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.commands.buffer import Reply
from ..core.commands.parser import Statement
from ..core.journal.journal import Journal
from ..core.log import LogLine
from ..core.spec import GameSpec
from ..render.graphics import GLContext


@dataclass(frozen=True)
class Owner:
    """A client that the session was started for, such as an editor. The session quits when it leaves."""

    announce: Callable[[int, str], None]  # tells it the port and the token
    real_time: bool  # whether frames come by themselves, even with no window
    configures: bool  # If so, the game waits for `beginLoading`, and a recording opens at its start.


@dataclass(frozen=True)
class Settings:
    """The game, and how to run it."""

    spec: GameSpec
    seed: int
    start_folder: Path
    new_context: Callable[[], GLContext]
    headless: bool
    paused: bool = False
    home: Path | None = None  # where cvars and binds are kept; None to neither read nor write them
    log_sinks: Sequence[Callable[[LogLine], None]] = ()
    boot_sets: Sequence[tuple[Statement, Callable[[Reply], None]]] = ()
    command_names: Sequence[str] = ()  # of every +command
    breaks: Sequence[str] = ()  # each as `breakAt` takes it
    standalone: bool = False
    dedicated: bool = False
    listen: int | None = None  # the port; 0 for the usual one, or else any that is free
    desktop_size: Callable[[], tuple[int, int] | None] = lambda: None
    recording: Journal | None = None  # to replay
    record_to: Path | None = None
    reads_standard_input: bool = False  # for a game's `input()`, which is otherwise asked in the console
    owner: Owner | None = None

"""What a hosted game's process needs from the operating system. `posix/` and `windows/` implement it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Protocol

from ..protocol import ToEngine, ToGame, Wake
from ..sandbox.sandbox import Sandbox
from .pixels import PixelWriter
from .toolkit import Toolkit
from .wire import Wire


class Checkpointer(Protocol):
    """Saves the whole game between two frames."""

    def take(self, toolkit: Toolkit) -> Wake | str:
        """Take a checkpoint and return "", or return why it cannot. If it is woken, return again with that message."""


class System(Protocol):
    """The channels to the engine, and the services that differ between operating systems.

    Making one also arranges for the stack to be dumped when the process crashes, or when the engine asks for it.
    """

    @property
    def wire(self) -> Wire[ToEngine, ToGame]: ...

    @property
    def pixels(self) -> PixelWriter: ...

    def spin_for_message(self, seconds: float) -> None:
        """Wait up to SECONDS for a message without sleeping. This only saves time, so it may return at once."""

    def new_checkpointer(self, sandbox: Sandbox) -> Checkpointer:
        """Make the checkpointer. This is called once, before the game has opened any file."""

    def on_game_fork(self, callback: Callable[[], None]) -> None:
        """Have CALLBACK called in each copy of this process that the game itself makes."""


def connect(arguments: Sequence[str]) -> System:
    """Open the channels that the engine has named in ARGUMENTS, on the launcher's command line."""
    if sys.platform == "win32":  # Each imports modules that the other system lacks.
        from .windows.system import WindowsSystem

        return WindowsSystem(*map(int, arguments))
    from .posix.system import PosixSystem

    return PosixSystem(*map(int, arguments))

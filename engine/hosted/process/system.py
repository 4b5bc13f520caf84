"""Chooses the implementation for the operating system that the engine runs on."""

import os
import select
import sys
from typing import TYPE_CHECKING

from ...core.errors import FatalError
from ...core.spec import GameSpec

if TYPE_CHECKING:
    from .base import GameProcess

STANDARD_INPUT = 0
WHY_NO_FORKS = "" if sys.platform == "linux" else "forking is safe only on Linux"


def start_process(spec: GameSpec, seed: int) -> "GameProcess":
    """Start the interpreter that will host the game. It waits for a `launch` message."""
    if sys.platform == "win32":
        raise FatalError("pygame games cannot be hosted on Windows yet; native games can")
    from .posix import PosixProcess

    return PosixProcess(spec, seed, can_fork=not WHY_NO_FORKS)


def read_input_byte() -> bytes | None:
    """Read one byte of the engine's standard input without waiting: None if there is none, and b"" at its end."""
    is_ready = select.select([STANDARD_INPUT], [], [], 0)[0]
    return os.read(STANDARD_INPUT, 1) if is_ready else None

"""Chooses the implementation for the operating system that the engine runs on."""

import sys

from ...core.spec import GameSpec
from .base import GameProcess

if sys.platform == "win32":
    from .windows.pipes import INPUT_DESCRIPTORS, read_input_byte
else:
    from .posix.pipes import INPUT_DESCRIPTORS, read_input_byte

__all__ = ["INPUT_DESCRIPTORS", "WHY_NO_FORKS", "read_input_byte", "start_process"]

WHY_NO_FORKS = "" if sys.platform == "linux" else "forking is safe only on Linux"


def start_process(spec: GameSpec, seed: int) -> GameProcess:
    """Start the interpreter that will host the game. It waits for a `launch` message."""
    if sys.platform == "win32":
        from .windows.process import WindowsProcess

        return WindowsProcess(spec, seed)
    from .posix.process import PosixProcess

    return PosixProcess(spec, seed, can_fork=not WHY_NO_FORKS)

"""Rewinds the sandbox of a game that stays in its process, with the files that it has open."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, NamedTuple

from .log_handlers import log_handlers, log_levels, remove_log_handlers, restore_logging
from .sandbox import Sandbox, SandboxState


class InPlaceState(NamedTuple):
    """What a snapshot stores of the sandbox."""

    moment: SandboxState
    log_handlers: set[tuple[Any, Any]]
    log_levels: dict[Any, int]

    @property
    def own_bytes(self) -> int:
        """The memory that it takes up. The earlier parts of a log are shared with the snapshots before this one."""
        return sum(len(state.chunks[-1]) for state in self.moment.files.states.values() if state.chunks)


def save_in_place(sandbox: Sandbox) -> InPlaceState:
    """Return the state of the game's files, or raise `OSError` or `SnapshotTooSoon`."""
    files = sandbox.files
    with sandbox.context.unwatched():
        files.flush()
    if "mmap" in sys.modules and files.in_use and not files.in_use.isdisjoint(sandbox.mapped().values()):
        raise OSError("the game has a file mapped into memory")
    return InPlaceState(sandbox.moment(), log_handlers(), log_levels())


def rewind_in_place(sandbox: Sandbox, state: InPlaceState, reply_files: list[Any]) -> None:
    """Put the game's files and log handlers back to STATE.

    The open files that the game had written by then go to the overlay, and the others are closed.
    """
    files = sandbox.files
    written = state.moment.files.writes
    with sandbox.context.unwatched():
        remove_log_handlers(but=state.log_handlers)
        for file, path in list(files.opened.items()):
            with contextlib.suppress(OSError, ValueError):
                if path in written:
                    file.flush()
                else:
                    file.close()
        sandbox.leave()
        sandbox.rewind(
            state.moment, reply_files, [file for file in files.held() if file.is_writable and file.path in written]
        )
        for file in list(files.opened):
            with contextlib.suppress(OSError, ValueError):
                file.seek(0, os.SEEK_END)
        restore_logging(state.log_levels)

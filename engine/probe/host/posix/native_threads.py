"""Finds the threads of C libraries. A fork has none of them, so its next call into such a library would hang."""

from __future__ import annotations

import contextlib
import os
import threading
from time import monotonic, sleep

# SDL's only mix silence and run timers that we have replaced. jemalloc's only returns memory to the system.
_DISPENSABLE = ("SDL", "jemalloc")
_SETTLING_SECONDS = 0.1  # for a new thread to give itself a name, or one that has been joined to vanish


class NativeThreads:
    """Tracks which native threads the game needs."""

    def __init__(self) -> None:
        self._dispensable: set[str] = set()
        self._needed: dict[str, str] = {}  # the names of those that have outlasted a fork, by id

    def why_fork_is_unsafe(self) -> str:
        """Return why a fork is unsafe, going by the threads that earlier forks have shown to be needed, or ""."""
        if self._needed:
            self._needed = {task: self._needed[task] for task in _other_tasks() if task in self._needed}
        return f"a C library has threads ({', '.join(sorted(set(self._needed.values())))})" if self._needed else ""

    def check_after_fork(self) -> str:
        """Return why the fork that was just made is unsafe, or "". Call this in the parent.

        By then, a pool that is prepared for forks, as OpenBLAS's is, has shut itself down.
        """
        deadline = monotonic() + _SETTLING_SECONDS
        while True:
            names = {task: _name(task) for task in _other_tasks() - self._dispensable}
            self._dispensable |= {task for task, name in names.items() if name.startswith(_DISPENSABLE)}
            needed = {task: name for task, name in names.items() if name and task not in self._dispensable}
            if not needed or monotonic() > deadline:
                self._needed = needed
                return self.why_fork_is_unsafe()
            sleep(0.001)


def _other_tasks() -> set[str]:
    return set(os.listdir("/proc/self/task")) - {str(threading.get_native_id())}


def _name(task: str) -> str:
    """Return the thread's name, or "" if it has ended."""
    with contextlib.suppress(OSError), open(f"/proc/self/task/{task}/comm", errors="replace") as file:
        return file.read().strip()
    return ""

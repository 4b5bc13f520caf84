"""A hosted game's checkpoints: copies of its process that lie still until the engine wakes one."""

from __future__ import annotations

import _socket
import contextlib
import fcntl
import os
import random
import signal
import stat
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .files import GameFiles

_LOCK_PATIENCE_SECONDS = 1


class Unsafe(Exception):
    """Why a copy of the process would not go on as the process does."""


class OpenFile(NamedTuple):
    descriptor: int
    path: str  # empty for one that is only read, and is the same file for ever
    flags: int
    offset: int


def _descriptors() -> Iterator[tuple[int, os.stat_result]]:
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # The listing's own.
            yield int(name), os.fstat(int(name))


class Forks:
    def __init__(self, files: GameFiles) -> None:
        self.is_forking = False
        self._files = files
        self._children: set[int] = set()
        self._ours = {(each.st_dev, each.st_ino) for _, each in _descriptors()} if sys.platform == "linux" else set()

    def survey(self) -> tuple[list[OpenFile], dict[str, str]]:
        """What a copy needs to have files of its own: the open ones, and the contents of the written ones."""
        if len(sys._current_frames()) > 1:
            raise Unsafe("the game has threads")
        if self._files.has_database:  # SQLite refuses to write to a file that is not the one that it opened.
            raise Unsafe("the game has opened a database")
        try:
            with self._files.unwatched():
                found = [self._open_file(*each) for each in _descriptors()]
            return [each for each in found if each is not None], self._files.snapshot()
        except OSError as error:
            raise Unsafe(str(error)) from None

    def fork(self, in_copy: Callable[[], object], take_sdls_locks: Callable[[], None]) -> bool:
        """Say whether this is the copy."""
        for child in list(self._children):
            with contextlib.suppress(ChildProcessError):
                if os.waitpid(child, os.WNOHANG)[0] == 0:
                    continue
            self._children.discard(child)
        state, asyncio = random.getstate(), sys.modules.get("asyncio")
        loop = asyncio._get_running_loop() if asyncio is not None and hasattr(asyncio, "_get_running_loop") else None
        self.is_forking = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Of SDL's threads, which do nothing that the game can see.
                child = os.fork()
        except OSError as error:
            raise Unsafe(f"the system refuses to fork: {error.strerror}") from None
        finally:
            self.is_forking = False
        if child:
            self._children.add(child)
            return False
        in_copy()
        self._children.clear()
        random.setstate(state)  # Python reseeds it in a child, and forgets the event loop.
        if asyncio is not None and loop is not None:
            asyncio._set_running_loop(loop)
            asyncio.set_event_loop(loop)
        # If one of SDL's threads held a lock just then, nobody is left to release it. Such a copy dies now, unused.
        handler = signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_LOCK_PATIENCE_SECONDS)
        take_sdls_locks()
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        return True

    def reopen(self, open_files: list[OpenFile]) -> None:
        """A fork shares its place in each file with the process that ran on."""
        with self._files.unwatched():
            for descriptor, path, flags, offset in open_files:
                place = self._files.for_reading(path) if path else None
                fresh = os.open(place or f"/proc/self/fd/{descriptor}", flags)
                os.lseek(fresh, offset, os.SEEK_SET)
                os.dup2(fresh, descriptor, os.get_inheritable(descriptor))
                os.close(fresh)

    def _open_file(self, descriptor: int, status: os.stat_result) -> OpenFile | None:
        if (status.st_dev, status.st_ino) in self._ours:
            return None
        if stat.S_ISFIFO(status.st_mode):
            raise Unsafe("the game has a pipe to another process")
        if stat.S_ISSOCK(status.st_mode):
            connection = _socket.socket(fileno=descriptor)
            family = connection.family
            connection.detach()
            if family in (_socket.AF_INET, _socket.AF_INET6):
                raise Unsafe("the game has a network socket")
        if not stat.S_ISREG(status.st_mode):
            return None
        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
        link = os.readlink(f"/proc/self/fd/{descriptor}")
        path = self._files.shadow.real_path(link) if status.st_nlink else ""
        if flags != os.O_RDONLY and path not in self._files.written:
            raise Unsafe(f"the game is writing {path or 'a nameless file'} in a way that cannot be followed")
        return OpenFile(descriptor, path, flags, os.lseek(descriptor, 0, os.SEEK_CUR))

"""Decides whether a hosted game can be forked, forks it, and gives a woken copy files of its own."""

from __future__ import annotations

import _socket
import contextlib
import os
import random
import signal
import stat
import sys
from collections.abc import Callable
from typing import NamedTuple

from ...own_warnings import ignoring_warnings
from ...protocol import ReplyFiles
from ...sandbox.descriptors import OpenFile
from ...sandbox.posix.descriptors import all_descriptors, open_files, path_of, point_at
from ...sandbox.sandbox import Sandbox, SandboxState
from ...sandbox.snapshots import SnapshotTooSoon
from .native_threads import NativeThreads

_LOCK_TIMEOUT_SECONDS = 1
_GPU_DEVICES = ("/dev/dri/", "/dev/nvidia", "/dev/kfd", "/dev/dxg")


class Unsafe(Exception):
    """Says why a copy would not behave as the process does. Without a message, it is only too soon for a copy."""


class Survey(NamedTuple):
    """What a copy of the process needs in order to have files of its own."""

    moment: SandboxState
    open_files: list[OpenFile]  # under the paths that the game knows
    mapped: dict[str, str]  # for each file of the game's that is mapped into memory, the path that the game knows


class Forks:
    """Makes the copies of the process that serve as checkpoints."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.is_forking = False
        self.native_threads = NativeThreads()
        self._sandbox = sandbox
        self._children: set[int] = set()
        self._ours = {(each.st_dev, each.st_ino) for _, each in all_descriptors()}

    def survey(self) -> Survey:
        """Return the state of the game's files. Raise `Unsafe` if the process must not be forked at present."""
        if len(sys._current_frames()) > 1:
            raise Unsafe("the game has threads")
        if fork_blocker := self._sandbox.fork_blocker:
            raise Unsafe(fork_blocker)
        files = self._sandbox.files
        real_path = files.overlay.real_path if files.overlay is not None else str
        try:
            with self._sandbox.context.unwatched():
                if why := self.native_threads.why_fork_is_unsafe():
                    raise Unsafe(why)
                theirs = {number for number, status in all_descriptors() if self._is_games(number, status)}
                held = [each._replace(path=real_path(each.path)) for each in open_files() if each.descriptor in theirs]
                if unknown := next((each for each in held if each.is_writable and each.path not in files.writes), None):
                    name = unknown.path or "a nameless file"
                    raise Unsafe(f"the game is writing {name} in a way that cannot be followed")
            games_paths = {path for path, write in files.writes.items() if not write.is_append}
            games_paths |= {each.path for each in held}
            mapped = self._sandbox.mapped() if games_paths and "mmap" in sys.modules else {}
            mapped = {name: path for name, path in mapped.items() if path in games_paths}
            return Survey(self._sandbox.moment(), held, mapped)
        except SnapshotTooSoon:
            raise Unsafe from None
        except OSError as error:
            raise Unsafe(str(error)) from None

    def fork(self, in_copy: Callable[[], object], revive_toolkit: Callable[[], None]) -> bool:
        """Fork, and return whether this is the copy. IN_COPY is the first thing that the copy calls."""
        for child in list(self._children):
            with contextlib.suppress(ChildProcessError):
                if os.waitpid(child, os.WNOHANG)[0] == 0:
                    continue
            self._children.discard(child)
        state = random.getstate()
        asyncio = sys.modules.get("asyncio")
        loop = asyncio._get_running_loop() if asyncio is not None and hasattr(asyncio, "_get_running_loop") else None
        self.is_forking = True
        try:
            with ignoring_warnings():  # Of SDL's threads, which do nothing that the game can see.
                child = os.fork()
        except OSError as error:
            raise Unsafe(f"the system refuses to fork: {error.strerror}") from None
        finally:
            self.is_forking = False
        if child:
            self._children.add(child)
            if why := self.native_threads.check_after_fork():
                os.kill(child, signal.SIGKILL)
                raise Unsafe(why)
            return False
        in_copy()
        self._children.clear()
        random.setstate(state)  # Python reseeds it in a child, and forgets the event loop.
        if asyncio is not None and loop is not None:
            asyncio._set_running_loop(loop)
            asyncio.set_event_loop(loop)
        # If one of SDL's threads held a lock just then, nobody is left to release it. Such a copy dies now, unused.
        handler = signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_LOCK_TIMEOUT_SECONDS)
        revive_toolkit()
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        return True

    def rewind(self, survey: Survey, reply_files: ReplyFiles) -> None:
        """Give a woken copy files of its own. Until then it shares them, and its offsets, with its parent."""
        ledger = self._sandbox.files.ledger
        with self._sandbox.context.unwatched():
            ledger.refresh()
            changed = ledger.originals.keys() | survey.moment.files.writes.keys()
            for file in survey.open_files:
                if file.path not in changed:  # Not by its name, since the user may have replaced or removed it.
                    point_at(file, f"/proc/self/fd/{file.descriptor}")
        self._sandbox.rewind(survey.moment, reply_files, [file for file in survey.open_files if file.path in changed])
        if survey.mapped:
            # The system adds this word to the name of a file that is gone, as those of an earlier overlay are.
            self._sandbox.remap(survey.mapped | {f"{name} (deleted)": path for name, path in survey.mapped.items()})

    def _is_games(self, descriptor: int, status: os.stat_result) -> bool:
        """Whether the game opened DESCRIPTOR. Raise `Unsafe` if it leads to another process."""
        if (status.st_dev, status.st_ino) in self._ours:
            return False
        if stat.S_ISFIFO(status.st_mode):
            raise Unsafe("the game has a pipe to another process")
        if stat.S_ISCHR(status.st_mode) and path_of(descriptor).startswith(_GPU_DEVICES):
            raise Unsafe("the game uses the GPU")
        if stat.S_ISSOCK(status.st_mode):
            connection = _socket.socket(fileno=descriptor)
            family = connection.family
            connection.detach()
            if family in (_socket.AF_INET, _socket.AF_INET6):
                raise Unsafe("the game has a network socket")
        return True

"""The `GameProcess` for Linux and macOS: a process group, signals, and channels that the game inherits."""

import contextlib
import os
import signal
import socket
import subprocess
import time
import weakref
from collections.abc import Callable

from ...core.errors import FatalError
from ...core.log import Channel
from ...core.spec import GameSpec
from ...probe.host.posix.wire import PosixWire
from ...probe.protocol import TakeCheckpoint, ToEngine, ToGame, Wake
from ...systems.storage.file_io import reason
from ..stack_dump import is_whole
from .base import LAUNCHER, Fork, GameProcess, game_environment
from .posix_channels import OutputPipes, SharedPixels, StackPipe
from .posix_forks import PosixFork, adopt_orphans

_FLUSH_TIMEOUT_SECONDS = 0.5  # A parked game takes a few milliseconds to write out its files.
_STACK_TIMEOUT_SECONDS = 1

# This shell leads the game's process group. It kills the group when its input closes, even if the engine was killed.
_GROUP_LEADER = ("/bin/sh", "-c", "trap '' INT TERM HUP; read _; kill -s KILL 0")


class PosixProcess(GameProcess):
    """Runs the game in a process group of its own. Its forks are in the same group."""

    wire: PosixWire[ToGame, ToEngine]

    def __init__(self, spec: GameSpec, seed: int, can_fork: bool) -> None:
        self._can_fork = can_fork
        self._has_forked = False
        self._status: int | None = None
        self._stack_deadline: float | None = None  # in real seconds
        self._wires: weakref.WeakSet[PosixWire[ToGame, ToEngine]] = weakref.WeakSet()
        with contextlib.ExitStack() as resources:
            self.wire, their_socket = self._new_wire()
            resources.callback(self._close_wires)
            self._pixels = resources.enter_context(contextlib.closing(SharedPixels()))
            self._stack = resources.enter_context(contextlib.closing(StackPipe()))
            leader = resources.enter_context(
                subprocess.Popen(_GROUP_LEADER, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            )
            self._group = leader.pid
            with their_socket, open(self._stack.write_end, "wb"):  # The engine's copies of the game's ends are closed.
                descriptors = (their_socket.fileno(), self._pixels.descriptor, self._stack.write_end)
                child = resources.enter_context(_spawn(spec, seed, descriptors, self._group))
            self.pid = child.pid
            resources.callback(self._kill)
            self._resources = resources.pop_all()
        assert child.stdout is not None and child.stderr is not None  # noqa: PT018
        self._output = OutputPipes({"stdout": child.stdout.fileno(), "stderr": child.stderr.fileno()})

    def descriptors(self) -> tuple[int, ...]:
        if self.wire.closed:
            return tuple(self._output.open)
        return (*self._output.open, self.wire.connection.fileno())

    def read_output(self, write: Callable[[Channel, str], None]) -> None:
        self._output.read(write)

    def pixels(self, offset: int, length: int) -> memoryview:
        return self._pixels.view(offset, length)

    def poll_stack(self) -> str | None:
        if self._stack_deadline is None:
            self._stack.read()  # Any earlier dump is dropped.
            self._stack.clear()
            self._stack_deadline = time.monotonic() + _STACK_TIMEOUT_SECONDS
            self._signal(signal.SIGURG)
        dump = self._stack.read()
        return dump if is_whole(dump) or time.monotonic() >= self._stack_deadline else None

    def cancel_stack_request(self) -> None:
        self._stack_deadline = None

    def exit_status(self) -> int | None:
        self._reap(-self._group)
        if self.pid and self._status is None:
            self._reap(self.pid)  # It may have left the group.
        return self._status

    def describe_exit(self, status: int) -> tuple[str, str]:
        if status >= 0:
            return f"exited with status {status}", ""
        dump = "Fatal" + self._stack.read().partition("Fatal")[2]
        return f"was killed by signal {-status} ({signal.strsignal(-status)})", dump

    def take_fork(self) -> Fork | None:
        return PosixFork(self._fork({"kind": "checkpoint"})) if self._can_fork else None

    def restore(self, fork: Fork, wake: Wake, may_flush: bool) -> None:
        assert isinstance(fork, PosixFork)
        self.wire.close()
        if not may_flush:
            self._signal(signal.SIGKILL)
        self.wire = fork.wire
        self.pid = 0
        self._status = None
        self._stack.clear()
        self._stack_deadline = None
        fork.replace(self._fork(wake))

    def stop(self, is_parked: bool) -> None:
        self._close_wires()
        deadline = time.monotonic() + (_FLUSH_TIMEOUT_SECONDS if is_parked else 0)
        while self.pid and self.exit_status() is None and time.monotonic() < deadline:
            time.sleep(0.001)
        self._resources.close()

    def _new_wire(self) -> tuple[PosixWire[ToGame, ToEngine], socket.socket]:
        """Return a new wire, and the socket at its other end."""
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        wire: PosixWire[ToGame, ToEngine] = PosixWire(ours)
        self._wires.add(wire)
        return wire, theirs

    def _fork(self, message: TakeCheckpoint | Wake) -> PosixWire[ToGame, ToEngine]:
        """Send a message that makes the process fork, and return the wire to the copy."""
        if not self._has_forked:
            self._has_forked = True
            adopt_orphans(self, True)
        wire, their_socket = self._new_wire()
        self.wire.attach(their_socket)
        self.wire.send(message)
        return wire

    def _reap(self, which: int) -> None:
        """Collect the ended children that `waitpid` selects by WHICH, and note the status if the game is one."""
        try:
            while True:
                pid, status = os.waitpid(which, os.WNOHANG)
                if not pid:
                    return
                if pid == self.pid:
                    self._status = os.waitstatus_to_exitcode(status)
        except ChildProcessError:
            pass

    def _close_wires(self) -> None:
        for wire in self._wires:
            wire.close()

    def _signal(self, number: int) -> None:
        if self.pid and self.exit_status() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def _kill(self) -> None:
        self._signal(signal.SIGKILL)  # It may have left the group.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, signal.SIGKILL)
        if self._has_forked:
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-self._group, 0):
                    pass
            adopt_orphans(self, False)


def _spawn(spec: GameSpec, seed: int, descriptors: tuple[int, ...], group: int) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            [spec.python, "-u", LAUNCHER, *map(str, descriptors)],
            cwd=spec.cwd,
            env=game_environment(spec, seed),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=descriptors,
            process_group=group,
        )
    except OSError as error:
        raise FatalError(f"cannot run {spec.python}: {reason(error)}. Choose another with --python.") from None

"""The `GameProcess` for Linux and macOS: a process group, signals, and channels that the game inherits."""

import contextlib
import os
import signal
import socket
import subprocess
import weakref

from ....core.spec import GameSpec
from ....probe.host.posix.wire import PosixWire
from ....probe.protocol import TakeCheckpoint, TakeSnapshot, ToEngine, ToGame, Wake
from ..base import Fork, GameProcess
from .forks import PosixFork, adopt_orphans
from .pipes import PosixPipe

_SOCKET_BUFFER_BYTES = 1 << 18  # about what Linux gives; macOS gives 8 KB

# This shell leads the game's process group. It kills the group when its input closes, even if the engine was killed.
_GROUP_LEADER = ("/bin/sh", "-c", "trap '' INT TERM HUP; read _; kill -s KILL 0")


class PosixProcess(GameProcess):
    """Runs the game in a process group of its own. Its forks are in the same group."""

    wire: PosixWire[ToGame, ToEngine]

    def __init__(self, spec: GameSpec, seed: int, can_fork: bool) -> None:
        self._can_fork = can_fork
        self._has_forked = False
        self._status: int | None = None
        self._wires: weakref.WeakSet[PosixWire[ToGame, ToEngine]] = weakref.WeakSet()
        super().__init__(spec, seed, PosixPipe)

    def _start(self, spec: GameSpec, seed: int, resources: contextlib.ExitStack) -> None:
        self.wire, their_socket = self._new_wire()
        resources.callback(self._close_wires)
        with their_socket:
            leader = resources.enter_context(
                subprocess.Popen(_GROUP_LEADER, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            )
            self._group = leader.pid
            channels = (their_socket.fileno(), self._pixels.descriptor, self._stack.pipe.write_end)
            child = self._spawn(
                spec, seed, channels, stdin=subprocess.DEVNULL, pass_fds=channels, process_group=self._group
            )
        self.pid = resources.enter_context(child).pid
        resources.callback(self._kill)

    def descriptors(self) -> tuple[int, ...]:
        pipes = [pipe.descriptor for pipe in self._output.pipes.values() if not pipe.has_ended]
        return tuple(pipes) if self.wire.closed else (*pipes, self.wire.connection.fileno())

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

    def take_fork(self, fallback: TakeSnapshot) -> Fork | None:
        return PosixFork(self._fork({"kind": "checkpoint", "fallback": fallback})) if self._can_fork else None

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
        super().stop(is_parked)

    def _request_stack(self) -> None:
        self._signal(signal.SIGURG)

    def _new_wire(self) -> tuple[PosixWire[ToGame, ToEngine], socket.socket]:
        """Return a new wire, and the socket at its other end."""
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER_BYTES)
            end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER_BYTES)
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

"""A hosted game's process, its channels, and the guarantee that none of them outlives us."""

import codecs
import contextlib
import ctypes
import mmap
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable
from pathlib import Path

from ...core.errors import FatalError
from ...core.log import Channel
from ...core.spec import GameSpec
from ...probe.host.wire import Wire
from ...systems.storage.file_io import reason
from ..stack_dump import is_whole

_LAUNCHER = Path(__file__).resolve().parents[2] / "probe" / "launch.py"
_GRACE_SECONDS = 0.5  # for a parked game to flush its files; it takes a few milliseconds
_STACK_TIMEOUT_SECONDS = 1
_CHUNK = 1 << 16
_PR_SET_CHILD_SUBREAPER = 36

# Leads the game's process group, and kills it when our end of its pipe closes, as it does even if we are killed.
_WARDEN = ("/bin/sh", "-c", "trap '' INT TERM HUP; read _; kill -s KILL 0")


class GameProcess:
    def __init__(self, spec: GameSpec, seed: int) -> None:
        if sys.platform == "win32":
            raise FatalError("pygame games cannot be hosted on Windows yet; native games can")
        with contextlib.ExitStack() as resources:
            ours, theirs = socket.socketpair()
            ours.setblocking(False)
            self.wire = Wire(ours)
            self._wires = weakref.WeakSet([self.wire])
            resources.callback(self._close_wires)
            self._pixel_descriptor = _nameless_file()
            resources.callback(os.close, self._pixel_descriptor)
            self._stack_descriptor, their_stack = os.pipe()
            resources.callback(os.close, self._stack_descriptor)
            os.set_blocking(self._stack_descriptor, False)
            self._memory: mmap.mmap | None = None
            warden = resources.enter_context(
                subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            )
            with theirs, open(their_stack, "wb"):
                descriptors = (theirs.fileno(), self._pixel_descriptor, their_stack)
                self._process = resources.enter_context(self._spawn(spec, seed, descriptors, warden.pid))
            self._group, self.pid = warden.pid, self._process.pid  # PID is 0 while a checkpoint is waking.
            self._status: int | None = None
            self._has_forked = False
            resources.callback(self._kill)
            self._resources = resources.pop_all()
        self._stack = ""
        self._stack_deadline: float | None = None  # in real seconds
        self._outputs: dict[int, tuple[Channel, codecs.IncrementalDecoder]] = {}
        self._readable = select.poll()
        channels: tuple[Channel, Channel] = ("stdout", "stderr")
        for channel in channels:
            descriptor = getattr(self._process, channel).fileno()
            self._readable.register(descriptor, select.POLLIN)
            self._outputs[descriptor] = channel, codecs.getincrementaldecoder("utf-8")("replace")

    def descriptors(self) -> tuple[int, ...]:
        return (*self._outputs, *(() if self.wire.closed else (self.wire.connection.fileno(),)))

    def read_output(self, write: Callable[[Channel, str], None]) -> None:
        """One pipeful from each stream: all that the game printed before its last message, and no more of a flood."""
        for descriptor, _ in self._readable.poll(0):
            channel, decoder = self._outputs[descriptor]
            if data := os.read(descriptor, _CHUNK):
                write(channel, decoder.decode(data))
            else:
                self._readable.unregister(descriptor)
                del self._outputs[descriptor]

    def stack_when_stuck(self) -> str | None:
        """The first call asks it where it is. None until it has said, or has had time to."""
        if self._stack_deadline is None:
            self.read_stack()
            self._stack, self._stack_deadline = "", time.monotonic() + _STACK_TIMEOUT_SECONDS
            self._signal(signal.SIGURG)
        stack = self.read_stack()
        return stack if is_whole(stack) or time.monotonic() >= self._stack_deadline else None

    def unstuck(self) -> None:
        self._stack_deadline = None

    def read_stack(self) -> str:
        """All that it has written since it was last asked, as it also does when a signal kills it."""
        with contextlib.suppress(BlockingIOError):
            self._stack += os.read(self._stack_descriptor, _CHUNK).decode(errors="replace")
        return self._stack

    def pixels(self, offset: int, length: int) -> memoryview:
        if self._memory is None or len(self._memory) < offset + length:
            self._memory = mmap.mmap(self._pixel_descriptor, offset + length)
        return memoryview(self._memory)[offset : offset + length]

    def fork(self, kind: str, **fields: object) -> Wire:
        """Send a message that the process answers by forking. Return the wire to the copy."""
        if not self._has_forked:
            self._has_forked = True
            _adopt_orphans(self, True)
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        self._wires.add(wire := Wire(ours))
        self.wire.enclose(theirs)
        self.wire.send(kind, **fields)
        return wire

    def switch_to(self, wire: Wire, may_flush: bool) -> None:
        """The live process goes, and its copies become our children. The one at WIRE takes its place."""
        self.wire.close()
        if not may_flush:
            self._signal(signal.SIGKILL)
        self.wire, self.pid, self._status, self._stack, self._stack_deadline = wire, 0, None, "", None

    def exit_status(self) -> int | None:
        for whose in (-self._group, self.pid) if self.pid and self._status is None else (-self._group,):
            with contextlib.suppress(ChildProcessError):
                while (ended := os.waitpid(whose, os.WNOHANG))[0]:
                    self._status = os.waitstatus_to_exitcode(ended[1]) if ended[0] == self.pid else self._status
        return self._status

    def stop(self, is_parked: bool) -> None:
        self._close_wires()
        deadline = time.monotonic() + _GRACE_SECONDS * is_parked
        while self.pid and self.exit_status() is None and time.monotonic() < deadline:
            time.sleep(0.001)
        self._memory = None
        self._resources.close()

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
            _adopt_orphans(self, False)

    def _spawn(self, spec: GameSpec, seed: int, descriptors: tuple[int, ...], group: int) -> "subprocess.Popen[bytes]":
        environment = {
            **os.environ,
            "SDL_VIDEODRIVER": "dummy",
            "SDL_AUDIODRIVER": "dummy",
            "SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1",  # Its window never has the focus.
            "SDL_NO_SIGNAL_HANDLERS": "1",
            "PYGAME_HIDE_SUPPORT_PROMPT": "1",
            "PYTHONHASHSEED": str(seed),
            "PYTHONIOENCODING": "utf-8:backslashreplace",
        }
        try:
            return subprocess.Popen(
                [spec.python, "-u", _LAUNCHER, *map(str, descriptors)],
                cwd=spec.cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=descriptors,
                process_group=group,
            )
        except OSError as error:
            raise FatalError(f"cannot run {spec.python}: {reason(error)}. Choose another with --python.") from None


_with_checkpoints: weakref.WeakSet[GameProcess] = weakref.WeakSet()


def _adopt_orphans(process: GameProcess, adopts: bool) -> None:
    """Only a parent learns how a process died, and a checkpoint outlives the one that forked it."""
    if adopts:
        _with_checkpoints.add(process)
    else:
        _with_checkpoints.discard(process)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(bool(_with_checkpoints)), 0, 0, 0)


def _nameless_file() -> int:
    """Shared memory that has no name cannot be left behind."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("framescope-pixels")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())

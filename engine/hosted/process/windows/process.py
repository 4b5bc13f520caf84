"""The `GameProcess` for Windows: a job object, a socket that is handed over, and handles that the game inherits."""

import sys

assert sys.platform == "win32"

import _winapi
import contextlib
import ctypes
import msvcrt
import os
import socket
import subprocess
from collections.abc import Callable

import psutil

from ....core.errors import FatalError
from ....core.log import Channel
from ....core.spec import GameSpec
from ....probe.host.wire import Wire
from ..base import POLL_MS, SOON_MS, GameProcess
from .exit_codes import describe_exit_code
from .job import CREATE_SUSPENDED, JobObject
from .pipes import WindowsPipe

_KILL_TIMEOUT_SECONDS = 5

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateEventW.restype = ctypes.c_void_p


class WindowsProcess(GameProcess):
    """Runs the game in a job object.

    A socket cannot be inherited, but it can be shared with a process whose id is known. That need not be the child's,
    since a virtual environment's python.exe only starts the real one. So the game first writes its id to the pipe for
    stack dumps, and then reads its socket from standard input. No port is left open, and no other process can use it.
    """

    def __init__(self, spec: GameSpec, seed: int) -> None:
        super().__init__(spec, seed, WindowsPipe)

    def _start(self, spec: GameSpec, seed: int, resources: contextlib.ExitStack) -> None:
        ours, self._their_socket = _private_socket_pair()
        self.wire = Wire(ours)
        resources.callback(self.wire.close)
        # When the last handle of a socket goes with a dying process, Windows drops what that process has sent but we
        # have not read. So ours stays open until the game has exited.
        resources.enter_context(self._their_socket)
        self._has_shared_socket = False
        self._stack_wanted: int = _kernel32.CreateEventW(None, False, False, None)
        resources.callback(_winapi.CloseHandle, self._stack_wanted)
        self._interpreter: psutil.Process | None = None  # The child may only have started it.
        resources.callback(self._wait_for_interpreter)
        job = resources.enter_context(contextlib.closing(JobObject()))
        descriptors = (self._pixels.descriptor, self._stack.pipe.write_end)
        handles = [*map(msvcrt.get_osfhandle, descriptors), self._stack_wanted]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        try:
            self._child = self._spawn(
                spec,
                seed,
                handles,
                stdin=subprocess.PIPE,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
                # With a console of its own, it does not get our Ctrl+C.
                creationflags=CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
            )
        finally:
            for handle in handles:
                os.set_handle_inheritable(handle, False)
        resources.enter_context(self._child)
        resources.callback(self._child.kill)
        self.pid = self._child.pid
        try:
            job.add_and_resume(self.pid)
        except (OSError, psutil.Error) as error:
            raise FatalError(f"cannot keep hold of the process of {spec.python}: {error}") from None

    def descriptors(self) -> tuple[int, ...]:
        return () if self.wire.closed else (self.wire.connection.fileno(),)

    def poll_ms(self, is_busy: bool) -> float:
        if self._output.is_flooded:
            return SOON_MS
        if is_busy and not self.wire.closed:  # It may fill a pipe, or die.
            return min(super().poll_ms(is_busy), POLL_MS)
        return super().poll_ms(is_busy)

    def read_output(self, write: Callable[[Channel, str], None]) -> None:
        super().read_output(write)
        dumps = self._stack.read()  # Exceptions that native code handles are dumped too, and would fill the pipe.
        if not self._has_shared_socket and "\n" in dumps:
            self._share_socket(int(dumps.partition("\n")[0]))

    def exit_status(self) -> int | None:
        status = self._child.poll()
        if status is not None:
            while self.wire.receive():  # Closing may reset the connection, and so drop what is unread.
                pass
            self._their_socket.close()
        return status

    def describe_exit(self, status: int) -> tuple[str, str]:
        return describe_exit_code(status, self._stack.read())

    def poll_stack(self) -> str | None:
        return super().poll_stack() if self._has_shared_socket else ""

    def stop(self, is_parked: bool) -> None:
        super().stop(is_parked and self._has_shared_socket)

    def _request_stack(self) -> None:
        _kernel32.SetEvent(ctypes.c_void_p(self._stack_wanted))

    def _wait_for_interpreter(self) -> None:
        """Closing a job only begins to end its processes, and the next one may need their ports and files at once."""
        if self._interpreter is not None:
            with contextlib.suppress(psutil.Error):
                self._interpreter.wait(_KILL_TIMEOUT_SECONDS)

    def _share_socket(self, pid: int) -> None:
        self._has_shared_socket = True
        self._stack.clear()
        self.pid = pid
        with contextlib.suppress(psutil.Error):
            self._interpreter = psutil.Process(pid)
        assert self._child.stdin is not None
        with contextlib.suppress(OSError), self._child.stdin as stdin:  # If it has died, `exit_status` tells.
            stdin.write(self._their_socket.share(pid))


def _private_socket_pair() -> tuple[socket.socket, socket.socket]:
    """Return two connected sockets, of which the first does not block."""
    ours, theirs = socket.socketpair()
    # Python listens on a loopback port for an instant. Before 3.11.10 and 3.12.5 it accepts whoever comes first.
    if ours.getpeername() != theirs.getsockname():
        ours.close()
        theirs.close()
        raise FatalError("another program connected to the port that was meant for the game; try again")
    for end in (ours, theirs):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    ours.setblocking(False)
    return ours, theirs

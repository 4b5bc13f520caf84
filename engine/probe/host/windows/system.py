"""The `System` for Windows, where the process inherits handles and is then handed its socket."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import faulthandler
import msvcrt
import os
import socket
from collections.abc import Callable

from ...protocol import ProtocolError, ToEngine, ToGame, Wake
from ...sandbox.sandbox import Sandbox
from ..pixels import PixelWriter
from ..toolkit import Toolkit
from ..wire import Wire

_INFINITE = 0xFFFFFFFF
_IN_WAIT_THREAD = 0x4
_BAD_ADDRESS = 1


class WindowsSystem:
    """Talks over a loopback socket, and dumps its stack when the engine sets an event."""

    def __init__(self, pixel_handle: int, stack_handle: int, stack_wanted_handle: int) -> None:
        for handle in (pixel_handle, stack_handle, stack_wanted_handle):
            os.set_handle_inheritable(handle, False)
        stack_descriptor = msvcrt.open_osfhandle(stack_handle, os.O_WRONLY | os.O_NOINHERIT)
        self.wire: Wire[ToEngine, ToGame] = Wire(_receive_socket(stack_descriptor))
        self.pixels = PixelWriter(msvcrt.open_osfhandle(pixel_handle, os.O_RDWR | os.O_NOINHERIT))
        faulthandler.enable(stack_descriptor)
        _dump_stack_at(stack_wanted_handle)

    def spin_for_message(self, seconds: float) -> None:
        pass

    def new_checkpointer(self, sandbox: Sandbox) -> _NoForks:
        return _NoForks()

    def on_game_fork(self, callback: Callable[[], None]) -> None:
        pass


class _NoForks:
    def take(self, toolkit: Toolkit) -> Wake | str:
        raise ProtocolError("a fork was asked for on Windows")


def _receive_socket(to_engine: int) -> socket.socket:
    """Tell the engine this process's id, and return the socket that it then shares through standard input."""
    os.write(to_engine, b"%d\n" % os.getpid())
    shared = sys.stdin.buffer.read()
    if not shared:  # The engine has gone.
        os._exit(0)
    connection = socket.fromshare(shared)
    connection.set_inheritable(False)
    connection.setblocking(True)
    return connection


def _dump_stack_at(event: int) -> None:
    """Have the stacks dumped whenever EVENT is set, even while C code holds the GIL.

    Windows has no `faulthandler.register`. But `faulthandler` dumps every thread at an access violation, even one that
    is then handled, and `IsBadCodePtr` causes and handles one. A thread of the system's calls it, and needs no GIL.
    """
    if ctypes.sizeof(ctypes.c_void_p) < 8:  # In 32-bit code, a callback must take exactly the arguments that it gets.
        return
    kernel32 = ctypes.WinDLL("kernel32")
    kernel32.RegisterWaitForSingleObject(
        ctypes.byref(ctypes.c_void_p()),
        ctypes.c_void_p(event),
        kernel32.IsBadCodePtr,
        ctypes.c_void_p(_BAD_ADDRESS),
        ctypes.c_ulong(_INFINITE),
        _IN_WAIT_THREAD,
    )

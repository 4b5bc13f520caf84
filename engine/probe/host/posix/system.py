"""The `System` for Linux and macOS, where the process inherits its channels as descriptors."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import signal
import socket
from collections.abc import Callable
from select import select  # Some Pythons for macOS have no `poll`.
from time import perf_counter

from ...protocol import ToEngine, ToGame
from ...sandbox.sandbox import Sandbox
from .fork_checkpoint import ForkCheckpointer
from .pixels import ForkPixelWriter
from .wire import PosixWire


class PosixSystem:
    """Talks over a Unix socket, dumps its stack on a signal, and takes checkpoints by forking."""

    def __init__(self, socket_descriptor: int, pixel_descriptor: int, stack_descriptor: int) -> None:
        for descriptor in (socket_descriptor, pixel_descriptor, stack_descriptor):
            os.set_inheritable(descriptor, False)
        # Both write the stack from C, so they work in a process that is dying, or stuck outside Python.
        faulthandler.enable(stack_descriptor)
        faulthandler.register(signal.SIGURG, stack_descriptor)
        self.wire: PosixWire[ToEngine, ToGame] = PosixWire(socket.socket(fileno=socket_descriptor))
        self.pixels = ForkPixelWriter(pixel_descriptor)
        self._checkpointer: ForkCheckpointer | None = None

    def spin_for_message(self, seconds: float) -> None:
        deadline = perf_counter() + seconds
        with contextlib.suppress(ValueError):  # The socket's number is too high for `select`.
            while not select((self.wire.connection,), (), (), 0)[0] and perf_counter() < deadline:
                os.sched_yield()  # If there is only one core, the engine needs it.

    def new_checkpointer(self, sandbox: Sandbox) -> ForkCheckpointer:
        self._checkpointer = ForkCheckpointer(self.wire, sandbox, self.pixels)
        return self._checkpointer

    def on_game_fork(self, callback: Callable[[], None]) -> None:
        def in_child() -> None:
            if self._checkpointer is None or not self._checkpointer.forks.is_forking:
                callback()
                faulthandler.disable()

        os.register_at_fork(after_in_child=in_child)

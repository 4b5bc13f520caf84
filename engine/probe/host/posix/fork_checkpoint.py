"""What a hosted game does when it is asked for a checkpoint, and what the copy does until it is woken."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from typing import Any

from ...sandbox.sandbox import Sandbox
from ..pixels import PixelWriter
from ..wire import Message, Wire
from .fork_safety import Forks, Unsafe


class CheckpointProcess:
    def __init__(self, wire: Wire, sandbox: Sandbox, pixels: PixelWriter) -> None:
        self.forks = Forks(sandbox)
        self._wire = wire
        self._context = sandbox.context
        self._pixels = pixels

    def leave_checkpoint(self, hooks: Any) -> Message | None:
        """Fork. The copy waits here, on a socket of its own. When it is woken, it leaves another in its place.

        Return the message that woke it, or None in the process that runs on.
        """
        try:
            survey = self.forks.survey()
        except Unsafe as why:
            os.close(self._wire.descriptors.popleft())
            self._wire.send("forked", why_not=str(why))
            return None
        write_picture, sparing = hooks.keep_picture()
        with self._context.unwatched(), sparing as fill_in_screen:
            is_copy = self._fork(fill_in_screen, hooks.take_locks)
        del sparing, fill_in_screen  # They hold the screen locked.
        if not is_copy:
            return None
        while is_copy:
            self._wire.send("dormant", pid=os.getpid())
            while not self._wire.inbox:
                if not self._wire.receive():
                    os._exit(0)  # With no flush: what its files have buffered is the live process's to write.
            waking = self._wire.inbox.popleft()
            with self._context.unwatched():
                is_copy = self._fork(int, hooks.take_locks)
        self.forks.rewind(survey, waking["stretches"])
        self._pixels.start_from(waking["shown"])
        write_picture()
        self._wire.send("woke", pid=os.getpid(), picture=self._pixels.publish())
        return waking

    def _fork(self, in_copy: Callable[[], object], take_locks: Callable[[], None]) -> bool:
        """The copy takes the socket that came with the last message."""
        descriptor = self._wire.descriptors.popleft()
        os.set_inheritable(descriptor, False)
        try:
            is_copy, why_not = self.forks.fork(in_copy, take_locks), ""
        except Unsafe as why:
            is_copy, why_not = False, str(why)
        if is_copy:
            connection = socket.socket(fileno=descriptor)
            connection.setblocking(True)
            self._wire.move_to(connection)
        else:
            os.close(descriptor)
            self._wire.send_plain({"kind": "forked", "why_not": why_not})
        return is_copy

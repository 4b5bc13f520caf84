"""Takes a checkpoint by forking, and keeps the copy waiting until the engine wakes it."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from typing import NamedTuple

from ...protocol import ProtocolError, ToEngine, ToGame, Wake
from ...sandbox.sandbox import Sandbox
from ..toolkit import Toolkit
from .fork_safety import Forks, Unsafe
from .pixels import ForkPixelWriter
from .wire import PosixWire


class _Forked(NamedTuple):
    """How an attempt to fork has ended, in one of the processes that return from it."""

    is_copy: bool
    why_not: str  # Empty if there is a copy.


class ForkCheckpointer:
    """Forks the game's process. Each copy waits on a socket that came with the request for it."""

    def __init__(self, wire: PosixWire[ToEngine, ToGame], sandbox: Sandbox, pixels: ForkPixelWriter) -> None:
        self.forks = Forks(sandbox)
        self._wire = wire
        self._context = sandbox.context
        self._pixels = pixels

    def take(self, toolkit: Toolkit) -> Wake | str:
        """Fork. Return the message that wakes the copy in that copy, and here "" or why there is no copy."""
        try:
            if why := toolkit.why_fork_is_unsafe():
                raise Unsafe(why)
            survey = self.forks.survey()
        except Unsafe as unsafe:
            os.close(self._wire.descriptors.popleft())
            return str(unsafe)
        size = self._pixels.size
        forked, saved_picture = self._fork_with_picture(toolkit)
        if not forked.is_copy:
            return forked.why_not
        while forked.is_copy:  # A checkpoint that is woken leaves another copy in its place.
            wake = self._wait_for_wake()
            with self._context.unwatched():
                forked = self._fork(toolkit)
        self.forks.rewind(survey, wake["reply_files"])
        self._pixels.start_from(wake["shown"])
        picture = toolkit.screen_buffer() if saved_picture is None else saved_picture
        if size is not None and picture is not None:
            self._pixels.write(picture, *size)
        published = self._pixels.publish()
        self._wire.send({"kind": "woke", "pid": os.getpid(), "why_no_fork": forked.why_not, "picture": published})
        return wake

    def _fork_with_picture(self, toolkit: Toolkit) -> tuple[_Forked, bytes | None]:
        """Fork. Also return the published picture, unless the screen still holds it."""
        screen = toolkit.screen_buffer()
        with self._context.unwatched():
            if screen is not None and self._pixels.is_published(screen):  # This is the usual case.
                with screen, self._pixels.excluded_from_fork(screen) as refill:
                    return self._fork(toolkit, refill), None
            picture = self._pixels.newest()
            return self._fork(toolkit), picture

    def _wait_for_wake(self) -> Wake:
        self._wire.send({"kind": "checkpoint_ready", "pid": os.getpid()})
        while not self._wire.inbox:
            if not self._wire.receive():
                os._exit(0)  # Without flushing: what the game's files have buffered is for the live process to write.
        message = self._wire.inbox.popleft()
        if message["kind"] != "wake":
            raise ProtocolError(f"a checkpoint got `{message['kind']}` before it was woken")
        return message

    def _fork(self, toolkit: Toolkit, in_copy: Callable[[], None] = lambda: None) -> _Forked:
        """Fork. The copy takes the socket that came with the last message."""
        descriptor = self._wire.descriptors.popleft()
        os.set_inheritable(descriptor, False)
        why_not = ""
        try:
            is_copy = self.forks.fork(in_copy, toolkit.after_fork)
        except Unsafe as unsafe:
            is_copy = False
            why_not = str(unsafe)
        if is_copy:
            connection = socket.socket(fileno=descriptor)
            connection.setblocking(True)
            self._wire.move_to(connection)
        else:
            os.close(descriptor)
        return _Forked(is_copy, why_not)

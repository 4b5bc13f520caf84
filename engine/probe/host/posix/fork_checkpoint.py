"""Takes a checkpoint by forking, and keeps the copy waiting until the engine wakes it."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable

from ...protocol import ProtocolError, ToEngine, ToGame, Wake
from ...sandbox.sandbox import Sandbox
from ..toolkit import Toolkit
from .fork_safety import Forks, Unsafe
from .pixels import ForkPixelWriter
from .wire import PosixWire


class ForkCheckpointer:
    """Forks the game's process. Each copy waits on a socket that came with the request for it."""

    def __init__(self, wire: PosixWire[ToEngine, ToGame], sandbox: Sandbox, pixels: ForkPixelWriter) -> None:
        self.forks = Forks(sandbox)
        self._wire = wire
        self._context = sandbox.context
        self._pixels = pixels

    def take(self, toolkit: Toolkit) -> Wake | None:
        """Fork. Return None in the process that runs on, and in the copy the message that wakes it."""
        try:
            if why := toolkit.why_fork_is_unsafe():
                raise Unsafe(why)
            survey = self.forks.survey()
        except Unsafe as unsafe:
            os.close(self._wire.descriptors.popleft())
            self._wire.send({"kind": "checkpoint_result", "why_not": str(unsafe)})
            return None
        size = self._pixels.size
        is_copy, saved_picture = self._fork_with_picture(toolkit)
        if not is_copy:
            return None
        while is_copy:  # A checkpoint that is woken leaves another copy in its place.
            wake = self._wait_for_wake()
            with self._context.unwatched():
                is_copy = self._fork(toolkit)
        self.forks.rewind(survey, wake["reply_files"])
        self._pixels.start_from(wake["shown"])
        picture = toolkit.screen_buffer() if saved_picture is None else saved_picture
        if size is not None and picture is not None:
            self._pixels.write(picture, *size)
        self._wire.send({"kind": "woke", "pid": os.getpid(), "picture": self._pixels.publish()})
        return wake

    def _fork_with_picture(self, toolkit: Toolkit) -> tuple[bool, bytes | None]:
        """Fork. Return whether this is the copy, and the published picture unless the screen still holds it."""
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

    def _fork(self, toolkit: Toolkit, in_copy: Callable[[], None] = lambda: None) -> bool:
        """Fork, and return whether this is the copy. The copy takes the socket that came with the last message."""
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
            self._wire.send_plain({"kind": "checkpoint_result", "why_not": why_not})
        return is_copy

"""Makes a replayed socket or pipe readable just when a recorded reply is due, so that `select` and event loops work."""

from __future__ import annotations

import _socket
import contextlib
import functools
import os
import select
import selectors
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from .patches import Patches
from .replies import Conversation, Replies

_TIMEOUT_SECONDS = 1.0


class Bell:
    """A local pair of sockets. The game's descriptor is made a copy of one end, and a byte is sent from the other."""

    def __init__(self, conversation: Conversation, operation: str) -> None:
        self.conversation = conversation
        self.operation = operation
        self.heard, self._rung = _socket.socketpair()
        self._is_ringing = False
        self._lock = threading.RLock()

    def update(self) -> None:
        self._set(self.conversation.is_readable(self.operation))

    def ring_early(self) -> bool:
        """Ring for the next reply, though it is not due yet. Say whether there is one."""
        has_reply = self.conversation.hurry(self.operation)
        self.update()
        return has_reply

    def close(self) -> None:
        """What is left of the game's descriptor reads as ended."""
        with self._lock:
            self._set(False)
            self.heard.close()
            self._rung.close()

    def _set(self, should_ring: bool) -> None:
        with self._lock, contextlib.suppress(OSError):
            if should_ring and not self._is_ringing:
                self._rung.send(b"\0")
            elif self._is_ringing and not should_ring:
                self.heard.recv(1, _socket.MSG_DONTWAIT)
            self._is_ringing = should_ring


class Bells:
    def __init__(self, replies: Replies) -> None:
        self._context = replies.context
        self._bells: weakref.WeakSet[Bell] = weakref.WeakSet()
        replies.on_progress.append(self._update)

    def add(self, conversation: Conversation, operation: str) -> Bell:
        self._bells.add(bell := Bell(conversation, operation))
        bell.update()
        return bell

    def watch(self, patches: Patches) -> None:
        """After an edit to the past, the game may wait without a timeout for what came later, or never."""
        real_select: Callable[..., Any] = select.select

        def select_(*arguments: Any) -> Any:
            is_endless = len(arguments) == 3 or (len(arguments) == 4 and arguments[3] is None)
            if not (is_endless and self._may_be_stuck()):
                return real_select(*arguments)
            lists = [list(each) for each in arguments[:3]]
            while not any(ready := real_select(*lists, _TIMEOUT_SECONDS)):
                self._unstick(each if isinstance(each, int) else each.fileno() for each in lists[0])
            return ready

        patches.function(select, "select", select_)
        for name in ("SelectSelector", "PollSelector", "EpollSelector", "KqueueSelector"):
            if (kind := getattr(selectors, name, None)) is not None:
                patches.attribute(kind, "select", self._selecting(kind.select))

    def _selecting(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def select_(selector: Any, timeout: float | None = None) -> Any:
            if timeout is not None or not self._may_be_stuck():
                return real(selector, timeout)
            while not (ready := real(selector, _TIMEOUT_SECONDS)):
                self._unstick(key.fd for key in selector.get_map().values())
            return ready

        return functools.wraps(real)(select_)

    def _may_be_stuck(self) -> bool:
        context = self._context
        return bool(self._bells) and not context.is_live and context.is_loop_thread() and context.is_watching

    def _unstick(self, descriptors: Iterable[int]) -> None:
        """The game's loop has long been waiting to read DESCRIPTORS. Give it a reply, or else stop the replay."""
        bells = {os.fstat(bell.heard.fileno()).st_ino: bell for bell in self._open()}
        awaited = [bells.get(os.fstat(each).st_ino) for each in descriptors]
        ours = [bell for bell in awaited if bell is not None]
        if not ours or (len(ours) < len(awaited) and threading.active_count() > 1):
            return  # Something else may yet end the wait.
        if not any(bell.ring_early() for bell in ours):
            ours[0].conversation.stop()

    def _update(self) -> None:
        for bell in self._open() if self._bells else ():
            bell.update()

    def _open(self) -> list[Bell]:
        return [bell for bell in list(self._bells) if bell.heard.fileno() >= 0]

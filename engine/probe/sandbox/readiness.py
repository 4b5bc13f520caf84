"""Makes a replayed socket or pipe readable just when a recorded reply is due, so that `select` and event loops work."""

from __future__ import annotations

import contextlib
import functools
import select
import selectors
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from ..patching.patches import Patches
from .channel import Channel
from .replies import Replies
from .system import sockets

_TIMEOUT_SECONDS = 1.0


class ReadySignal:
    """A local socket pair that is readable exactly while a channel has a reply due.

    In a replay, the game's descriptor is made a duplicate of `reader`, or else `select` waits on that in its place.
    """

    def __init__(self, channel: Channel, operation: str) -> None:
        self.channel = channel
        self.operation = operation
        self.reader, self._writer = sockets.pair()
        self._is_set = False
        self._lock = threading.RLock()

    def update(self) -> None:
        """Set or clear the signal, according to whether a reply is due."""
        self._set(self.channel.is_readable(self.operation))

    def set_early(self) -> bool:
        """Make the next reply due now, and set the signal. Return whether there is a next reply."""
        has_reply = self.channel.make_due(self.operation)
        self.update()
        return has_reply

    def close(self) -> None:
        """Close the pair. The game's descriptor then reads end-of-file."""
        with self._lock:
            self._set(False)
            self._writer.close()
            self.reader.close()

    def _set(self, should_be_set: bool) -> None:
        with self._lock, contextlib.suppress(OSError):
            if should_be_set and not self._is_set:
                self._writer.send(b"\0")
                sockets.wait_to_read([self.reader], _TIMEOUT_SECONDS)  # On Windows it travels by TCP.
            elif self._is_set and not should_be_set and sockets.wait_to_read([self.reader], 0):
                self.reader.recv(1)
            self._is_set = should_be_set


class ReadySignals:
    """Keeps all the signals up to date, and ends the waits that no reply would ever end."""

    def __init__(self, replies: Replies) -> None:
        # It gives the descriptor to wait on in the place of one of the game's, where that is not diverted itself.
        self.stand_in: Callable[[int], int] = lambda descriptor: descriptor
        self._context = replies.context
        self._ready_signals: weakref.WeakSet[ReadySignal] = weakref.WeakSet()
        replies.waiters.on_progress.append(self._update)

    def add(self, channel: Channel, operation: str) -> ReadySignal:
        """Create the signal for OPERATION on CHANNEL."""
        with self._context.unwatched():
            ready_signal = ReadySignal(channel, operation)
        self._ready_signals.add(ready_signal)
        ready_signal.update()
        return ready_signal

    def watch(self, patches: Patches) -> None:
        """Hook `select` and the selectors, so that a wait with no timeout cannot hang a replay.

        After an edit to the past, the game may wait for a reply that arrived in a later frame, or never.
        """
        real_select: Callable[..., Any] = select.select
        if not sockets.DIVERTS_DESCRIPTORS:
            real_select = functools.partial(self._select_stand_ins, real_select)

        def select_(*arguments: Any) -> Any:
            has_no_timeout = len(arguments) == 3 or (len(arguments) == 4 and arguments[3] is None)
            if not (has_no_timeout and self._may_be_stuck()):
                return real_select(*arguments)
            lists = [list(group) for group in arguments[:3]]
            while not any(ready := real_select(*lists, _TIMEOUT_SECONDS)):
                self._end_wait(map(_descriptor_of, lists[0]))
            return ready

        patches.function(select, "select", select_)
        for name in ("SelectSelector", "PollSelector", "EpollSelector", "KqueueSelector"):
            if (kind := getattr(selectors, name, None)) is not None:
                patches.attribute(kind, "select", self._selector_hook(kind.select))

    def _select_stand_ins(self, real: Callable[..., Any], *arguments: Any) -> Any:
        """Call the REAL `select` with the signal of each replayed socket in that socket's place."""
        if not self._ready_signals or len(arguments) < 3:
            return real(*arguments)
        groups = [list(group) for group in arguments[:3]]

        def stand_ins() -> list[list[int]]:
            return [[self.stand_in(_descriptor_of(file)) for file in group] for group in groups]

        while True:
            awaited = stand_ins()
            try:
                ready = real(*awaited, *arguments[3:])
            except OSError:
                if stand_ins() == awaited:
                    raise
            else:
                if stand_ins() == awaited:  # Otherwise the game went live while this thread waited.
                    return tuple(
                        [file for file, number in zip(files, numbers, strict=True) if number in found]
                        for files, numbers, found in zip(groups, awaited, ready, strict=True)
                    )

    def _selector_hook(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def select_(selector: Any, timeout: float | None = None) -> Any:
            if timeout is not None or not self._may_be_stuck():
                return real(selector, timeout)
            while not (ready := real(selector, _TIMEOUT_SECONDS)):
                self._end_wait(key.fd for key in selector.get_map().values())
            return ready

        return functools.wraps(real)(select_)

    def _may_be_stuck(self) -> bool:
        context = self._context
        return bool(self._ready_signals) and not context.is_live and context.is_loop_thread() and context.is_watching

    def _end_wait(self, descriptors: Iterable[int]) -> None:
        """End the game loop's long wait to read DESCRIPTORS: give it a reply early, or stop the replay."""
        ready_signals = {sockets.identity(each.reader.fileno()): each for each in self._open_signals()}
        awaited = [ready_signals.get(sockets.identity(self.stand_in(descriptor))) for descriptor in descriptors]
        replayed = [ready_signal for ready_signal in awaited if ready_signal is not None]
        if not replayed or (len(replayed) < len(awaited) and threading.active_count() > 1):
            return  # Something else may yet end the wait.
        if not any(ready_signal.set_early() for ready_signal in replayed):
            replayed[0].channel.stop()

    def _update(self) -> None:
        if not self._ready_signals:
            return
        for ready_signal in self._open_signals():
            ready_signal.update()

    def _open_signals(self) -> list[ReadySignal]:
        return [ready_signal for ready_signal in list(self._ready_signals) if ready_signal.reader.fileno() >= 0]


def _descriptor_of(file: Any) -> Any:
    return file.fileno() if hasattr(file, "fileno") else file

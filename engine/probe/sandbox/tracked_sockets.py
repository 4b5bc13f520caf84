"""Tracks the game's sockets that lead outside it. Each is cut off during a replay, and reconnected afterwards."""

from __future__ import annotations

import _socket
import contextlib
import socket
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from .channel import Channel
from .readiness import ReadySignal, ReadySignals
from .replies import Replies
from .reply_log import READ, Reply
from .system import sockets

_THREAD_EXIT_TIMEOUT_SECONDS = 1.0


class TrackedSocket:
    """The sandbox's state for one connected or bound socket, which several socket objects may share."""

    def __init__(self, owner: socket.socket, channel: Channel) -> None:
        self.channel = channel
        self.is_replayed = False
        self.is_abandoned = False  # by a native game's rewind, which leaves its old threads running
        self.is_stream = False  # whether it has connected to a peer, in a replay
        self.owners = weakref.WeakSet([owner])
        self._may_have_backlog = False
        self._ready_signal: ReadySignal | None = None  # in a replay
        self._real: _socket.socket | None = None  # the game's real socket, set aside during a replay
        self._deferred: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._waiting_threads: dict[_socket.socket, threading.Event] = {}  # by the socket that interrupts each

    @property
    def socket(self) -> socket.socket | None:
        """An open socket object for it, or None once the game has closed them all."""
        return next((owner for owner in list(self.owners) if owner.fileno() >= 0), None)

    def exchange(self, operation: str, call: Callable[[], Any]) -> Any:
        """Make and record a blocking CALL. In a replay, return its recorded result."""
        reply = self.channel.take(operation) if self.is_replayed else None
        return self.channel.record(operation, call) if reply is None else reply.result()

    def defer(self, method: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        """In a replay, save a call that sets the socket up, so that it can be made if the game goes live."""
        if self.is_replayed:
            self._deferred.append((method, arguments))

    def send(self, buffers: Sequence[Any], call: Callable[[], Any]) -> Any:
        """Make the CALL that sends BUFFERS. In a replay, only return what it returned live."""
        return self.channel.send(buffers, None if self.is_replayed else call)

    def receive(self, may_wait: bool = True, would_block: Callable[[], Exception] | None = None) -> Reply | None:
        """Return the next recorded reply to a read, or None if the real call is to be made.

        If the call must not wait and no reply is due, raise what WOULD_BLOCK returns, or else `BlockingIOError`.
        """
        if not self.is_replayed or (sock := self.socket) is None:
            return None
        channel = self.channel
        if (not may_wait or sock.gettimeout() == 0) and not channel.is_readable(READ):
            channel.count_poll()
            if not (channel.is_spinning and channel.make_due(READ)):
                raise (would_block or sockets.would_block_error)()
        reply = channel.take(READ)
        self._end_if_abandoned()
        self._update_ready_signal()
        return reply

    def take_backlog(self) -> Reply | None:
        """Return the next reply that the live game received after its last frame, and that no replay has delivered."""
        if not self._may_have_backlog:
            return None
        if (reply := self.channel.peek(READ)) is None:
            self._may_have_backlog = False
        else:
            self.channel.skip(READ)
        return reply

    def record(self, call: Callable[[], Any], serialize: Callable[[Any], Any] = lambda value: value) -> Any:
        """Make the real CALL that receives something, and record its outcome."""
        return self.channel.record(READ, call, serialize, is_polled=True)

    def receive_on_thread(self, sock: _socket.socket, receive: Callable[[_socket.socket], Any]) -> Any:
        """Wait until SOCK is readable, then call RECEIVE. If the game is rewound first, end this thread instead.

        A thread that waited inside the real call would take data that belongs to the game's next load, and would keep
        the port in use. RECEIVE gets a duplicate of SOCK, which stays open if another thread closes SOCK.
        """
        timeout = sock.gettimeout()
        interrupt_reader, interrupt_writer = sockets.pair()
        has_finished = self._waiting_threads[interrupt_writer] = threading.Event()
        try:
            with contextlib.closing(_duplicate(sock)) as duplicate:
                duplicate.settimeout(timeout)
                self._end_if_abandoned()
                is_ready = sockets.wait_to_read([duplicate, interrupt_reader], timeout)
                self._end_if_abandoned()
                if not is_ready:
                    raise TimeoutError("timed out")
                return receive(duplicate)
        finally:
            del self._waiting_threads[interrupt_writer]
            interrupt_reader.close()
            interrupt_writer.close()
            has_finished.set()

    def abandon(self) -> None:
        """Give the socket up at a native game's rewind, and end the threads that are waiting to receive from it."""
        self.is_abandoned = True
        self.release()
        for interrupt_writer, has_finished in list(self._waiting_threads.items()):
            with contextlib.suppress(OSError):  # The thread has just finished by itself.
                interrupt_writer.send(b"\0")
            has_finished.wait(_THREAD_EXIT_TIMEOUT_SECONDS)
        self._for_each_owner(sockets.cut_off)

    def _end_if_abandoned(self) -> None:
        if self.is_abandoned:
            raise SystemExit  # That ends a thread quietly.

    def limit_read(self, data: bytes, size: int) -> bytes:
        """Return at most SIZE bytes of DATA. A stream queues the rest, and a datagram socket drops it."""
        if not self.is_stream:
            return data[:size]
        data = self.channel.limit_read(READ, data, size)
        self._update_ready_signal()
        return data

    def isolate(self, ready_signals: ReadySignals) -> _socket.socket | None:
        """Point the game's descriptor at a `ReadySignal`, so that nothing can be sent. Return the real socket."""
        self.is_replayed = True
        if (sock := self.socket) is None:
            return None
        self._real = _duplicate(sock)
        self._ready_signal = ready_signals.add(self.channel, READ)
        self._for_each_owner(sockets.divert, self._ready_signal.reader)
        return self._real

    def stand_in(self, descriptor: int) -> int:
        """Return the descriptor of its `ReadySignal`, if it has one and DESCRIPTOR is still its own."""
        ready_signal = self._ready_signal
        if ready_signal is None or not any(owner.fileno() == descriptor for owner in list(self.owners)):
            return descriptor
        return ready_signal.reader.fileno()

    def _update_ready_signal(self) -> None:
        if (ready_signal := self._ready_signal) is not None:
            ready_signal.update()

    def reconnect(self, still_open: _socket.socket | None) -> bool:
        """Point the game's descriptor at a real socket again, and return whether that was possible.

        STILL_OPEN is the live run's socket, if it was preserved. Otherwise the deferred calls set up a fresh one.
        """
        sock = self.socket
        is_reconnected = True
        if still_open is not None:
            self._for_each_owner(sockets.take_over, still_open)
            self._may_have_backlog = True
        elif sock is not None and self.is_stream:
            is_reconnected = False  # The peer had a different past, so the game must see it hang up.
            self._for_each_owner(sockets.hang_up)
        elif sock is not None and self._real is not None:
            self._for_each_owner(sockets.divert, self._real)
            try:
                for method, arguments in self._deferred:
                    method(sock, *arguments)
            except OSError:
                is_reconnected = False
        self.release()
        self.is_replayed = False
        return is_reconnected

    def release(self) -> None:
        """Close the descriptors that were opened for the replay."""
        opened = self._ready_signal, self._real
        self._ready_signal = self._real = None  # First, since a thread that waits on the signal is about to wake.
        for each in opened:
            if each is not None:
                each.close()

    def _for_each_owner(self, change: Callable[..., None], *arguments: Any) -> None:
        for sock in list(self.owners):
            if sock.fileno() >= 0:
                change(sock, *arguments)


class SocketTable:
    """All the tracked sockets, by descriptor."""

    def __init__(self, replies: Replies, ready_signals: ReadySignals) -> None:
        self.are_rewound_in_place = False  # as a native game's are
        self._replies = replies
        self._ready_signals = ready_signals
        self._by_descriptor: dict[int, TrackedSocket] = {}
        self._expected: dict[int, Channel] = {}  # accepted connections that have no socket object yet
        self._live_sockets: dict[str, _socket.socket] = {}  # what a native game's live run had open, by channel
        replies.waiters.on_progress.append(self._release_closed)
        if not sockets.DIVERTS_DESCRIPTORS:
            ready_signals.stand_in = self._stand_in

    @property
    def are_open(self) -> bool:
        return any(tracked.socket is not None for tracked in list(self._by_descriptor.values()))

    def find(self, sock: socket.socket) -> TrackedSocket | None:
        """Return the state of SOCK, or None if it is not tracked."""
        return self._by_descriptor.get(sock.fileno())

    def add(self, sock: socket.socket, channel: Channel) -> TrackedSocket:
        """Start to track SOCK. In a replay, cut it off at once."""
        tracked = self._by_descriptor[sock.fileno()] = TrackedSocket(sock, channel)
        if not self._replies.context.is_live:
            tracked.isolate(self._ready_signals)
        return tracked

    def share(self, tracked: TrackedSocket, sock: socket.socket) -> None:
        """Add SOCK as another socket object for TRACKED."""
        tracked.owners.add(sock)
        self._by_descriptor[sock.fileno()] = tracked

    def expect(self, descriptor: int, channel: Channel) -> None:
        """Remember the CHANNEL of an accepted DESCRIPTOR, until a socket object is created for it."""
        self._expected[descriptor] = channel

    def socket_created(self, sock: socket.socket) -> None:
        """Update the table for a new socket object, which may wrap or reuse a known descriptor."""
        descriptor = sock.fileno()
        tracked = self._by_descriptor.pop(descriptor, None)
        if (channel := self._expected.pop(descriptor, None)) is not None:
            self.add(sock, channel).is_stream = True
        elif tracked is not None and any(owner.fileno() == descriptor for owner in list(tracked.owners)):
            self.share(tracked, sock)  # As `ssl` does, when it wraps a socket.
        elif tracked is not None and tracked.socket is None:
            tracked.release()

    def rewind(self) -> None:
        """Abandon a native game's sockets as it is rewound in place. The live ones stay open for its return."""
        for tracked in self._open_sockets():
            if not tracked.is_replayed and (real := tracked.isolate(self._ready_signals)) is not None:
                self._live_sockets[tracked.channel.key] = _duplicate(real)
            tracked.abandon()
        self._by_descriptor = {}

    def go_live(self, is_same_future: bool) -> list[str]:
        """Reconnect the replayed sockets, and return the action of each one that could not be."""
        live = self._live_sockets
        self._live_sockets = {}
        if not is_same_future:
            _close_all(live)  # Their ports are needed.
        replayed = [tracked for tracked in self._open_sockets() if tracked.is_replayed]
        lost = []
        for tracked in replayed:
            if not tracked.reconnect(live.get(tracked.channel.key)):
                lost.append(tracked.channel.action)
            self._by_descriptor |= {sock.fileno(): tracked for sock in list(tracked.owners) if sock.fileno() >= 0}
        _close_all(live)
        return lost

    def close(self) -> None:
        """Close every descriptor that the sandbox opened for the sockets."""
        _close_all(self._live_sockets)
        for tracked in self._by_descriptor.values():
            tracked.release()

    def _stand_in(self, descriptor: int) -> int:
        tracked = self._by_descriptor.get(descriptor)
        return descriptor if tracked is None else tracked.stand_in(descriptor)

    def _release_closed(self) -> None:
        for descriptor, tracked in list(self._by_descriptor.items()):
            if tracked.socket is None:
                tracked.release()
                self._by_descriptor.pop(descriptor, None)

    def _open_sockets(self) -> list[TrackedSocket]:
        self._release_closed()
        return list(dict.fromkeys(self._by_descriptor.values()))


def _duplicate(real: _socket.socket) -> _socket.socket:
    return _socket.socket(real.family, real.type, real.proto, _socket.dup(real.fileno()))


def _close_all(by_channel: dict[str, _socket.socket]) -> None:
    while by_channel:
        by_channel.popitem()[1].close()

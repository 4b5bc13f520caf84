"""The game's sockets that lead outside it, and how each stands in for itself during a replay."""

from __future__ import annotations

import _socket
import contextlib
import errno
import os
import select
import socket
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from .bells import Bell, Bells
from .replies import READ, Conversation, Replies, Reply

_THREAD_EXIT_TIMEOUT_SECONDS = 1.0
_MAX_POLL_MILLISECONDS = 2**31 - 1


class Link:
    def __init__(self, owner: socket.socket, conversation: Conversation) -> None:
        self.conversation = conversation
        self.is_replayed = False
        self.is_abandoned = False  # by a native game's rewind, which leaves its old threads running
        self.is_stream = False  # whether it has connected to a peer, in a replay
        self.owners = weakref.WeakSet([owner])
        self._may_have_backlog = False
        self._bell: Bell | None = None  # in a replay
        self._unused: _socket.socket | None = None  # the real socket, which has not been bound or connected
        self._deferred: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._waiting_threads: dict[_socket.socket, threading.Event] = {}  # by the socket that interrupts each

    @property
    def socket(self) -> socket.socket | None:
        """None once the game has closed it."""
        return next((each for each in list(self.owners) if each.fileno() >= 0), None)

    def exchange(self, operation: str, call: Callable[[], Any]) -> Any:
        reply = self.conversation.take(operation) if self.is_replayed else None
        return self.conversation.record(operation, call) if reply is None else reply.give()

    def defer(self, method: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        """Keep a call that sets the socket up, to be made for real if the game goes live."""
        if self.is_replayed:
            self._deferred.append((method, arguments))

    def send(self, buffers: Sequence[Any], call: Callable[[], Any]) -> Any:
        return self.conversation.send(buffers, None if self.is_replayed else call)

    def receive(self, may_wait: bool = True, would_block: Callable[[], Exception] | None = None) -> Reply | None:
        """The next thing that came in. None if the real call is to be made."""
        if not self.is_replayed or (sock := self.socket) is None:
            return None
        conversation = self.conversation
        if (not may_wait or sock.gettimeout() == 0) and not conversation.is_readable(READ):
            conversation.count_poll()
            if not (conversation.is_spinning and conversation.hurry(READ)):
                raise would_block() if would_block else BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        reply = conversation.take(READ)
        self._end_if_abandoned()
        self._update_bell()
        return reply

    def take_backlog(self) -> Reply | None:
        """Return the next reply that the live game received after its last frame, and that no replay has delivered."""
        if not self._may_have_backlog:
            return None
        if (reply := self.conversation.peek(READ)) is None:
            self._may_have_backlog = False
        else:
            self.conversation.skip(READ)
        return reply

    def record(self, call: Callable[[], Any], plain: Callable[[Any], Any] = lambda value: value) -> Any:
        """Make the real CALL that receives something."""
        return self.conversation.record(READ, call, plain, is_polled=True)

    def receive_on_thread(self, sock: _socket.socket, receive: Callable[[_socket.socket], Any]) -> Any:
        """Wait until SOCK is readable, then call RECEIVE. If the game is rewound first, end this thread instead.

        A thread that waited inside the real call would take data that belongs to the game's next load, and would keep
        the port in use. RECEIVE gets a duplicate of SOCK, which stays open if another thread closes SOCK.
        """
        timeout = sock.gettimeout()
        interrupt_reader, interrupt_writer = _socket.socketpair()
        has_finished = self._waiting_threads[interrupt_writer] = threading.Event()
        try:
            with contextlib.closing(_duplicate(sock)) as duplicate:
                duplicate.settimeout(timeout)
                poller = select.poll()
                poller.register(duplicate, select.POLLIN)
                poller.register(interrupt_reader, select.POLLIN)
                self._end_if_abandoned()
                is_ready = poller.poll(None if timeout is None else min(timeout * 1000, _MAX_POLL_MILLISECONDS))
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

    def _end_if_abandoned(self) -> None:
        if self.is_abandoned:
            raise SystemExit  # That ends a thread quietly.

    def cut(self, data: bytes, size: int) -> bytes:
        """No more than SIZE bytes of the DATA that `receive` gave. A stream keeps the rest, and a datagram does not."""
        if not self.is_stream:
            return data[:size]
        data = self.conversation.cut(READ, data, size)
        self._update_bell()
        return data

    def stand_in(self, bells: Bells) -> _socket.socket | None:
        """Cut the socket off from the world. Return the real one."""
        self.is_replayed = True
        if (sock := self.socket) is None or os.name != "posix":
            return None
        self._unused = _duplicate(sock)
        self._bell = bells.add(self.conversation, READ)
        self._become(self._bell.heard)
        return self._unused

    def _update_bell(self) -> None:
        if (bell := self._bell) is not None:
            bell.update()

    def revive(self, still_open: _socket.socket | None) -> bool:
        """Lead to the world again, through STILL_OPEN if the live run's socket is. Say whether that could be done."""
        sock, is_revived = self.socket, True
        if still_open is not None:
            self._become(still_open)
            self._may_have_backlog = True
        elif sock is not None and self.is_stream:
            is_revived = False  # The peer knows nothing of this future. With the pair closed, the game sees it hang up.
        elif sock is not None:
            self._become(self._unused)
            try:
                for method, arguments in self._deferred:
                    method(sock, *arguments)
            except OSError:
                is_revived = False
        self.release()
        self.is_replayed = False
        return is_revived

    def release(self) -> None:
        if self._bell is not None:
            self._bell.close()
        if self._unused is not None:
            self._unused.close()
        self._bell = self._unused = None

    def _become(self, other: _socket.socket | None) -> None:
        for sock in list(self.owners):
            if other is not None and sock.fileno() >= 0:
                os.dup2(other.fileno(), sock.fileno(), inheritable=False)
                _socket.socket.settimeout(sock, sock.gettimeout())  # That sets the descriptor's blocking mode.


class Links:
    def __init__(self, replies: Replies, bells: Bells) -> None:
        self.are_rewound_in_place = False  # as a native game's are
        self._replies = replies
        self._bells = bells
        self._by_descriptor: dict[int, Link] = {}
        self._expected: dict[int, Conversation] = {}  # accepted connections that have no socket object yet
        self._live: dict[str, _socket.socket] = {}  # what a native game's live run had open, by conversation
        replies.on_progress.append(self._release_closed)

    @property
    def are_open(self) -> bool:
        return any(link.socket is not None for link in list(self._by_descriptor.values()))

    def of(self, sock: socket.socket) -> Link | None:
        return self._by_descriptor.get(sock.fileno())

    def add(self, sock: socket.socket, conversation: Conversation) -> Link:
        link = self._by_descriptor[sock.fileno()] = Link(sock, conversation)
        if not self._replies.context.is_live:
            link.stand_in(self._bells)
        return link

    def share(self, link: Link, sock: socket.socket) -> None:
        link.owners.add(sock)
        self._by_descriptor[sock.fileno()] = link

    def expect(self, descriptor: int, conversation: Conversation) -> None:
        self._expected[descriptor] = conversation

    def socket_created(self, sock: socket.socket) -> None:
        descriptor = sock.fileno()
        link = self._by_descriptor.pop(descriptor, None)
        if (conversation := self._expected.pop(descriptor, None)) is not None:
            self.add(sock, conversation).is_stream = True
        elif link is not None and any(each.fileno() == descriptor for each in list(link.owners)):
            self.share(link, sock)  # As `ssl` does, when it wraps a socket.
        elif link is not None and link.socket is None:
            link.release()

    def rewind(self) -> None:
        """A native game is put back inside its process. The live run's sockets are kept open for its return."""
        for link in self._open_links():
            if not link.is_replayed and (real := link.stand_in(self._bells)) is not None:
                self._live[link.conversation.key] = _duplicate(real)
            link.abandon()
        self._by_descriptor = {}

    def go_live(self, is_same_future: bool) -> list[str]:
        """Return what could not be taken up again."""
        live, self._live = self._live, {}
        if not is_same_future:
            _close_all(live)  # Their ports are needed.
        links = [link for link in self._open_links() if link.is_replayed]
        lost = [link.conversation.action for link in links if not link.revive(live.get(link.conversation.key))]
        _close_all(live)
        return lost

    def close(self) -> None:
        _close_all(self._live)
        for link in self._by_descriptor.values():
            link.release()

    def _release_closed(self) -> None:
        for descriptor, link in list(self._by_descriptor.items()):
            if link.socket is None:
                link.release()
                self._by_descriptor.pop(descriptor, None)

    def _open_links(self) -> list[Link]:
        self._release_closed()
        return list(dict.fromkeys(self._by_descriptor.values()))


def _duplicate(real: _socket.socket) -> _socket.socket:
    return _socket.socket(fileno=os.dup(real.fileno()))


def _close_all(sockets: dict[str, _socket.socket]) -> None:
    while sockets:
        sockets.popitem()[1].close()

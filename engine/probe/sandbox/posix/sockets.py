"""Cuts a socket off for a replay and connects it again, by making its descriptor a duplicate of another."""

from __future__ import annotations

import _socket
import errno
import os
import select
from collections.abc import Sequence

# Whether `divert` changes what the descriptor is. If not, `select` has to be told which socket to wait on instead.
DIVERTS_DESCRIPTORS = True

_MAX_POLL_MILLISECONDS = 2**31 - 1


def pair() -> tuple[_socket.socket, _socket.socket]:
    """Return two connected sockets of our own."""
    return _socket.socketpair()


def wait_to_read(sockets: Sequence[_socket.socket], seconds: float | None) -> bool:
    """Wait until one of SOCKETS is readable. Return False if SECONDS pass first."""
    poller = select.poll()
    for sock in sockets:
        poller.register(sock, select.POLLIN)
    return bool(poller.poll(None if seconds is None else min(seconds * 1000, _MAX_POLL_MILLISECONDS)))


def identity(descriptor: int) -> int:
    """Return a number that is the same for a diverted DESCRIPTOR and for the socket that it was diverted to."""
    return os.fstat(descriptor).st_ino


def divert(sock: _socket.socket, other: _socket.socket) -> None:
    """Make SOCK's descriptor stand for OTHER: a `ReadySignal`, or afterwards a duplicate of what SOCK was."""
    os.dup2(other.fileno(), sock.fileno(), inheritable=False)
    _socket.socket.settimeout(sock, sock.gettimeout())  # That sets the descriptor's blocking mode.


def take_over(sock: _socket.socket, live: _socket.socket) -> None:
    """Make the diverted SOCK a duplicate of the connection LIVE. Its descriptor may change."""
    divert(sock, live)


def hang_up(sock: _socket.socket) -> None:
    """Make the diverted SOCK act as if its peer had hung up. Here closing its `ReadySignal` does that."""


def cut_off(sock: _socket.socket) -> None:
    """Make sure that the diverted SOCK, which was connected, can send no more. Here `divert` has done that."""


def would_block_error() -> OSError:
    """Return the error of a socket that has nothing to read and must not wait."""
    return BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))

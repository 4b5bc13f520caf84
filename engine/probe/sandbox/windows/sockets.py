"""Cuts a socket off for a replay and connects it again.

A socket here is a handle, and no call makes one handle stand for another. So a replayed socket stays as it was made,
with no connection, and `select` waits on its `ReadySignal` instead.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _socket
import contextlib
import errno
from collections.abc import Sequence
from select import select  # The real one, from before it is hooked.

from .kernel import error_for

DIVERTS_DESCRIPTORS = False

_MAX_WAIT_SECONDS = 2_000_000


def pair() -> tuple[_socket.socket, _socket.socket]:
    first = _socket.socket()
    first.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    return _connect_to_ourselves(first), first


def _connect_to_ourselves(sock: _socket.socket) -> _socket.socket:
    """Connect SOCK to a new socket in this process, and return that."""
    with contextlib.closing(_socket.socket(sock.family)) as listener:
        listener.bind(("::1" if sock.family == _socket.AF_INET6 else "127.0.0.1", 0))
        listener.listen()
        _socket.socket.connect(sock, listener.getsockname())
        while True:
            handle, address = listener._accept()  # type: ignore[attr-defined]
            accepted = _socket.socket(fileno=handle)
            if address[:2] == _socket.socket.getsockname(sock)[:2]:
                return accepted
            accepted.close()  # Another program got there first.


def wait_to_read(sockets: Sequence[_socket.socket], seconds: float | None) -> bool:
    return bool(select(sockets, (), (), None if seconds is None else min(seconds, _MAX_WAIT_SECONDS))[0])


def identity(descriptor: int) -> int:
    return descriptor


def divert(sock: _socket.socket, other: _socket.socket) -> None:
    pass


def take_over(sock: _socket.socket, live: _socket.socket) -> None:
    timeout = sock.gettimeout()
    _socket.socket.close(sock)  # It goes first, so that the duplicate is likely to get the same number.
    _socket.socket.__init__(sock, live.family, live.type, live.proto, _socket.dup(live.fileno()))
    _socket.socket.settimeout(sock, timeout)


def hang_up(sock: _socket.socket) -> None:
    timeout = sock.gettimeout()
    _socket.socket.settimeout(sock, None)
    with contextlib.suppress(OSError):  # Another object for the same socket has been connected already.
        _connect_to_ourselves(sock).close()
        _socket.socket.shutdown(sock, _socket.SHUT_WR)  # Otherwise its first send would seem to work.
    _socket.socket.settimeout(sock, timeout)


def cut_off(sock: _socket.socket) -> None:
    _socket.socket.close(sock)


def would_block_error() -> OSError:
    return error_for(errno.WSAEWOULDBLOCK)

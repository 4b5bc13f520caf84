"""Hooks `socket`, to record what the game receives and to return it again in a replay, which sends nothing.

A socket is tracked from when it is connected, bound or sent from. So a `socketpair`, as in asyncio, is left alone.
"""

from __future__ import annotations

import _socket
import contextlib
import os
import socket
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .callers import is_library_query, is_multiprocessing_call
from .replies import Replies
from .tracked_sockets import SocketTable, TrackedSocket
from .worker_sockets import is_workers_address

_LOOKUPS = ("gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")


def watch_sockets(table: SocketTable, replies: Replies, patches: Patches) -> None:
    """Hook the methods of `socket.socket`, and the functions that look up names."""
    methods = _SocketMethods(table, replies)
    hooks: dict[str, Callable[..., Any]] = {
        "connect": methods.connect,
        "connect_ex": methods.connect,
        "bind": methods.bind,
        "_accept": methods.accept,
        "listen": methods.set_up,
        "setsockopt": methods.set_up,
        "shutdown": methods.shutdown,
        "getsockname": methods.query,
        "getpeername": methods.query,
        "getsockopt": methods.query,
        "send": methods.send,
        "sendall": methods.send,
        "sendto": methods.send,
        "sendmsg": methods.send,
        "sendfile": methods.sendfile,
        "recv": methods.receive,
        "recvfrom": methods.receive,
        "recvmsg": methods.receive,
        "recv_into": methods.receive,
        "recvfrom_into": methods.receive,
    }
    for name, hook in hooks.items():
        if hasattr(socket.socket, name):
            patches.attribute(socket.socket, name, _as_method(name, hook, replies))
    patches.attribute(socket.socket, "__init__", _init_hook(socket.socket.__init__, table))
    patches.attribute(socket.socket, "dup", _dup_hook(socket.socket.dup, table))
    patches.function(_socket, "getaddrinfo", _lookup_hook(_socket.getaddrinfo, replies))
    for name in _LOOKUPS:
        patches.function(socket, name, _lookup_hook(getattr(socket, name), replies))


def address_text(address: Any) -> str:
    """Return a socket address as it is shown to the user."""
    return f"{address[0]}:{address[1]}" if isinstance(address, tuple) and len(address) > 1 else str(address)


class _Call:
    """One pending call of a socket's method. Calling this object makes the real call."""

    def __init__(
        self, real: Callable[..., Any], sock: socket.socket, arguments: tuple[Any, ...], keywords: Any
    ) -> None:
        self.name = real.__name__
        self.socket = sock
        self.arguments = arguments
        self.keywords = keywords
        self.real = real

    def __call__(self) -> Any:
        return self.real(self.socket, *self.arguments, **self.keywords)


def _as_method(name: str, hook: Callable[[_Call], Any], replies: Replies) -> Callable[..., Any]:
    """Return a method for `socket.socket` that passes the game's calls to HOOK."""
    real = getattr(socket.socket, name)

    def method(self: socket.socket, *arguments: Any, **keywords: Any) -> Any:
        if not replies.context.is_watching:
            return real(self, *arguments, **keywords)
        return hook(_Call(real, self, arguments, keywords))

    method.__name__ = name
    method.__qualname__ = f"socket.{name}"
    method.__doc__ = real.__doc__
    return method


class _SocketMethods:
    """The hooks for the socket methods. Each takes the pending call, and returns what the game gets."""

    def __init__(self, table: SocketTable, replies: Replies) -> None:
        self._table = table
        self._replies = replies
        self._context = replies.context

    def connect(self, call: _Call) -> Any:
        if (tracked := self._track(call, "connect to", call.arguments[:1])) is None:
            return call()
        if call.socket.type == socket.SOCK_DGRAM:
            tracked.defer(call.real, call.arguments)
        elif tracked.is_replayed:
            tracked.is_stream = True
        return tracked.exchange(call.name, call)

    def bind(self, call: _Call) -> Any:
        # Binding sends nothing. Libraries do it as they are imported, to see if the machine has IPv6.
        tracked = None if is_library_query(self._context) else self._track(call, "listen on", call.arguments[:1])
        if tracked is None:
            return self._unrecorded(call)

        def bind() -> Any:
            call()
            return call.socket.getsockname()

        tracked.defer(_bind_again, (tracked.exchange("bind", bind), call.arguments[0]))
        return None

    def set_up(self, call: _Call) -> Any:
        tracked = self._table.find(call.socket)
        if tracked is None or not tracked.is_replayed:
            return call()
        tracked.defer(call.real, call.arguments)
        return None

    def shutdown(self, call: _Call) -> Any:
        tracked = self._table.find(call.socket)
        return None if tracked is not None and tracked.is_replayed else call()

    def query(self, call: _Call) -> Any:
        if (tracked := self._table.find(call.socket)) is None:
            return call()
        operation = f"{call.name}{tuple(map(int, call.arguments))}"
        if tracked.is_replayed:
            return tracked.channel.take_or_last(operation).result()
        return tracked.channel.record(operation, call)

    def accept(self, call: _Call) -> Any:
        if (tracked := self._table.find(call.socket)) is None:
            return call()
        key = os.urandom(8).hex()
        action = f"use a connection that came when it chose to {tracked.channel.action}"
        if (reply := tracked.receive()) is None:
            descriptor, address = self._receive_live(tracked, call, lambda result: (key, result[1]))
        else:
            key, address = reply.result()
            descriptor = _socket.socket(call.socket.family, call.socket.type).detach()
        self._table.expect(descriptor, self._replies.resume(key, action))
        return descriptor, address

    def send(self, call: _Call) -> Any:
        address = call.arguments[-1:] if call.name == "sendto" else call.arguments[3:4]
        tracked = self._track(call, "send to", address) if address else self._table.find(call.socket)
        if tracked is None:
            return self._unrecorded(call)
        if not call.arguments:
            return call()  # The real call raises the right error.
        if call.name == "sendmsg":
            call.arguments = (list(call.arguments[0]), *call.arguments[1:])  # An iterator could be read only once.
        sent = tracked.send(call.arguments[0] if call.name == "sendmsg" else call.arguments[:1], call)
        return None if call.name == "sendall" else sent

    def sendfile(self, call: _Call) -> Any:
        if self._table.find(call.socket) is None:
            return call()
        return call.socket._sendfile_use_send(*call.arguments, **call.keywords)  # type: ignore[attr-defined]

    def receive(self, call: _Call) -> Any:
        if (tracked := self._table.find(call.socket)) is None:
            return call()
        buffer = _buffer_of(call) if "into" in call.name else None
        flags_index = 1 if buffer is None else 2
        flags = call.arguments[-1] if len(call.arguments) == flags_index + 1 else call.keywords.get("flags", 0)
        may_wait = not (isinstance(flags, int) and flags & getattr(socket, "MSG_DONTWAIT", 0))
        reply = tracked.receive(may_wait)
        if reply is None and not self._context.is_loop_thread():
            reply = tracked.take_backlog()
        if reply is None:
            return self._receive_live(
                tracked, call, lambda result: result if buffer is None else _with_data(buffer, result), may_wait
            )
        received = reply.result()
        data, *details = received if isinstance(received, tuple) else (received,)
        if buffer is None:
            result: bytes | int = tracked.limit_read(data, call.arguments[0])
        else:
            view = memoryview(buffer).cast("B")
            requested = call.arguments[1] if len(call.arguments) > 1 else call.keywords.get("nbytes")
            data = tracked.limit_read(data, requested or len(view))
            view[: len(data)] = data
            result = len(data)
        return (result, *details) if details else result

    def _receive_live(
        self, tracked: TrackedSocket, call: _Call, serialize: Callable[[Any], Any], may_wait: bool = True
    ) -> Any:
        """Make and record a real receive. A native game's thread waits in a way that a rewind can interrupt."""
        may_outlast_rewind = self._table.are_rewound_in_place and not self._context.is_loop_thread()
        if not (may_outlast_rewind and may_wait and call.socket.gettimeout() != 0):
            return tracked.record(call, serialize)

        def receive(duplicate: _socket.socket) -> Any:
            return call.real(duplicate, *call.arguments, **call.keywords)

        return tracked.record(lambda: tracked.receive_on_thread(call.socket, receive), serialize)

    def _track(self, call: _Call, verb: str, address: tuple[Any, ...]) -> TrackedSocket | None:
        """Return the socket's state, and start to track it if need be. Return None if it is not to be tracked."""
        if (tracked := self._table.find(call.socket)) is not None:
            return tracked
        if not address or call.socket.fileno() < 0:
            return None
        action = f"{verb} {address_text(address[0])}"
        if is_multiprocessing_call(self._context):
            if not is_workers_address(address[0]):  # It uses the bare descriptor, so nothing can be recorded.
                self._context.require_live(f"{action} through `multiprocessing`")
            return None
        return self._table.add(call.socket, self._replies.begin(f"{action} ({int(call.socket.type)})", action))

    def _unrecorded(self, call: _Call) -> Any:
        with self._context.unwatched():
            return call()


def _buffer_of(call: _Call) -> Any:
    return call.arguments[0] if call.arguments else call.keywords.get("buffer")


def _with_data(buffer: Any, result: Any) -> Any:
    """Return the RESULT of a call that read into BUFFER, with the bytes in place of their count."""
    count, *details = result if isinstance(result, tuple) else (result,)
    data = bytes(memoryview(buffer).cast("B")[:count])
    return (data, *details) if details else data


def _bind_again(sock: socket.socket, assigned: Any, requested: Any) -> None:
    """Bind to the address that was ASSIGNED live, whose port the game may know, or else to the REQUESTED one."""
    try:
        _socket.socket.bind(sock, assigned)
    except OSError:
        _socket.socket.bind(sock, requested)


def _init_hook(real: Callable[..., None], table: SocketTable) -> Callable[..., None]:
    def __init__(self: socket.socket, *arguments: Any, **keywords: Any) -> None:
        real(self, *arguments, **keywords)
        table.socket_created(self)

    return __init__


def _dup_hook(real: Callable[..., socket.socket], table: SocketTable) -> Callable[..., socket.socket]:
    def dup(self: socket.socket) -> socket.socket:
        duplicate = real(self)
        if (tracked := table.find(self)) is not None:
            table.share(tracked, duplicate)
        return duplicate

    return dup


def _lookup_hook(real: Callable[..., Any], replies: Replies) -> Callable[..., Any]:
    """Return a hook that records a name lookup, since that sends a packet too."""

    def look_up(*arguments: Any, **keywords: Any) -> Any:
        context = replies.context
        is_local = not arguments or _is_local(arguments[0], real.__name__ == "gethostbyaddr")
        if is_local or not context.is_watching or is_library_query(context):
            return real(*arguments, **keywords)
        subject = f"{real.__name__}{tuple(int(value) if isinstance(value, int) else value for value in arguments)}"
        channel = replies.begin(subject, f"look up {address_text(arguments[0])}", may_repeat=True)
        return channel.exchange("result", lambda: real(*arguments, **keywords))

    return look_up


def _is_local(host: Any, is_reverse: bool) -> bool:
    """Return whether HOST can be looked up without the network. IS_REVERSE is for the name of an address."""
    if host in (None, "", "localhost", _socket.gethostname()):
        return True
    with contextlib.suppress(OSError, TypeError, ValueError):
        _socket.inet_pton(_socket.AF_INET6 if ":" in host else _socket.AF_INET, host)
        return not is_reverse or host in ("127.0.0.1", "::1", "0.0.0.0", "::")
    return False

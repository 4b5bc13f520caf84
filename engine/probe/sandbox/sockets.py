"""Records what the game's sockets receive, and gives it back in a replay, which sends nothing.

A socket counts from when it is connected, bound or sent from. So a `socketpair`, as in asyncio, is left alone.
"""

from __future__ import annotations

import _socket
import contextlib
import os
import select
import socket
from collections.abc import Callable
from typing import Any

from .callers import is_for_workers, is_harmless_helper
from .links import Link, Links
from .patches import Patches
from .replies import Replies
from .worker_sockets import is_workers_address

_LOOKUPS = ("gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")


def watch_sockets(links: Links, replies: Replies, patches: Patches) -> None:
    methods = _Methods(links, replies)
    hooks: dict[str, Callable[..., Any]] = {
        "connect": methods.connect, "connect_ex": methods.connect, "bind": methods.bind, "_accept": methods.accept,
        "listen": methods.set_up, "setsockopt": methods.set_up, "shutdown": methods.shutdown,
        "getsockname": methods.ask, "getpeername": methods.ask, "getsockopt": methods.ask,
        "send": methods.send, "sendall": methods.send, "sendto": methods.send, "sendmsg": methods.send,
        "sendfile": methods.sendfile,
        "recv": methods.receive, "recvfrom": methods.receive, "recvmsg": methods.receive,
        "recv_into": methods.receive, "recvfrom_into": methods.receive,
    }  # fmt: skip
    for name, hook in hooks.items():
        if hasattr(socket.socket, name):
            patches.attribute(socket.socket, name, _as_method(name, hook, replies))
    patches.attribute(socket.socket, "__init__", _creating(socket.socket.__init__, links))
    patches.attribute(socket.socket, "dup", _duplicating(socket.socket.dup, links))
    patches.function(_socket, "getaddrinfo", _looking_up(_socket.getaddrinfo, replies))
    for name in _LOOKUPS:
        patches.function(socket, name, _looking_up(getattr(socket, name), replies))


def address_text(address: Any) -> str:
    return f"{address[0]}:{address[1]}" if isinstance(address, tuple) and len(address) > 1 else str(address)


class _Call:
    """One call of a socket's method, not yet made."""

    def __init__(self, real: Callable[..., Any], sock: socket.socket, arguments: tuple[Any, ...], named: Any) -> None:
        self.name = real.__name__
        self.socket = sock
        self.arguments = arguments
        self.named = named
        self.real = real

    def __call__(self) -> Any:
        return self.real(self.socket, *self.arguments, **self.named)


def _as_method(name: str, hook: Callable[[_Call], Any], replies: Replies) -> Callable[..., Any]:
    real = getattr(socket.socket, name)

    def method(self: socket.socket, *arguments: Any, **named: Any) -> Any:
        if not replies.context.is_watching:
            return real(self, *arguments, **named)
        return hook(_Call(real, self, arguments, named))

    method.__name__, method.__qualname__, method.__doc__ = name, f"socket.{name}", real.__doc__
    return method


class _Methods:
    def __init__(self, links: Links, replies: Replies) -> None:
        self._links = links
        self._replies = replies
        self._context = replies.context

    def connect(self, call: _Call) -> Any:
        if (link := self._link_for(call, "connect to", call.arguments[:1])) is None:
            return call()
        if call.socket.type == socket.SOCK_DGRAM:
            link.defer(call.real, call.arguments)
        elif link.is_replayed:
            link.is_stream = True
        return link.exchange(call.name, call)

    def bind(self, call: _Call) -> Any:
        # Binding sends nothing. Libraries do it as they are imported, to see if the machine has IPv6.
        if is_harmless_helper(self._context) or (link := self._link_for(call, "listen on", call.arguments[:1])) is None:
            return self._unrecorded(call)

        def bind() -> Any:
            call()
            return call.socket.getsockname()

        link.defer(_bind_again, (link.exchange("bind", bind), call.arguments[0]))
        return None

    def set_up(self, call: _Call) -> Any:
        link = self._links.of(call.socket)
        return link.defer(call.real, call.arguments) if link is not None and link.is_replayed else call()

    def shutdown(self, call: _Call) -> Any:
        link = self._links.of(call.socket)
        return None if link is not None and link.is_replayed else call()

    def ask(self, call: _Call) -> Any:
        if (link := self._links.of(call.socket)) is None:
            return call()
        operation = f"{call.name}{tuple(map(int, call.arguments))}"
        if link.is_replayed:
            return link.conversation.take_or_repeat(operation).give()
        return link.conversation.record(operation, call)

    def accept(self, call: _Call) -> Any:
        if (link := self._links.of(call.socket)) is None:
            return call()
        key, action = os.urandom(8).hex(), f"use a connection that came when it chose to {link.conversation.action}"
        if (reply := link.receive()) is None:
            descriptor, address = self._receive_live(link, call, lambda result: (key, result[1]))
        else:
            key, address = reply.give()
            descriptor = _socket.socket(call.socket.family, call.socket.type).detach()
        self._links.expect(descriptor, self._replies.resume(key, action))
        return descriptor, address

    def send(self, call: _Call) -> Any:
        address = call.arguments[-1:] if call.name == "sendto" else call.arguments[3:4]
        link = self._link_for(call, "send to", address) if address else self._links.of(call.socket)
        if link is None:
            return self._unrecorded(call)
        if not call.arguments:
            return call()  # It raises.
        if call.name == "sendmsg":
            call.arguments = (list(call.arguments[0]), *call.arguments[1:])  # An iterator could be read only once.
        sent = link.send(call.arguments[0] if call.name == "sendmsg" else call.arguments[:1], call)
        return None if call.name == "sendall" else sent

    def sendfile(self, call: _Call) -> Any:
        if self._links.of(call.socket) is None:
            return call()
        return call.socket._sendfile_use_send(*call.arguments, **call.named)  # type: ignore[attr-defined]

    def receive(self, call: _Call) -> Any:
        if (link := self._links.of(call.socket)) is None:
            return call()
        into = _buffer_of(call) if "into" in call.name else None
        flags = call.arguments[-1] if len(call.arguments) == (2 if into is None else 3) else call.named.get("flags", 0)
        may_wait = not (isinstance(flags, int) and flags & getattr(socket, "MSG_DONTWAIT", 0))
        reply = link.receive(may_wait)
        if reply is None and not self._context.is_loop_thread():
            reply = link.take_backlog()
        if reply is None:
            return self._receive_live(
                link, call, lambda result: result if into is None else _filled(into, result), may_wait
            )
        received = reply.give()
        data, *details = received if isinstance(received, tuple) else (received,)
        if into is None:
            result: bytes | int = link.cut(data, call.arguments[0])
        else:
            view = memoryview(into).cast("B")
            asked = call.arguments[1] if len(call.arguments) > 1 else call.named.get("nbytes")
            data = link.cut(data, asked or len(view))
            view[: len(data)] = data
            result = len(data)
        return (result, *details) if details else result

    def _receive_live(self, link: Link, call: _Call, plain: Callable[[Any], Any], may_wait: bool = True) -> Any:
        may_outlast_rewind = self._links.are_rewound_in_place and not self._context.is_loop_thread()
        if not (may_outlast_rewind and may_wait and call.socket.gettimeout() != 0 and hasattr(select, "poll")):
            return link.record(call, plain)

        def receive(duplicate: _socket.socket) -> Any:
            return call.real(duplicate, *call.arguments, **call.named)

        return link.record(lambda: link.receive_on_thread(call.socket, receive), plain)

    def _link_for(self, call: _Call, verb: str, address: tuple[Any, ...]) -> Link | None:
        """The socket's link, which is made if this call is its first. None if the call is not for us."""
        if (link := self._links.of(call.socket)) is not None:
            return link
        if not address or call.socket.fileno() < 0:
            return None
        action = f"{verb} {address_text(address[0])}"
        if is_for_workers(self._context):
            if not is_workers_address(address[0]):  # It goes on by the bare descriptor, where nothing is recorded.
                self._context.only_live(f"{action} through `multiprocessing`")
            return None
        return self._links.add(call.socket, self._replies.begin(f"{action} ({int(call.socket.type)})", action))

    def _unrecorded(self, call: _Call) -> Any:
        with self._context.unwatched():
            return call()


def _buffer_of(call: _Call) -> Any:
    return call.arguments[0] if call.arguments else call.named.get("buffer")


def _filled(buffer: Any, result: Any) -> Any:
    """The RESULT of a call that reads into BUFFER, with the bytes in the place of their count."""
    count, *details = result if isinstance(result, tuple) else (result,)
    data = bytes(memoryview(buffer).cast("B")[:count])
    return (data, *details) if details else data


def _bind_again(sock: socket.socket, given: Any, asked: Any) -> None:
    """The game has been told the address that was GIVEN live, which may have a port that the system chose."""
    try:
        _socket.socket.bind(sock, given)
    except OSError:
        _socket.socket.bind(sock, asked)


def _creating(real: Callable[..., None], links: Links) -> Callable[..., None]:
    def __init__(self: socket.socket, *arguments: Any, **named: Any) -> None:
        real(self, *arguments, **named)
        links.socket_created(self)

    return __init__


def _duplicating(real: Callable[..., socket.socket], links: Links) -> Callable[..., socket.socket]:
    def dup(self: socket.socket) -> socket.socket:
        twin = real(self)
        if (link := links.of(self)) is not None:
            links.share(link, twin)
        return twin

    return dup


def _looking_up(real: Callable[..., Any], replies: Replies) -> Callable[..., Any]:
    """Asking for a name's address sends a packet too."""

    def look_up(*arguments: Any, **named: Any) -> Any:
        context = replies.context
        is_local = not arguments or _is_local(arguments[0], real.__name__ == "gethostbyaddr")
        if is_local or not context.is_watching or is_harmless_helper(context):
            return real(*arguments, **named)
        subject = f"{real.__name__}{tuple(int(each) if isinstance(each, int) else each for each in arguments)}"
        conversation = replies.begin(subject, f"look up {address_text(arguments[0])}", may_repeat=True)
        return conversation.exchange("result", lambda: real(*arguments, **named))

    return look_up


def _is_local(host: Any, is_reverse: bool) -> bool:
    """Whether the machine can answer by itself. The name of an address IS_REVERSE."""
    if host in (None, "", "localhost", _socket.gethostname()):
        return True
    with contextlib.suppress(OSError, TypeError, ValueError):
        _socket.inet_pton(_socket.AF_INET6 if ":" in host else _socket.AF_INET, host)
        return not is_reverse or host in ("127.0.0.1", "::1", "0.0.0.0", "::")
    return False

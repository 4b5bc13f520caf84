"""Records the game's reads and writes of the registry. A replay gets the same results, and writes nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...ownership import called_by_game
from ...patching.patches import Patches
from ..callers import is_library_query
from ..channel import Channel
from ..replies import Replies

_READS = ("QueryValue", "QueryValueEx", "QueryInfoKey", "EnumKey", "EnumValue")
_WRITES = ("SetValue", "SetValueEx", "DeleteKey", "DeleteKeyEx", "DeleteValue", "LoadKey", "SaveKey")
_OPENS = ("OpenKey", "OpenKeyEx")
_CREATES = ("CreateKey", "CreateKeyEx")
_MAXIMUM_ALLOWED = 0x0200_0000  # the access that `CreateKey` asks for


def watch_registry(winreg: Any, replies: Replies, patches: Patches) -> None:
    """Hook the functions of the module WINREG."""
    registry = _Registry(winreg.OpenKeyEx, winreg.KEY_WRITE, replies)
    for names, handler in ((_READS + _WRITES, registry.exchange), (_OPENS + _CREATES, registry.open_key)):
        for name in names:
            patches.function(winreg, name, registry.hook(getattr(winreg, name), handler))


class _Registry:
    """The hooks. A call is known by its function and the name or index after its key, since handles do not repeat."""

    def __init__(self, real_open: Callable[..., Any], write_access: int, replies: Replies) -> None:
        self._real_open = real_open
        self._write_access = write_access
        self._replies = replies
        self._context = replies.context

    def hook(self, real: Callable[..., Any], handler: Callable[..., Any]) -> Callable[..., Any]:
        """Return a hook that passes the game's calls of REAL to HANDLER, with their channels."""
        context = self._context
        is_write = real.__name__ in _WRITES + _CREATES

        def call(*arguments: Any, **keywords: Any) -> Any:
            # The standard library reads the registry once and keeps the answer, so its calls would not repeat.
            if not context.is_watching or not (is_write or (called_by_game() and not is_library_query(context))):
                return real(*arguments, **keywords)
            name = arguments[1] if len(arguments) > 1 else keywords.get("sub_key", "")
            subject = f"winreg.{real.__name__} {name}"
            if is_write:
                channel: Channel | None = self._replies.begin(subject, f"change {name or 'a key'} in the registry")
            else:
                channel = self._replies.find(subject, f"read {name or 'a key'} in the registry", may_repeat=True)
            if channel is None:  # A read harms nothing, as for a recording from another machine.
                return real(*arguments, **keywords)
            return handler(channel, real, arguments, keywords)

        return call

    def exchange(self, channel: Channel, real: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        """Make or replay a call that returns built-in values."""
        if self._context.is_live:
            return channel.record("result", lambda: real(*arguments, **keywords))
        return channel.take_or_last("result").result()

    def open_key(self, channel: Channel, real: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        """Make or replay a call that returns a key. A replay gets a real one, which it can use if it goes live."""
        if self._context.is_live:
            return channel.record("result", lambda: real(*arguments, **keywords), lambda key: None)
        channel.take_or_last("result").result()
        given = dict(zip(("key", "sub_key", "reserved", "access"), arguments, strict=False)) | keywords
        if real.__name__ in _CREATES:
            given.setdefault("access", self._write_access if real.__name__ == "CreateKeyEx" else _MAXIMUM_ALLOWED)
        try:
            return self._real_open(**given)
        except OSError:
            self._context.stop(channel.action, "that key has since been removed")

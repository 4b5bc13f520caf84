"""Stores what each key is bound to: either an action, which the game reads, or commands."""

import contextlib
import re
from collections.abc import Callable

from ...core.commands.parser import quote
from ...core.commands.registry import Call
from ...core.errors import UnknownNameError
from ...core.keys import KEY_NAMES, canonical_key, is_action

_CODE = re.compile(r"0x[0-9a-f]{2}")
# Doom 3's and Quake 3's configs bind these. No device of ours sends them, but the binds are kept.
_UNSENT = re.compile(r"mouse[4-8]|joy([1-9]|[12]\d|3[0-2])|aux([1-9]|1[0-6])|power")
_ORDER = {name: index for index, name in enumerate(KEY_NAMES)}


def bindable_key(name: str) -> str:
    """Return the canonical name of a key that can be bound. Raise `UnknownNameError` if there is none."""
    lowered = name.lower()
    if _CODE.fullmatch(lowered):
        code = int(lowered, 16)
        named = {8: "backspace", 9: "tab", 13: "return", 27: "escape", 127: "backspace"}
        return named.get(code) or (canonical_key(chr(code)) if 32 <= code < 127 else lowered)
    if _UNSENT.fullmatch(lowered):
        return lowered
    with contextlib.suppress(ValueError):
        if not is_action(name):
            return canonical_key(name)
    raise UnknownNameError("key", name, lambda: KEY_NAMES)


def bind_lines(binds: dict[str, str]) -> list[str]:
    """Return BINDS as the lines of a config. An empty text becomes an `unbind`."""
    in_order = sorted(binds.items(), key=lambda bind: (_ORDER.get(bind[0], len(_ORDER)), bind[0]))
    return [
        f"bind {quote(key, True)} {quote(text, True)}" if text else f"unbind {quote(key, True)}"
        for key, text in in_order
    ]


class Binds:
    """Stores the text that each key is bound to."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.on_change: Callable[[Call, str | None, str], None] = lambda call, key, text: None  # None is every key.

    def set(self, call: Call, key: str, text: str) -> None:
        """Bind KEY to TEXT. An empty TEXT clears the bind."""
        if text:
            self.texts[key] = text
        else:
            self.texts.pop(key, None)
        self.on_change(call, key, text)

    def clear(self, call: Call) -> None:
        """Clear every bind."""
        self.texts.clear()
        self.on_change(call, None, "")

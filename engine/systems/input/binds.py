"""What each key is bound to: an action, which the game reads, or commands."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

from ...core.commands.parser import join, quote
from ...core.commands.registry import Call, KeyName, command
from ...core.errors import CommandError, UnknownNameError
from ...core.keys import KEY_NAMES, canonical_key, is_action

_CODE = re.compile(r"0x[0-9a-f]{2}")
# Doom 3's and Quake 3's configs bind these. No device of ours sends them, but the binds are kept.
_UNSENT = re.compile(r"mouse[4-8]|joy([1-9]|[12]\d|3[0-2])|aux([1-9]|1[0-6])|power")
_ORDER = {name: index for index, name in enumerate(KEY_NAMES)}


def bindable_key(name: str) -> str:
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
    """As a config has them. An empty text is an `unbind`."""
    in_order = sorted(binds.items(), key=lambda bind: (_ORDER.get(bind[0], len(_ORDER)), bind[0]))
    return [
        f"bind {quote(key, True)} {quote(text, True)}" if text else f"unbind {quote(key, True)}"
        for key, text in in_order
    ]


def _listing(rows: list[dict[str, Any]]) -> str:
    return "\n".join(f"{row['key']:<12}{quote(row['text'], True)}" for row in rows) or "no key is bound"


class Binds:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.on_change: Callable[[Call, str | None, str], None] = lambda call, key, text: None  # None is every key.

    @command("bind", any_time=True)
    def bind(self, call: Call, key: KeyName, *words: str) -> str | None:
        """Make KEY run commands, or hold an action such as _jump for the game. With no WORDS, show its bind."""
        key = bindable_key(key)
        if not words:
            return self.texts.get(key, "")
        # One word is a whole script. Several are one command, whose words must stay as they were split.
        self._set(call, key, words[0] if len(words) == 1 else join(words))
        return None

    @command("unbind", any_time=True)
    def unbind(self, call: Call, key: KeyName) -> None:
        """Clear KEY's bind. If KEY is no key, clear every key that is bound to that text."""
        try:
            keys = [bindable_key(key)]
        except CommandError:
            if not (keys := [bound for bound, text in self.texts.items() if text.lower() == key.lower()]):
                raise
        for each in keys:
            self._set(call, each, "")

    @command("unbindall", any_time=True)
    def unbind_all(self, call: Call) -> None:
        """Clear every bind."""
        self.texts.clear()
        self.on_change(call, None, "")

    @command("listBinds", any_time=True, show=_listing)
    def list_binds(self) -> list[dict[str, Any]]:
        """List the keys that are bound."""
        return [{"key": key, "text": text} for key, text in sorted(self.texts.items())]

    def _set(self, call: Call, key: str, text: str) -> None:
        if text:
            self.texts[key] = text
        else:
            self.texts.pop(key, None)
        self.on_change(call, key, text)

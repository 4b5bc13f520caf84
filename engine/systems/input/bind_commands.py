"""The commands that set, clear and list key binds."""

from typing import Any

from ...core.commands.parser import join, quote
from ...core.commands.registry import Call, KeyName, command
from ...core.errors import CommandError
from .binds import Binds, bindable_key


def _listing(rows: list[dict[str, Any]]) -> str:
    return "\n".join(f"{row['key']:<12}{quote(row['text'], True)}" for row in rows) or "no key is bound"


class BindCommands:
    """Provides `bind`, `unbind`, `unbindall` and `listBinds`."""

    def __init__(self, binds: Binds) -> None:
        self._binds = binds

    @command("bind", any_time=True)
    def bind(self, call: Call, key: KeyName, *words: str) -> str | None:
        """Make KEY run commands, or hold an action such as _jump for the game. With no WORDS, show its bind."""
        key = bindable_key(key)
        if not words:
            return self._binds.texts.get(key, "")
        # One word is a whole script. Several are one command, whose words must stay as they were split.
        self._binds.set(call, key, words[0] if len(words) == 1 else join(words))
        return None

    @command("unbind", any_time=True)
    def unbind(self, call: Call, key: KeyName) -> None:
        """Clear KEY's bind. If KEY is no key, clear every key that is bound to that text."""
        try:
            keys = [bindable_key(key)]
        except CommandError:
            keys = [bound for bound, text in self._binds.texts.items() if text.lower() == key.lower()]
            if not keys:
                raise
        for bound in keys:
            self._binds.set(call, bound, "")

    @command("unbindall", any_time=True)
    def unbind_all(self, call: Call) -> None:
        """Clear every bind."""
        self._binds.clear(call)

    @command("listBinds", any_time=True, show=_listing)
    def list_binds(self) -> list[dict[str, Any]]:
        """List the keys that are bound."""
        return [{"key": key, "text": text} for key, text in sorted(self._binds.texts.items())]

"""The commands that read and change cvars, with undo."""

import fnmatch
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core.commands import Call, CvarName, CvarValue, Source, command
from ..core.cvar import CvarFlag, Variable
from ..core.cvars import ambiguity, matching
from ..core.engine import Engine
from ..core.errors import CommandError, quoted
from ..core.jobs import Job, Pause
from ..core.script import quote
from ..core.values import Boolean, Choice, Integer, Number

_UNDO_DEPTH = 1000


@dataclass
class _Change:
    name: str
    before: str
    after: str
    sliding: bool  # the next change to the same cvar belongs with this one


def flag_names(variable: Variable) -> tuple[str, ...]:
    return tuple(str(flag.name).lower() for flag in variable.flags & ~CvarFlag.GAME)


def _listing(rows: list[dict[str, Any]]) -> str:
    width = max((len(row["name"]) for row in rows), default=0)
    lines = [
        f"{row['name']:<{width}}  {row['value']!r}"
        + f"  (default {row['default']!r})" * (row["value"] != row["default"])
        for row in rows
    ]
    return "\n".join([*lines, f"{len(rows)} cvar{'s' * (len(rows) != 1)}"])


def name_matches(pattern: str, name: str) -> bool:
    """A pattern with no wildcard matches anywhere in the name."""
    return pattern.lower() in name.lower() or fnmatch.fnmatchcase(name.lower(), pattern.lower())


class CvarCommands:
    def __init__(self, engine: Engine) -> None:
        self.undoable: deque[_Change] = deque(maxlen=_UNDO_DEPTH)
        self.redoable: list[_Change] = []
        self.keep: Callable[[str, str | None], None] = lambda name, text: None  # Stores an override.
        self._engine = engine
        self._cvars = engine.cvars

    @command("get", show=repr)
    def get(self, name: CvarName) -> Job[Any]:
        """Show a cvar's value. Any unique dotted suffix of a hosted game's name will do."""
        yield from self.sync()
        return self._cvars.require(name).value

    @command("set", any_time=True, show=lambda _: "")
    def set(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """Change a cvar. At frame 0, a name that has not appeared yet is held until it does."""
        text = " ".join(value)
        if not name:
            raise CommandError("NAME is empty; usage: set NAME [VALUE...]")
        if self._engine.boot.busy and self._engine.game is None:
            return (yield from self._set_at_boot(call, name, text))
        yield from self._engine.until_between_frames()
        yield from self.sync()
        variable = self._cvars.find(name)
        if variable is not None:
            return (yield from self._change(call, variable, text))
        if self._engine.frame and "." in name:
            self._cvars.require(name)
        return self._set_unknown(call, name, text)

    @command("slide", show=lambda _: "")
    def slide(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """Like `set`, but not stored. `undo` takes back a run of these, and the `set` that ends it, as one change."""
        return (yield from self._change(call, self._cvars.require(name), " ".join(value), sliding=True))

    @command("reset")
    def reset(self, call: Call, name: CvarName) -> Job[Any]:
        """Put a cvar back to its default."""
        yield from self.sync()
        variable = self._cvars.require(name)
        return (yield from self._change(call, variable, variable.type.format(variable.default)))

    @command("toggle")
    def toggle(self, call: Call, name: CvarName, *values: CvarValue) -> Job[Any]:
        """Flip a cvar between 0 and 1, or 0 and one given value, or step it through several or its own list."""
        yield from self.sync()
        variable = self._cvars.require(name)
        own_list = variable.type.completions() if isinstance(variable.type, Choice) else ("0", "1")
        cycle = ("0", *values) if len(values) == 1 else values or tuple(own_list)
        try:
            parsed = [variable.type.parse(text) for text in cycle]
        except ValueError as error:
            raise CommandError(f"{variable.name}: {error}") from None
        following = parsed.index(variable.value) + 1 if variable.value in parsed else 0
        return (yield from self._change(call, variable, cycle[following % len(cycle)]))

    @command("undo")
    def undo(self, call: Call) -> Job[str]:
        """Take back the last change to a cvar."""
        if not self.undoable:
            raise CommandError("there is nothing to undo")
        change = self.undoable.pop()
        change.sliding = False
        self.redoable.append(change)
        return (yield from self._restore(call, change.name, change.before))

    @command("redo")
    def redo(self, call: Call) -> Job[str]:
        """Make again the change that `undo` took back."""
        if not self.redoable:
            raise CommandError("there is nothing to redo")
        self.undoable.append(change := self.redoable.pop())
        return (yield from self._restore(call, change.name, change.after))

    @command("listCvars", show=_listing)
    def list_cvars(self, pattern: str = "") -> Job[list[dict[str, Any]]]:
        """List the cvars whose names contain PATTERN, or match it if it has * or ?."""
        yield from self.sync()
        return [
            {"name": variable.name, "value": variable.value, "default": variable.default}
            for variable in sorted(self._cvars, key=lambda variable: variable.name.lower())
            if name_matches(pattern, variable.name)
        ]

    def describe(self, variable: Variable) -> str:
        kind = variable.type
        traits = [kind.name, f"default {quote(kind.format(variable.default))}"]
        if isinstance(kind, Integer | Number):
            limits = (("from", variable.minimum), ("up to", variable.maximum))
            traits += [f"{word} {kind.format(limit)}" for word, limit in limits if limit is not None]
        elif not isinstance(kind, Boolean) and kind.completions():
            traits.append("one of " + " ".join(kind.completions()))
        heading = (
            f"{variable.name} is {quote(kind.format(variable.value))} ({', '.join([*traits, *flag_names(variable)])})"
        )
        return "\n".join(filter(None, (heading, variable.help, variable.origin)))

    def sync(self) -> Job[None]:
        if self._engine.game is not None:
            yield from self._engine.game.sync_cvars()

    def _set_at_boot(self, call: Call, name: str, text: str) -> Job[Any]:
        variable = self._cvars.find(name)
        if variable is not None and CvarFlag.USER not in variable.flags:
            self._cvars.edit(variable, text, at_boot=True)
            return variable.value
        held = self._cvars.hold(name, text, answered=True)
        yield from self._until_loaded()
        matches = matching(name, (variable.name for variable in self._cvars))
        if held.target and matches not in ([held.target], []):
            # A name that was declared early took it, and a better match came later. Now that all are known, load again.
            self._cvars.take_back(held, matches[0] if len(matches) == 1 else None)
            self._engine.restart()
            yield from self._until_loaded()
        if len(matches) > 1:
            self._cvars.waiting.pop(name, None)
            raise CommandError(ambiguity(name, matches))
        if held.refusal:
            raise CommandError(held.refusal)
        if held.target:
            return held.value
        return self._set_unknown(call, name, text) if self._cvars.waiting.get(name) is held else text

    def _until_loaded(self) -> Job[None]:
        yield from self.sync()
        while self._engine.boot.busy:
            yield Pause.WAITING
            yield from self.sync()

    def _set_unknown(self, call: Call, name: str, text: str) -> str:
        near = self._cvars.near(name)
        if "." in name:
            self._cvars.hold(name, text)
            self._engine.log.warning(f"no cvar named {name} yet, so {quoted(text)} is held until it appears{near}")
        else:
            self._cvars.create(name, text)
            self._engine.log.warning(f"{name} was not a cvar, so it is now a user cvar{near}")
        self._store(call, name, text)
        return text

    def _change(self, call: Call, variable: Variable, text: str, sliding: bool = False) -> Job[Any]:
        before = variable.type.format(variable.value)
        if sliding:
            self._cvars.edit(variable, text)
        else:
            self._edit(call, variable, text)
        after = variable.type.format(variable.value)
        last = self.undoable[-1] if self.undoable else None
        if last is not None and last.sliding and last.name == variable.name:
            before = self.undoable.pop().before
        if before != after and CvarFlag.TEMPORARY not in variable.flags:
            self.undoable.append(_Change(variable.name, before, after, sliding))
            self.redoable.clear()
        yield from self.sync()
        return variable.value

    def _restore(self, call: Call, name: str, text: str) -> Job[str]:
        yield from self.sync()
        self._edit(call, self._cvars.require(name), text)
        return f"{name} is {quote(text)}"

    def _edit(self, call: Call, variable: Variable, text: str) -> None:
        self._cvars.edit(variable, text)
        if CvarFlag.TEMPORARY not in variable.flags:
            overridden = variable.name in self._cvars.overrides
            self._store(call, variable.name, variable.type.format(variable.value) if overridden else None)

    def _store(self, call: Call, name: str, text: str | None) -> None:
        if call.source is not Source.COMMAND_LINE:
            self.keep(name, text)

"""The commands that read and change cvars, with undo."""

from dataclasses import replace
from typing import Any

from ...core.commands.parser import Statement, quote
from ...core.commands.registry import Call, CvarName, CvarValue, Source, command
from ...core.cvars.names import ambiguity
from ...core.cvars.number_file import NumberPlace
from ...core.cvars.overrides import Override
from ...core.cvars.value_types import Choice
from ...core.cvars.variable import CvarFlag, Variable
from ...core.engine import Engine
from ...core.errors import CommandError, quoted
from ...core.jobs import Job, Yield
from .configs import Configs
from .near_misses import near_miss
from .undo import Change, UndoStack

_MAX_HINTS = 20  # for one request, since each searches all the names


class CvarCommands:
    """Provides `get`, `set` and the other commands that change cvars."""

    def __init__(self, engine: Engine, configs: Configs, undo: UndoStack) -> None:
        self._undo = undo
        self._engine = engine
        self._cvars = engine.cvars
        self._configs = configs
        self._last_batch_edit: tuple[int, int, int] | None = None  # the buffer's serial, the run and the frame

    @command("get", at_line=True, show=repr)
    def get(self, name: CvarName) -> Job[Any]:
        """Show a cvar's value. Any unique dotted suffix of its name will do."""
        yield from self._engine.sync_cvars()
        return self._cvars.require(name).value

    @command("set", any_time=True, show=lambda _: "")
    def set(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """Change a cvar. At frame 0, a name that has not appeared yet is held until it does."""
        text = " ".join(value)
        if not name:
            raise CommandError("NAME is empty; usage: set NAME [VALUE...]")
        if self._engine.game is None and (self._engine.boot.busy or call.source is Source.CONFIG):
            return (yield from self._set_at_boot(call, name, text))
        yield from self._engine.until_between_frames()
        yield from self._sync_before_edit(call)
        variable = self._cvars.find(name)
        if variable is not None:
            return (yield from self._change(call, variable, text))
        if self._engine.frame and "." in name:
            self._cvars.require(name)
        self._refuse_near_miss(call, name)
        return self._set_unknown(call, name, text)

    @command("seta", any_time=True, show=lambda _: "")
    def set_archived(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """Like `set`, and mark the cvar `archive`, so that a standalone game keeps it."""
        result = yield from self.set(call, name, *value)
        variable = self._cvars.find(name)
        if variable is None:
            self._configs.keep(call, name, " ".join(value), archived=True)
        elif not variable.flags & (CvarFlag.TEMPORARY | CvarFlag.INIT):
            variable.flags |= CvarFlag.ARCHIVE
            self._store(call, variable)
        return result

    @command("setu", any_time=True, show=lambda _: "")
    @command("sets", any_time=True, show=lambda _: "")
    def set_shared(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """The same as `seta`, for configs from Doom 3 and Quake 3."""
        return (yield from self.set_archived(call, name, *value))

    @command("sett", any_time=True, show=lambda _: "")
    def set_for_tools(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """The same as `set`, for configs from Doom 3."""
        return (yield from self.set(call, name, *value))

    @command("setNumber", any_time=True, show=lambda _: "")
    def set_number(self, call: Call, name: CvarName, value: CvarValue, *place: str) -> Job[Any]:
        """Like `set`, for the number that was called NAME at PLACE, even after an edit. `writeConfig` writes these."""
        try:
            known = NumberPlace.from_words(place)
        except ValueError:
            raise CommandError(f"PLACE is not as `writeConfig` writes it; to set {name} by name, use `set`") from None
        if self._engine.game is not None:
            yield from self._engine.until_between_frames()
            yield from self._sync_before_edit(call)
        if self._engine.game is None or known.module not in self._cvars.numbers.files:
            self._cvars.overrides.placed.append((name, known, Override(value, config_line=call.config_line)))
            if self._engine.game is not None:
                self._engine.tuning.overrides.report_held(name, known)
            return value
        return (yield from self._change(call, self._cvars.require(self._cvars.numbers.name_at(name, known)), value))

    @command("slide", show=lambda _: "")
    def slide(self, call: Call, name: CvarName, *value: CvarValue) -> Job[Any]:
        """Like `set`, but not stored. `undo` takes back a run of these, and the `set` that ends it, as one change."""
        return (yield from self._change(call, self._cvars.require(name), " ".join(value), sliding=True))

    @command("reset")
    def reset(self, call: Call, name: CvarName) -> Job[Any]:
        """Put a cvar back to its default, or forget the stored value of a number that is gone."""
        yield from self._sync_before_edit(call)
        if name in self._engine.tuning.overrides.lost and self._cvars.get(name) is None:
            self._configs.keep(call, name, None, archived=True)
            return None
        variable = self._cvars.require(name)
        return (yield from self._change(call, variable, variable.type.format(variable.default)))

    @command("cvar_restart")
    def reset_all(self, call: Call) -> Job[None]:
        """Delete the user cvars and reset the rest, but for read-only and boot ones. See also `safe`."""
        yield from self._engine.sync_cvars()
        self._configs.forget_all(call)
        self._cvars.overrides.waiting.clear()
        self._cvars.overrides.placed.clear()
        for name in self._cvars.overrides_to_come():
            del self._cvars.overrides.in_force[name]
        batch = replace(call, in_batch=True)
        for variable in self._cvars.with_changed_numbers():
            # A hosted game's own changes to its variables are its state, and not for us to undo.
            is_changed = variable.name in self._cvars.overrides or (
                variable.value != variable.default and not variable.origin
            )
            if CvarFlag.USER in variable.flags:
                self._cvars.forget(variable)
            elif is_changed and not variable.flags & (CvarFlag.READONLY | CvarFlag.INIT):
                yield from self._change(batch, variable, variable.type.format(variable.default))
        yield from self._engine.sync_cvars()

    @command("safe", any_time=True)
    def safe(self, call: Call) -> None:
        """On the command line: boot without the stored cvars and binds. `cvar_restart` there does that too."""
        if call.source is not Source.COMMAND_LINE or call.file or call.client:
            raise CommandError("safe works only at boot: start with +safe")

    @command("toggle")
    def toggle(self, call: Call, name: CvarName, *values: CvarValue) -> Job[Any]:
        """Flip a cvar between 0 and 1, or 0 and one given value, or step it through several or its own list."""
        yield from self._engine.sync_cvars()
        variable = self._cvars.require(name)
        default_cycle = variable.type.completions() if isinstance(variable.type, Choice) else ("0", "1")
        cycle = values or tuple(default_cycle)
        if len(values) == 1:
            cycle = ("0", *values)
        try:
            parsed = [variable.type.parse(text) for text in cycle]
        except ValueError as error:
            raise CommandError(f"{variable.name}: {error}") from None
        following = parsed.index(variable.value) + 1 if variable.value in parsed else 0
        return (yield from self._change(call, variable, cycle[following % len(cycle)]))

    @command("undo")
    def undo(self, call: Call) -> Job[str]:
        """Take back the last change to a cvar, or the last `poke` or `unpoke`."""
        change = self._undo.undo()
        if not isinstance(change, Change):
            return (yield from change.undo())
        return (yield from self._restore(call, change, change.before))

    @command("redo")
    def redo(self, call: Call) -> Job[str]:
        """Make again the change that `undo` took back."""
        change = self._undo.redo()
        if not isinstance(change, Change):
            return (yield from change.redo())
        return (yield from self._restore(call, change, change.after))

    def _set_at_boot(self, call: Call, name: str, text: str) -> Job[Any]:
        """Handle a `set` that comes before the game has declared its cvars.

        A config's is applied or held at once. Any other is held, and answered when the game has loaded.
        """
        variable = self._cvars.find(name)
        is_engines = variable is not None and variable.is_engines
        if variable is not None and variable.group == "Files" and CvarFlag.INIT in variable.flags and call.file:
            raise CommandError(f"{variable.name} decides which configs run, so start with +set {variable.name} VALUE")
        if variable is not None and (call.source is Source.CONFIG):
            self._cvars.edit(variable, text, at_boot=True, config_line=call.config_line)
            return variable.value
        if call.source is Source.CONFIG:
            return self._set_unknown(call, name, text)
        if variable is not None and is_engines:
            variable.try_text(text)  # Boot needs it now, though the name may yet turn out to be the game's.
        overrides = self._cvars.overrides
        held = overrides.hold(name, Override(text, answered=True))
        yield from self._until_loaded()
        if self._engine.stop is not None:  # The commands behind this one are for that line, so they cannot wait.
            return text
        if variable is not None and is_engines:
            if not held.target:
                overrides.waiting.pop(name, None)
                self._cvars.edit(variable, text, at_boot=True)
                return variable.value
            variable.assign(variable.default)
        matches = self._cvars.matching(name)
        if held.target and matches not in ([held.target], []):
            # A name that was declared early took it, and a better match came later. Now that all are known, load again.
            overrides.take_back(held, matches[0] if len(matches) == 1 else None)
            self._engine.restart()
            yield from self._until_loaded()
        if len(matches) > 1:
            overrides.waiting.pop(name, None)
            raise CommandError(ambiguity(name, matches))
        if held.refusal:
            raise CommandError(held.refusal)
        if held.target:
            return held.value
        if variable is not None and variable is self._cvars.find(name):
            self._cvars.edit(variable, text)
            return text
        if overrides.waiting.get(name) is not held:
            return text
        if matches and self._cvars.numbers.file_of(matches[0]):
            del overrides.waiting[name]
            return (yield from self._set_number_after_boot(call, matches[0], text))
        try:
            self._refuse_near_miss(call, name)
        except CommandError:
            del overrides.waiting[name]
            raise
        return self._set_unknown(call, name, text)

    def _set_number_after_boot(self, call: Call, name: str, text: str) -> Job[Any]:
        """Set a number that was given by one word, which had to wait in case the game declared that word."""
        value = yield from self._change(call, self._cvars.require(name), text)
        if name in self._engine.tuning.notes:
            yield from self._engine.buffer.execute(Statement(("applyFromStart", name)), call)
        return value

    def _refuse_near_miss(self, call: Call, name: str) -> None:
        """Raise `CommandError` if NAME looks mistyped. A file may be another game's, so it gets only a warning."""
        if call.unknown is not None:
            return
        games = [variable.name for variable in self._cvars if CvarFlag.GAME in variable.flags]
        if hint := near_miss(name, games, self._cvars.numbers.listed(), self._engine.replay.versions.originals):
            raise CommandError(f"no cvar named {name}{hint}")

    def _sync_before_edit(self, call: Call) -> Job[None]:
        """Read the game's values, unless this edit directly follows another in a batch.

        A sync makes a hosted game scan all of its variables, which is too slow for each line of a long config.
        """
        engine = self._engine
        follows_an_edit = self._last_batch_edit == (engine.buffer.serial - 1, engine.run, engine.frame)
        if not (call.in_batch and follows_an_edit):
            with self._configs.postponing_writes():
                yield from engine.sync_cvars()
        if call.in_batch:
            self._last_batch_edit = (engine.buffer.serial, engine.run, engine.frame)

    def _hint(self, call: Call, name: str) -> str:
        call.scripting.hints_given += 1
        return self._cvars.near(name) if call.scripting.hints_given <= _MAX_HINTS else ""

    def _until_loaded(self) -> Job[None]:
        yield from self._engine.sync_cvars()
        while self._engine.is_booting:
            yield Yield.WAITING
            yield from self._engine.sync_cvars()

    def _set_unknown(self, call: Call, name: str, text: str) -> str:
        if "." in name:
            self._cvars.overrides.hold(name, Override(text, config_line=call.config_line))
        else:
            self._cvars.create(name, text, call.config_line)
        if call.unknown is not None:
            call.unknown.setdefault(name, call.where)
        elif "." in name:
            near = self._hint(call, name)
            self._engine.log.warning(f"no cvar named {name} yet, so {quoted(text)} is held until it appears{near}")
        else:
            self._engine.log.warning(f"{name} was not a cvar, so it is now a user cvar{self._hint(call, name)}")
        self._configs.keep(call, name, text, archived=False)
        return text

    def _change(self, call: Call, variable: Variable, text: str, sliding: bool = False) -> Job[Any]:
        variable = yield from self._between_frames(variable.name)
        if self._engine.replay.is_what_if:  # The game's own command. It must leave no override or undo step behind.
            variable.try_text(text)
            return variable.value
        before = variable.text
        self._cvars.edit(variable, text, at_boot=self._engine.game is None)  # A boot that failed can be mended.
        value = variable.value
        tuning = self._engine.tuning
        if not sliding:
            self._store(call, variable)
        change = Change(variable.name, before, variable.text, sliding, self._cvars.numbers.place_of(variable.name))
        if CvarFlag.TEMPORARY not in variable.flags:
            self._undo.record(change)
        if not call.in_batch:
            yield from self._engine.sync_cvars()
        if refusal := tuning.refusals.pop(variable.name, ""):
            yield from self._restore(call, change, before)
            self._undo.take_back(replace(change, before=before))  # Merging a slide has moved its `before`.
            raise CommandError(f"{variable.name}: {refusal}")
        if not (sliding or call.in_batch) and (reach := tuning.reaches.get(variable.name)):
            self._engine.log.write("notice", f"{variable.name} {reach}.")
        return value

    def _restore(self, call: Call, change: Change, text: str) -> Job[str]:
        yield from self._engine.sync_cvars()
        name = self._cvars.numbers.name_at(change.name, change.place)
        variable = yield from self._between_frames(name)
        self._cvars.edit(variable, text)
        self._store(call, variable)
        return f"{name} is {quote(text)}"

    def _between_frames(self, name: str) -> Job[Variable]:
        """Wait for the end of any frame that began during a sync, and look NAME up again."""
        yield from self._engine.until_between_frames()
        return self._cvars.require(name)

    def _store(self, call: Call, variable: Variable) -> None:
        if CvarFlag.TEMPORARY not in variable.flags:
            archived = CvarFlag.ARCHIVE in variable.flags
            self._configs.keep(call, variable.name, self._configs.text_to_keep(variable), archived)

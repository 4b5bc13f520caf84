"""Keeps the game's breakpoints the same as the editor's. Those that come before the launch wait for it."""

import itertools
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from framescope.engine.core.errors import CommandError
from framescope.engine.core.jobs import Job
from framescope.engine.debugger.queries import BreakOptions

from .arguments import SetBreakpoints, SetDataBreakpoints, SetExceptionBreakpoints, SourceBreakpoint, handles
from .editor import Editor
from .game import Game
from .wire import Json

EXCEPTION_FILTERS = [
    {
        "filter": "raised",
        "label": "Raised Exceptions",
        "description": "Stop where an exception is raised, even if the game catches it",
        "supportsCondition": True,
        "conditionDescription": "Only these classes, such as KeyError, IndexError",
    },
    {
        "filter": "uncaught",
        "label": "Uncaught Exceptions",
        "description": "Stop when the game crashes",
        "default": True,
    },
]

Command = tuple[str, ...]


@dataclass
class _Wanted:
    """One of the editor's breakpoints."""

    id: int
    commands: tuple[Command, ...]  # that set it
    error: str = ""
    place: Json = field(default_factory=dict)  # its source and its line, as the editor has them
    numbers: list[int] | None = None  # the game's for it, once it is set


class Breakpoints:
    """Handles the requests that set breakpoints. Each replaces a whole group, such as those of one file."""

    def __init__(self, editor: Editor, game: Game) -> None:
        self.are_ignored = False
        self.stops_at_crash = True
        self._editor = editor
        self._game = game
        self._groups: dict[Hashable, list[_Wanted]] = {}
        self._ids = itertools.count(1)

    @handles("setBreakpoints", ordered=True)
    def set_at_lines(self, arguments: SetBreakpoints) -> Job[Json]:
        if not arguments.source.path:
            raise CommandError("a breakpoint can be set only in a file that has been saved")
        file = self._editor.path_to_ours(arguments.source.path)
        given = arguments.breakpoints or [SourceBreakpoint(line=line) for line in arguments.lines]
        wanted = []
        for each in given:
            options = BreakOptions(
                each.condition or "", each.hit_condition or "", each.log_message or "", is_saved=True
            )
            command = "breakAt", f"{file}:{self._editor.line_to_ours(each.line)} {options}"
            place = {"source": self._editor.source(file), "line": each.line}
            wanted.append(_Wanted(next(self._ids), (command,), place=place))
        return (yield from self._replace(("file", file), wanted))

    @handles("setExceptionBreakpoints", ordered=True)
    def set_on_exceptions(self, arguments: SetExceptionBreakpoints) -> Job[Json]:
        filters = [(name, "") for name in arguments.filters]
        filters += [(options.filter_id, options.condition or "") for options in arguments.filter_options]
        self.stops_at_crash = any(name == "uncaught" for name, _ in filters)
        wanted = []
        for name, classes in filters:
            commands = [("breakOnRaise", each) for each in classes.replace(",", " ").split() or [""]]
            error = "" if name in ("raised", "uncaught") else f"there is no filter named {name}"
            wanted.append(_Wanted(next(self._ids), tuple(commands) if name == "raised" else (), error))
        return (yield from self._replace("exceptions", wanted))

    @handles("setDataBreakpoints", ordered=True)
    def set_on_data(self, arguments: SetDataBreakpoints) -> Job[Json]:
        wanted = []
        for each in arguments.breakpoints:
            command = "breakOnChange", f"{each.data_id} {BreakOptions(each.condition or '', each.hit_condition or '')}"
            error = "" if each.access_type in (None, "write") else "only a write that changes the value can be watched"
            wanted.append(_Wanted(next(self._ids), (command,), error))
        return (yield from self._replace("data", wanted))

    def set_in_new_game(self) -> Job[None]:
        """Set all the breakpoints in a game that has just been connected to, and tell the editor how that went."""
        self._groups.pop("data", None)  # They were on another game's objects.
        for wanted in self._all():
            wanted.numbers = None
            yield from self._set(wanted)
            self._editor.event("breakpoint", {"reason": "changed", "breakpoint": self._described(wanted)})

    def numbers(self) -> set[int]:
        """Return the game's numbers for all the editor's breakpoints."""
        return {number for wanted in self._all() for number in wanted.numbers or ()}

    def ids_of(self, number: int) -> list[int]:
        """Return the editor's ids for the game's breakpoint NUMBER."""
        return [wanted.id for wanted in self._all() if number in (wanted.numbers or ())]

    def _all(self) -> list[_Wanted]:
        return [wanted for group in self._groups.values() for wanted in group]

    def _replace(self, group: Hashable, wanted: Sequence[_Wanted]) -> Job[Json]:
        """Make WANTED the breakpoints of GROUP. One that is as it was is left alone, and so keeps its hits."""
        before = self.numbers()
        earlier = {old.commands: old for old in self._groups.get(group, ()) if old.commands and not old.error}
        present = self._groups[group] = [new if new.error else earlier.pop(new.commands, new) for new in wanted]
        if self._game.connection is not None:
            for each in present:
                if each.numbers is None:
                    yield from self._set(each)
            for number in before - self.numbers():
                with suppress(CommandError):  # It has been removed in the inspector.
                    yield from self._game.do("unbreak", str(number))
        return {"breakpoints": [self._described(each) for each in present]}

    def _set(self, wanted: _Wanted) -> Job[None]:
        wanted.numbers = []
        if self.are_ignored:
            wanted.error = "the game was started without debugging"
        try:
            for command in () if wanted.error else wanted.commands:
                added = yield from self._game.do(*command)
                wanted.numbers.append(added["number"])
                if "line" in added:
                    wanted.place["line"] = self._editor.line_to_theirs(added["line"])
        except CommandError as error:
            wanted.error = str(error)

    def _described(self, wanted: _Wanted) -> Json:
        described = {"id": wanted.id, "verified": wanted.numbers is not None and not wanted.error, **wanted.place}
        if wanted.error:
            return {**described, "message": wanted.error, "reason": "failed"}
        if wanted.numbers is None:
            return {**described, "message": "the game has not been launched yet", "reason": "pending"}
        return described

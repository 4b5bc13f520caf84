"""Declares commands and looks them up. A handler's signature is its parser, and its docstring is its help.

A parameter is a `str`, `int`, `float`, `bool` or `Literal`, perhaps with a default, or `*words`. A first parameter of
type `Call` is filled in by the engine. A handler that needs time is a generator (see `jobs`).
"""

import inspect
import typing
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar

from ..cvars.value_types import Boolean, Choice, Integer, Number, ValueType
from ..errors import CommandError
from .parser import Statement

Handler = TypeVar("Handler", bound=Callable[..., Any])

# What a text argument names, for completion. An `Expression` is the rest of the statement, as typed.
Expression = Annotated[str, "expression"]
SourceLine = Annotated[str, "source line"]  # The same, for a FILE:LINE and perhaps an expression for that line.
StackLevel = Annotated[int, "stack level"]  # of the function in which the command's expression is evaluated
CvarName = Annotated[str, "cvar"]
CvarValue = Annotated[str, "value"]
CommandName = Annotated[str, "command"]
KeyName = Annotated[str, "key"]
FileName = Annotated[str, "file"]
DeclType = Annotated[str, "decl type"]
MapName = Annotated[str, "map"]
MenuName = Annotated[str, "menu"]
SoundName = Annotated[str, "sound"]
PresetName = Annotated[str, "preset"]
SaveName = Annotated[str, "save"]

_TYPES = {str: ValueType(), int: Integer(), float: Number(), bool: Boolean()}


class Source(StrEnum):
    """Where a command came from. Each source has its own ordered queue."""

    COMMAND_LINE = "command line"
    CONSOLE = "console"
    PANELS = "panels"
    TRANSPORT = "transport"
    VIEWPORT = "viewport"
    CONFIG = "config"  # the files that run at boot
    BINDS = "binds"
    GAME = "game"  # its code and its menus


@dataclass(eq=False)
class Client:
    """An attached inspector. It has command queues of its own."""

    folder: Path | None = None  # where it was started, if that is on this machine
    is_headless: bool = False
    has_quit: bool = False


@dataclass
class Scripting:
    """The state that all the scripts of one request share."""

    appended: "deque[tuple[Sequence[Statement], Call]]" = field(default_factory=deque)  # by `vstr`
    scripts_run: int = 0
    characters_run: int = 0
    hints_given: int = 0  # searches for similar names


@dataclass(frozen=True)
class Call:
    """The context of a running command: who sent it, and from which file and line."""

    source: Source
    client: Client | None = None
    scripts: tuple[str, ...] = ()  # the files and cvars that `exec` and `vstr` are in the middle of
    file: str = ""
    line: int = 0
    folder: str = ""  # that file's, if it is on the search path
    unknown: dict[str, str] | None = None  # Collects a file's unknown names, each with its file and line.
    is_archive: bool = False
    in_batch: bool = False  # It is part of a file or a preset, which syncs the cvars with the game when it ends.
    scripting: Scripting = field(default_factory=Scripting)

    @property
    def where(self) -> str:
        """The file and line, or "" for a command that is not in a file."""
        return f"{self.file}:{self.line}" if self.file else ""

    @property
    def config_line(self) -> str:
        """The file and line if they are in one of the game's own configs, else "". The archive is the user's."""
        return self.where if self.source is Source.CONFIG and not self.is_archive else ""

    @property
    def is_stored(self) -> bool:
        """Whether its changes are the user's own, to be kept for the next run."""
        return self.source not in (Source.COMMAND_LINE, Source.CONFIG)


@dataclass(frozen=True)
class Parameter:
    """One parameter of a command. Its role says how it is completed."""

    name: str
    type: ValueType
    role: str
    required: bool
    repeats: bool

    @property
    def usage(self) -> str:
        word = "|".join(self.type.completions()) if isinstance(self.type, Choice) else self.name.upper()
        if self.repeats:
            word += "..."
        return word if self.required else f"[{word}]"


@dataclass(frozen=True)
class Options:
    """The arguments that were given to `@command`."""

    name: str
    any_time: bool
    interrupts: bool
    at_line: bool
    show: Callable[[Any], str] | None


@dataclass(frozen=True)
class Shown:
    """A command's result with its text, for a text that says more than the result holds."""

    result: Any
    text: str


def command(
    name: str,
    *,
    any_time: bool = False,
    interrupts: bool = False,
    at_line: bool = False,
    show: Callable[[Any], str] | None = None,
) -> Callable[[Handler], Handler]:
    """Mark a method as a command.

    Commands run between frames, unless ANY_TIME; with AT_LINE, also while a frame is stopped at a line.
    One that INTERRUPTS overtakes a queue that is held up. SHOW turns the result into text for people.
    """

    def mark(handler: Handler) -> Handler:
        options = Options(name, any_time or interrupts, interrupts, at_line, show)
        vars(handler).setdefault("command_options", []).append(options)
        return handler

    return mark


class Command:
    """A registered command, which converts words to its handler's arguments."""

    def __init__(self, handler: Callable[..., Any], options: Options) -> None:
        self.name = options.name
        self.options = options
        self.help = inspect.getdoc(handler) or ""
        if not self.help:
            raise TypeError(f"command {self.name} has no docstring")
        self._handler = handler
        declared = list(inspect.signature(handler).parameters.values())
        self._wants_call = bool(declared) and declared[0].annotation is Call
        if self._wants_call:
            del declared[0]
        self.parameters = [_parameter(parameter) for parameter in declared]
        takes_rest = [parameter.role in ("expression", "source line") for parameter in self.parameters]
        self.expression_index = takes_rest.index(True) if any(takes_rest) else None

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(parameter.usage for parameter in self.parameters)])

    def parameter_at(self, index: int) -> Parameter | None:
        """Return the parameter that takes word number INDEX, or None if there are too many words."""
        if index < len(self.parameters):
            return self.parameters[index]
        return self.parameters[-1] if self.parameters and self.parameters[-1].repeats else None

    def invoke(self, call: Call, words: Sequence[str]) -> Any:
        """Convert WORDS and call the handler. Raise `CommandError` if they do not fit."""
        before = self.expression_index
        if before is not None and len(words) > before:
            words = [*words[:before], " ".join(words[before:])]
        if len(words) < sum(parameter.required for parameter in self.parameters):
            raise CommandError(f"{self.parameters[len(words)].name.upper()} is missing; usage: {self.usage}")
        arguments: list[Any] = [call] if self._wants_call else []
        for index, word in enumerate(words):
            parameter = self.parameter_at(index)
            if parameter is None:
                raise CommandError(f"too many arguments; usage: {self.usage}")
            try:
                arguments.append(parameter.type.parse(word))
            except ValueError as error:
                raise CommandError(f"{self.name} {parameter.name.upper()}: {error}") from None
        return self._handler(*arguments)


class Commands:
    """The registry of commands. Names ignore case."""

    def __init__(self) -> None:
        self._by_name: dict[str, Command] = {}

    def __iter__(self) -> Iterator[Command]:
        return iter(sorted(self._by_name.values(), key=lambda entry: entry.name.lower()))

    def add_from(self, provider: object) -> int:
        """Register PROVIDER's marked methods, and return how many are new. The first to take a name keeps it."""
        before = len(self._by_name)
        for attribute, function in vars(type(provider)).items():
            for options in getattr(function, "command_options", ()):
                self._by_name.setdefault(options.name.lower(), Command(getattr(provider, attribute), options))
        return len(self._by_name) - before

    def find(self, name: str) -> Command | None:
        return self._by_name.get(name.lower())

    def expression_index(self, name: str) -> int | None:
        """Return how many arguments of the command NAME come before its expression, or None if it takes none."""
        found = self.find(name)
        return None if found is None else found.expression_index


def _parameter(declared: inspect.Parameter) -> Parameter:
    annotation = declared.annotation
    role = ""
    if typing.get_origin(annotation) in (UnionType, typing.Union):
        (annotation,) = (option for option in typing.get_args(annotation) if option is not NoneType)
    if typing.get_origin(annotation) is Annotated:
        annotation, role = typing.get_args(annotation)
    is_choice = typing.get_origin(annotation) is Literal
    value_type = Choice(typing.get_args(annotation)) if is_choice else _TYPES.get(annotation)
    if value_type is None:
        raise TypeError(f"a command's parameter cannot be {declared}")
    repeats = declared.kind is declared.VAR_POSITIONAL
    name = declared.name.removesuffix("_")  # `from_` stands for a name that Python reserves.
    return Parameter(name, value_type, role, declared.default is declared.empty and not repeats, repeats)


def facts_text(facts: dict[str, Any]) -> str:
    """Format a dict as `name: value` lines, for use as a command's `show`."""
    return "\n".join(f"{name}: {value}" for name, value in facts.items())

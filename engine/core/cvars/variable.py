"""Defines a console variable (cvar). One declaration holds its default, limits, help and flags."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, Generic, NamedTuple, TypeVar

from ...probe.source.lines import Span
from .value_types import Choice, Integer, Number, ValueType, type_of

T = TypeVar("T")

_NAME = re.compile(r"[^\W\d][\w.]*")


class CvarFlag(Flag):
    """Says who may change a cvar, and whether it is stored."""

    ARCHIVE = auto()  # kept between runs of a standalone game
    READONLY = auto()  # only code changes it
    INIT = auto()  # can be set only at boot
    USER = auto()  # made by `set`, not declared
    TEMPORARY = auto()  # never stored
    GAME = auto()  # the game's, so it goes when the game is unloaded


class Literal(NamedTuple):
    """Where a cvar's value is written, in its file as the game loaded it."""

    file: str
    line: int
    digest: str
    spans: tuple[Span, ...]  # one, or one for each component; none if the value is computed

    @classmethod
    def at(cls, file: str, line: int, digest: str, spans: Sequence[Sequence[int]]) -> "Literal":
        """Make one from SPANS that may have come as lists."""
        return cls(file, line, digest, tuple((span[0], span[1], span[2], span[3]) for span in spans))


@dataclass(eq=False)
class Variable:
    """A cvar as the engine keeps it. Game code has only the `Cvar` handle."""

    name: str
    default: Any
    type: ValueType
    help: str = ""
    group: str = ""
    minimum: float | None = None
    maximum: float | None = None
    flags: CvarFlag = field(default_factory=lambda: CvarFlag(0))
    literals: tuple[Literal, ...] = ()  # none if it is declared, and not found in the source
    on_change: Callable[[Any], object] | None = None
    on_code_edit: Callable[["Variable"], None] | None = None
    on_written: Callable[[Any], None] = lambda value: None  # to the source, which makes it the default
    label: str = ""  # what a list calls it, if not by its name
    expression: int = 0  # a hash of what the source assigns to a hosted game's constant; 0 if that is not known
    modified: bool = True
    value: Any = field(init=False)

    def __post_init__(self) -> None:
        self.value = self.default

    def clamp(self, value: Any) -> Any:
        """Return VALUE, moved to within the cvar's limits."""
        if self.minimum is not None and value < self.minimum:
            return self.minimum
        if self.maximum is not None and value > self.maximum:
            return self.maximum
        return value

    @property
    def text(self) -> str:
        return self.type.format(self.value)

    @property
    def origin(self) -> str:
        """The file and line of its literal, or ""."""
        return f"{self.literals[0].file}:{self.literals[0].line}" if self.literals else ""

    @property
    def is_engines(self) -> bool:
        return not self.flags & (CvarFlag.USER | CvarFlag.GAME)

    @property
    def flag_names(self) -> tuple[str, ...]:
        """The names of the flags that users see."""
        return tuple(str(flag.name).lower() for flag in self.flags & ~CvarFlag.GAME)

    def try_text(self, text: str) -> None:
        """Assign TEXT if it parses, and silently do nothing if it does not."""
        with suppress(ValueError):
            self.assign(self.clamp(self.type.parse(text)))

    def assign(self, value: Any) -> None:
        """Set the value, with no checks, and call `on_change`."""
        self.modified = self.modified or value != self.value
        self.value = value
        if self.on_change is not None:
            self.on_change(value)


class CvarGroup(list[Variable]):
    """A subsystem's own cvars, declared beside the code that reads them."""

    def __init__(self, heading: str) -> None:
        self._heading = heading

    def add(
        self,
        name: str,
        default: Any,
        help: str,
        *,
        limits: tuple[float | None, float | None] = (None, None),
        choices: Sequence[Any] = (),
        flags: CvarFlag | None = None,
        on_change: Callable[[Any], object] | None = None,
    ) -> Variable:
        """Declare a cvar in this group, and return it. Its type is that of DEFAULT, unless there are CHOICES."""
        value_type = Choice(tuple(choices)) if choices else type_of(default)
        self.append(
            Variable(name, default, value_type, help, self._heading, *limits, flags or CvarFlag(0), (), on_change)
        )
        return self[-1]


_registrars: list[Callable[[Variable], Variable]] = []


@contextmanager
def declaring_into(register: Callable[[Variable], Variable]) -> Iterator[None]:
    """Send each `Cvar` that is created meanwhile to REGISTER. A game declares cvars with no engine at hand."""
    _registrars.append(register)
    try:
        yield
    finally:
        _registrars.pop()


class Cvar(Generic[T]):
    """A value that can be changed while the game runs. Its type is that of DEFAULT."""

    def __init__(
        self,
        name: str,
        default: T,
        *,
        min: float | None = None,
        max: float | None = None,
        choices: Sequence[T] | None = None,
        help: str = "",
        group: str = "",
        archive: bool = False,
        readonly: bool = False,
        init: bool = False,
    ) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(f"a cvar's name is letters, digits, '_' and '.', and starts with a letter; got {name!r}")
        flags = CvarFlag.GAME
        for is_set, flag in ((archive, CvarFlag.ARCHIVE), (readonly, CvarFlag.READONLY), (init, CvarFlag.INIT)):
            if is_set:
                flags |= flag
        try:
            value_type = Choice(tuple(choices)) if choices else type_of(default)
            variable = Variable(name, value_type.accept(default), value_type, str(help), group or "Game", flags=flags)
            _set_range(variable, min, max)
        except ValueError as error:
            raise ValueError(f"cvar {name}: {error}") from None
        self._variable = _registrars[-1](variable) if _registrars else variable

    @property
    def name(self) -> str:
        return self._variable.name

    @property
    def value(self) -> T:
        value: T = self._variable.value
        return value

    @value.setter
    def value(self, value: T) -> None:
        variable = self._variable
        before = variable.value
        variable.assign(variable.clamp(variable.type.accept(value)))
        if variable.on_code_edit is not None and variable.value != before:
            variable.on_code_edit(variable)

    @property
    def default(self) -> T:
        default: T = self._variable.default
        return default

    @property
    def modified(self) -> bool:
        """True at first and after each change, until the game sets it to False."""
        return self._variable.modified

    @modified.setter
    def modified(self, modified: bool) -> None:
        self._variable.modified = modified

    def __repr__(self) -> str:
        return f"Cvar({self.name!r}, {self.value!r})"


def _set_range(variable: Variable, minimum: float | None, maximum: float | None) -> None:
    if minimum is None and maximum is None:
        return
    if not isinstance(variable.type, Integer | Number):
        raise ValueError("only a number can have a min or max")
    variable.minimum, variable.maximum = (
        None if end is None else variable.type.accept(end) for end in (minimum, maximum)
    )
    if minimum is not None and maximum is not None and minimum > maximum:
        raise ValueError(f"min {minimum} is above max {maximum}")
    if variable.clamp(variable.default) != variable.default:
        raise ValueError(f"the default {variable.default} is outside its range")

"""The arguments of each request, and the decorator that declares its handler. Other fields are ignored."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

from msgspec import Meta, Struct

Method = TypeVar("Method", bound=Callable[..., Any])

_Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Arguments(Struct, rename="camel", kw_only=True):
    """The base of the others, and the type for a request whose arguments do not matter."""


class Handler(NamedTuple):
    """A method that answers one kind of request. It returns the response's body, or a job that does."""

    method: Callable[[Any], Any]
    arguments: type[Arguments]
    is_ordered: bool


def handles(command: str, *, ordered: bool = False) -> Callable[[Method], Method]:
    """Mark a method as the handler of COMMAND. An ORDERED request waits for the ordered ones before it."""

    def mark(method: Method) -> Method:
        vars(method)["handled"] = command, ordered
        return method

    return mark


def handlers_of(provider: object) -> dict[str, Handler]:
    """Return PROVIDER's marked methods, by their commands."""
    handlers = {}
    for name, function in vars(type(provider)).items():
        if hasattr(function, "handled"):
            command, is_ordered = function.handled
            method = getattr(provider, name)
            (parameter,) = inspect.signature(method).parameters.values()
            handlers[command] = Handler(method, parameter.annotation, is_ordered)
    return handlers


class Initialize(Arguments):
    lines_start_at1: bool = True
    columns_start_at1: bool = True
    path_format: str = "path"
    supports_variable_paging: bool = False
    supports_progress_reporting: bool = False
    supports_invalidated_event: bool = False


class Launch(Arguments):
    program: str | None = None
    module: str | None = None
    args: tuple[str, ...] = ()
    cwd: str | None = None
    env: dict[str, str] | None = None
    python: str | None = None
    toolkit: str | None = None
    replay: str | None = None
    seed: int | None = None
    headless: bool = False
    stop_on_entry: bool = False
    no_debug: bool = False


class Attach(Arguments):
    port: Annotated[int, Meta(gt=0, lt=65536)] | None = None
    token_file: str | None = None


class Restart(Arguments):
    arguments: Launch | None = None


class Disconnect(Arguments):
    suspend_debuggee: bool = False


class Cancel(Arguments):
    progress_id: str | None = None


class Source(Arguments):
    path: str | None = None
    source_reference: int = 0


class SourceBreakpoint(Arguments):
    line: _Count
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None


class SetBreakpoints(Arguments):
    source: Source
    breakpoints: list[SourceBreakpoint] | None = None
    lines: tuple[_Count, ...] = ()  # in place of `breakpoints`, from older editors


class FilterOptions(Arguments):
    filter_id: str
    condition: str | None = None


class SetExceptionBreakpoints(Arguments):
    filters: tuple[str, ...] = ()
    filter_options: tuple[FilterOptions, ...] = ()


class DataBreakpointInfo(Arguments):
    name: str
    variables_reference: int = 0
    frame_id: int | None = None


class DataBreakpoint(Arguments):
    data_id: str
    access_type: str | None = None
    condition: str | None = None
    hit_condition: str | None = None


class SetDataBreakpoints(Arguments):
    breakpoints: list[DataBreakpoint]


class StackTrace(Arguments):
    start_frame: _Count = 0
    levels: _Count = 0


class GetSource(Arguments):
    source_reference: int = 0
    source: Source | None = None


class Scopes(Arguments):
    frame_id: int


class Variables(Arguments):
    variables_reference: int
    filter: str | None = None
    start: _Count = 0
    count: _Count = 0


class SetVariable(Arguments):
    variables_reference: int
    name: str
    value: str


class Evaluate(Arguments):
    expression: str
    frame_id: int | None = None
    context: str | None = None


class SetExpression(Arguments):
    expression: str
    value: str
    frame_id: int | None = None


class Completions(Arguments):
    text: str
    column: _Count
    line: _Count | None = None

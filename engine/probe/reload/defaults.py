"""Reads and replaces default arguments, including those of the constructors of dataclasses and named tuples."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any


def replace_default(
    function: FunctionType, argument: str, old: Any, new: Any, write: Callable[[Any, str, Any], None] = setattr
) -> None:
    """Change the default of ARGUMENT to NEW if it is OLD. WRITE sets the function's attribute."""
    code = function.__code__
    positional = function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(positional) : code.co_argcount]
    if argument in names:
        pairs = zip(names, positional, strict=True)
        values = tuple(new if name == argument and value is old else value for name, value in pairs)
        write(function, "__defaults__", values)
    elif function.__kwdefaults__ and function.__kwdefaults__.get(argument, function) is old:
        write(function, "__kwdefaults__", {**function.__kwdefaults__, argument: new})


def is_slot(owner: type, attribute: str) -> bool:
    """Return whether ATTRIBUTE is a field whose default is stored only in the constructor.

    The fields of a `NamedTuple`, and of a dataclass with slots, are like that.
    """
    return _constructor(owner) is not None and hasattr(type(vars(owner).get(attribute)), "__get__")


def class_value(owner: type, attribute: str) -> Any:
    """Return the value that the body of OWNER gave ATTRIBUTE."""
    constructor = _constructor(owner)
    if constructor is None or not is_slot(owner, attribute):
        return vars(owner).get(attribute)
    return default_of(constructor, attribute)


def default_of(function: FunctionType, argument: str) -> Any:
    """Return the default of ARGUMENT, or None if it has none."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
    return {**defaults, **(function.__kwdefaults__ or {})}.get(argument)


def follow_in_constructors(owner: type, attribute: str, old: Any, new: Any) -> None:
    """Replace OLD by NEW as the default of ATTRIBUTE in the generated constructors."""
    for constructor in constructors(owner, attribute):
        replace_default(constructor, attribute, old, new)


def constructors(owner: type, attribute: str) -> Iterator[FunctionType]:
    """Yield the generated constructors of OWNER and of the subclasses that inherit ATTRIBUTE."""
    if (constructor := _constructor(owner)) is not None:
        yield constructor
    subclasses: list[type] = type.__subclasses__(owner)
    for subclass in subclasses:
        if attribute not in vars(subclass):
            yield from constructors(subclass, attribute)


def _constructor(owner: type) -> FunctionType | None:
    """Return the constructor that was generated for a named tuple or a dataclass, or None for any other class."""
    members = vars(owner)
    constructor = None
    if "_field_defaults" in members:
        constructor = getattr(members.get("__new__"), "__func__", None)
    elif "__dataclass_fields__" in members:
        constructor = members.get("__init__")
    return constructor if isinstance(constructor, FunctionType) else None

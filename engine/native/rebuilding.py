"""Tells pickle how to copy an object of a game's class attribute by attribute, without calling the game's code.

A game's own `__getstate__`, `__reduce__` and the like are written for its saves, and may leave things out.
"""

import _random
import copyreg
import functools
import pickle
import sys
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

_PICKLE_HOOKS = (
    "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__getnewargs_ex__", "__getnewargs__",
)  # fmt: skip
_ALSO_CALLED_BY_PICKLE = ("__new__", "__getattribute__", "__getattr__", "__setattr__", "__class__")
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8  # bits of `type.__flags__`


def _fill_dict(base: Any, instance: Any, items: list[tuple[Any, Any]]) -> None:
    for key, value in items:
        base.__setitem__(instance, key, value)


def _fill_defaultdict(instance: Any, contents: tuple[Any, list[tuple[Any, Any]]]) -> None:
    defaultdict.__init__(instance, *contents)


def _fill_deque(instance: Any, contents: tuple[list[Any], int | None]) -> None:
    deque.__init__(instance, *contents)


# For each built-in base that can change: how to read its contents, and how to fill an empty one with them.
_MUTABLE: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], object]]] = {
    list: (list.copy, list.extend),
    set: (lambda value: list(set.__iter__(value)), set.update),
    bytearray: (bytearray.copy, bytearray.extend),
    dict: (lambda value: list(dict.items(value)), functools.partial(_fill_dict, dict)),
    OrderedDict: (lambda value: list(OrderedDict.items(value)), functools.partial(_fill_dict, OrderedDict)),
    defaultdict: (lambda value: (value.default_factory, list(dict.items(value))), _fill_defaultdict),
    deque: (lambda value: (list(deque.__iter__(value)), value.maxlen), _fill_deque),
    _random.Random: (_random.Random.getstate, _random.Random.setstate),
}
# For each that cannot: the arguments of its `__new__`.
_IMMUTABLE: dict[type, Callable[[Any], tuple[Any, ...]]] = {
    object: lambda _: (),
    frozenset: lambda value: (list(frozenset.__iter__(value)),),
    **{base: vars(base)["__getnewargs__"] for base in (tuple, int, float, complex, str, bytes)},
}


class _Layout(NamedTuple):
    """Where the instances of one class keep their state."""

    base: Any  # the class written in C that holds all but the attributes
    dict_descriptor: Any  # None if instances have no `__dict__`
    slots: list[types.MemberDescriptorType]
    is_plain: bool  # whether pickle's own way, which is quicker, calls nothing of the game's


class Rebuilder:
    """Makes the reduce values for one copy of a game's state."""

    def __init__(self, modules: Collection[str]) -> None:
        """MODULES are the game's own."""
        self._modules = modules
        self._layouts: dict[int, _Layout | None] = {}
        self.dispatch_table = {
            kind: reducer for kind, reducer in copyreg.dispatch_table.items() if not self._is_games(reducer)
        }

    def reduce(self, value: Any) -> tuple[Any, ...] | None:
        """Return a reduce value for a whole copy of VALUE, or None if pickle's own way gives one."""
        kind = type(value)
        if id(kind) not in self._layouts:
            self._layouts[id(kind)] = self._layout_of(kind)
        if (layout := self._layouts[id(kind)]) is None:
            return None
        attributes = None if layout.dict_descriptor is None else layout.dict_descriptor.__get__(value)
        # The references are the object's, ours and the argument. With more, it shares its `__dict__`.
        if layout.is_plain and (attributes is None or sys.getrefcount(attributes) <= 3):
            return None
        slots = filled_slots(value, layout.slots)
        make, arguments, fill, contents = _reduce_base(value, layout.base)
        return make, arguments, (fill, contents, layout.dict_descriptor, attributes, slots), None, None, _set_state

    def _layout_of(self, kind: type) -> _Layout | None:
        """Return KIND's layout, or None for a library's class whose way of pickling the game has not replaced."""
        namespaces = [vars(base) for base in kind.__mro__[:-1]]
        hooks = [namespace[name] for namespace in namespaces for name in _PICKLE_HOOKS if name in namespace]
        if not any(map(self._is_games, (*kind.__mro__, *hooks))):
            return None
        base: Any = kind
        while _is_written_in_python(base):
            base = base.__base__
        is_plain = (
            base is object
            and not hooks
            and kind not in self.dispatch_table
            and not any(name in namespace for namespace in namespaces for name in _ALSO_CALLED_BY_PICKLE)
        )
        descriptors = (types.GetSetDescriptorType, types.MemberDescriptorType)
        dicts = [namespace["__dict__"] for namespace in namespaces if type(namespace.get("__dict__")) in descriptors]
        if kind.__dictoffset__ and not dicts:
            raise pickle.PicklingError(f"cannot copy a {kind.__name__}, which hides its __dict__")
        return _Layout(base, dicts[0] if dicts else None, slots_of(kind), is_plain)

    def _is_games(self, code: Any) -> bool:
        code = code.func if isinstance(code, functools.partial) else code
        return getattr(code, "__module__", None) in self._modules


def slots_of(kind: type) -> list[types.MemberDescriptorType]:
    """Return the descriptors of the `__slots__` of KIND and its bases."""
    namespaces = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
    return [
        member
        for namespace in namespaces
        for member in namespace.values()
        if type(member) is types.MemberDescriptorType
    ]


def filled_slots(value: Any, slots: list[types.MemberDescriptorType]) -> list[tuple[types.MemberDescriptorType, Any]]:
    """Return those of SLOTS that hold something in VALUE, each with what it holds."""
    filled = []
    for slot in slots:
        with suppress(AttributeError):
            filled.append((slot, slot.__get__(value)))
    return filled


def _is_written_in_python(kind: type) -> bool:
    has_c_constructor = type(vars(kind).get("__new__")) is types.BuiltinFunctionType
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and not has_c_constructor


def _reduce_base(value: Any, base: Any) -> tuple[Any, tuple[Any, ...], Any, Any]:
    """Return how to make the part of VALUE that BASE holds: a function, its arguments, a filler and its contents."""
    kind = type(value)
    if base in _IMMUTABLE:
        return _new, (base, kind, _IMMUTABLE[base](value)), None, None
    if base in _MUTABLE:
        read, fill = _MUTABLE[base]
        return _new, (base, kind, ()), fill, read(value)
    make, arguments, *rest = _reduce_in_c(value, base)
    state = rest[0] if rest else None
    if make is kind:
        make = _construct
        arguments = (base, kind, arguments)
    elif not any(argument is kind for argument in arguments):
        raise pickle.PicklingError(f"a copy of a {kind.__name__} would be a plain {base.__name__}")
    # A dict only repeats the attributes, which are copied anyway.
    is_needed = state is not None and type(state) is not dict
    return make, arguments, base.__setstate__ if is_needed else None, state if is_needed else None


def _reduce_in_c(value: Any, base: type) -> tuple[Any, ...]:
    for namespace in map(vars, base.__mro__[:-1]):
        if "__reduce_ex__" in namespace and "__reduce__" not in namespace:
            return tuple(namespace["__reduce_ex__"](value, pickle.HIGHEST_PROTOCOL))
        if "__reduce__" in namespace:
            return tuple(namespace["__reduce__"](value))
    raise pickle.PicklingError(f"cannot copy a {type(value).__name__}, which is a {base.__name__}")


def _new(base: Any, kind: type, arguments: tuple[Any, ...]) -> Any:
    return base.__new__(kind, *arguments)


def _construct(base: Any, kind: type, arguments: tuple[Any, ...]) -> Any:
    instance = base.__new__(kind, *arguments)
    if base.__init__ is not object.__init__:
        base.__init__(instance, *arguments)
    return instance


def _set_state(instance: Any, state: tuple[Any, ...]) -> None:
    fill, contents, dict_descriptor, attributes, slots = state
    if type(dict_descriptor) is types.GetSetDescriptorType:
        dict_descriptor.__set__(instance, attributes)  # The dict itself, which others may share.
    elif dict_descriptor is not None:
        dict_descriptor.__get__(instance).update(attributes)
    for slot, value in slots:
        slot.__set__(instance, value)
    if fill is not None:
        fill(instance, contents)

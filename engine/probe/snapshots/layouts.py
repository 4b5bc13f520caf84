"""Decides what a snapshot keeps of each object, going by its type and by whose code that type comes from."""

from __future__ import annotations

import enum
import sys
import threading
import types
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from ..determinism import stable_hash
from .cpython import attributes
from .cpython.memory import ids_of
from .glm_types import GLM_PACKAGES, glm_parts
from .numpy_types import numpy_parts
from .parts import Attributes, Derived, Mortal, Part, Plain, Reference, Requirement, SomeAttributes
from .special_parts import (
    Chosen,
    ChosenAttributes,
    ChosenGlobals,
    ChosenVariables,
    ClassAttributes,
    Globals,
    OwnGlobals,
    SerialNumber,
    is_permanent,
)
from .standard_types import TypeTable, standard_parts

_OUR_PACKAGE = __name__.partition(".")[0]
_BUNDLED_GAMES = f"{_OUR_PACKAGE}.resources."
# Their modules hold only code, settings and caches. Their objects are still kept, if a game has any.
_STATELESS_LIBRARIES = frozenset((
    "numpy", "scipy", "numba", "llvmlite", "PIL", "yaml", "typing_extensions", "six", "pkg_resources", "setuptools",
    "packaging", "cffi", "_cffi_backend", "pycparser", *GLM_PACKAGES,
))  # fmt: skip
# Their objects are the process's services, or descriptions that never change.
_UNKEPT_PACKAGES = frozenset((
    "logging", "typing", "_typing", "typing_extensions", "__future__", "pathlib", "os", "_sitebuiltins", "importlib",
    "_frozen_importlib", "_frozen_importlib_external", "inspect", "dataclasses", "annotationlib", "numba",
))  # fmt: skip
# The standard packages whose objects are plain data, and so count in a digest.
_DATA_PACKAGES = frozenset((
    "builtins", "collections", "types", "array", "random", "_random", "fractions", "decimal", "datetime", "numpy",
    *GLM_PACKAGES,
))  # fmt: skip
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8  # bits of `type.__flags__`
_WHEN_FREED = "and a snapshot would keep it from being freed"

# These bypass a game's metaclass.
_flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__
_base_of: Callable[[type], Any] = vars(type)["__base__"].__get__
_mro_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
_namespace_of: Callable[[type], Any] = vars(type)["__dict__"].__get__
_dict_offset_of: Callable[[type], int] = vars(type)["__dictoffset__"].__get__
_globals_of: Callable[[Any], dict[str, Any]] = vars(types.ModuleType)["__dict__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__


class Owner(enum.Enum):
    """Whose code a module, class or function is."""

    GAME = enum.auto()
    LIBRARY = enum.auto()  # one whose modules may hold some of the game's state
    STATELESS = enum.auto()  # the standard library, and others whose modules do not
    US = enum.auto()


class Layout(NamedTuple):
    """What is kept of some objects."""

    parts: Sequence[Part] = ()
    is_hashed: bool = False  # whether a digest looks inside them


class Surroundings(NamedTuple):
    """What a snapshot must know of the toolkit, or of the engine for a native game."""

    types: TypeTable = lambda base: None
    packages: Collection[str] = ()  # the toolkit's, whose modules hold nothing that the hooks do not
    keeps_libraries: bool = True  # False where the game shares its libraries with the engine
    is_ours_kept: Callable[[type], bool] = lambda kind: False  # for one of our classes: whether its objects are state
    may_be_weakly_held: Callable[[object], bool] = lambda value: False  # by our hooks, which the game cannot tell
    # For a toolkit that takes no snapshots: the attributes of a class's objects that are to be left out of a digest.
    unhashed_attributes: Callable[[type], Collection[str]] = lambda kind: ()
    is_opaque: Callable[[type], bool] = lambda kind: False  # It hashes by serial number, but a digest leaves it out.


_NOTHING = Layout()
_FUNCTION_PARTS: list[Part] = [
    *(Reference(name, vars(types.FunctionType)[name]) for name in ("__defaults__", "__kwdefaults__", "__closure__")),
    Attributes(types.FunctionType, vars(types.FunctionType)["__dict__"], may_be_inline=False),
]
_LOOSE_FUNCTION_PARTS: list[Part] = [*_FUNCTION_PARTS, Derived(lambda function: [function.__globals__])]
_CLASS_PARTS: list[Part] = [ClassAttributes(), Derived(lambda kind: _mro_of(kind)[1:-1])]
_GLOBALS_PARTS: list[Part] = [Globals()]


def module_of(kind: type) -> str:
    name = _namespace_of(kind).get("__module__") if _flags_of(kind) & _HEAP_TYPE else kind.__module__
    return name if type(name) is str else "builtins"


class Layouts:
    """Gives each object its layout. It lasts for the run, and `begin_walk` tells it of the game's present modules."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._own_names: set[str] = set()
        self._namespaces: dict[int, Layout] = {}  # by id
        self._by_type: dict[int, tuple[weakref.ref[type], Layout]] = {}  # by id
        self._unkept: set[int] = set()
        self._loose: set[int] = set()  # the namespaces that this walk has met, and that are no roots

    def begin_walk(self, own: Sequence[tuple[str, dict[str, Any]]]) -> None:
        """Take note of the names and namespaces of the game's OWN modules."""
        self._namespaces = {id(namespace): Layout(_GLOBALS_PARTS, is_hashed=True) for _, namespace in own}
        self._loose = set()
        self._own_names = {name for name, _ in own} | {str(namespace.get("__name__")) for _, namespace in own}
        streams = (sys.stdin, sys.stdout, sys.stderr, sys.__stdin__, sys.__stdout__, sys.__stderr__)
        self._unkept = set(map(id, (*streams, sys.modules, sys.meta_path, threading.main_thread())))

    def leave_out_imported(self, namespace: dict[str, Any], modules: Sequence[str]) -> None:
        """Keep out of this walk's digest what NAMESPACE has taken with `import *` from the libraries among MODULES.

        OpenGL has thousands of names, which would take longer than all the rest, and differ from system to system.
        """
        libraries = [name for name in modules if name in sys.modules and name not in self._own_names]
        if imported := [getattr(sys.modules[name], "__dict__", {}) for name in libraries]:
            self._namespaces[id(namespace)] = Layout([OwnGlobals(imported)], is_hashed=True)

    def add_namespace(self, namespace: dict[str, Any]) -> None:
        """Treat the dict NAMESPACE as the variables of a library's module."""
        self._namespaces.setdefault(id(namespace), Layout(_GLOBALS_PARTS))

    def owner_of(self, module: str) -> Owner:
        """Return whose the MODULE of that name is."""
        if module in self._own_names or module.startswith(_BUNDLED_GAMES):
            return Owner.GAME
        package = module.partition(".")[0]
        if package == _OUR_PACKAGE:
            return Owner.US
        if package in sys.stdlib_module_names or package in _STATELESS_LIBRARIES:
            return Owner.STATELESS
        is_kept = self._surroundings.keeps_libraries and package not in self._surroundings.packages
        return Owner.LIBRARY if is_kept else Owner.STATELESS

    def sort(self, kind: type, objects: list[Any]) -> list[tuple[Layout, list[Any]]]:
        """Divide OBJECTS, which are all of the type KIND, by their layouts."""
        choose: Callable[[Any], Layout]
        if issubclass(kind, type):
            choose = self._of_class
        elif kind is types.FunctionType:
            choose = self._of_function
        elif issubclass(kind, types.ModuleType):
            choose = self._of_module
        else:
            usual = self._of_instances(kind)
            ids = ids_of(objects)
            if self._unkept.isdisjoint(ids) and (kind is not dict or self._namespaces.keys().isdisjoint(ids)):
                return [(usual, objects)]
            choose = lambda each: _NOTHING if id(each) in self._unkept else self._namespaces.get(id(each), usual)  # noqa: E731
        groups: dict[tuple[int, bool], tuple[Layout, list[Any]]] = {}
        for each in objects:
            layout = choose(each)
            groups.setdefault((id(layout.parts), layout.is_hashed), (layout, []))[1].append(each)
        return list(groups.values())

    def _of_code(self, module: str, parts: list[Part]) -> Layout:
        owner = self.owner_of(module)
        return Layout(parts, owner is Owner.GAME) if owner in (Owner.GAME, Owner.LIBRARY) else _NOTHING

    def _of_class(self, kind: type) -> Layout:
        return _NOTHING if _flags_of(kind) & _IMMUTABLE_TYPE else self._of_code(module_of(kind), _CLASS_PARTS)

    def _of_function(self, function: types.FunctionType) -> Layout:
        module = str(function.__globals__.get("__name__"))
        if self._is_loose(function.__globals__):
            self.add_namespace(function.__globals__)
            self._loose.add(id(function.__globals__))
            return Layout(_LOOSE_FUNCTION_PARTS)
        # A standard decorator's wrapper may be the only way to one of the game's functions.
        if function.__closure__ and self.owner_of(module) is Owner.STATELESS and "__wrapped__" in vars(function):
            return Layout(_FUNCTION_PARTS[-1:])
        return self._of_code(module, _FUNCTION_PARTS)

    def _of_module(self, module: Any) -> Layout:
        """The namespace of a module is a root of the walk, unless the game has made the module by itself."""
        namespace = _globals_of(module)
        if not self._is_loose(namespace):
            return _NOTHING
        self._namespaces[id(namespace)] = Layout(_GLOBALS_PARTS, is_hashed=True)
        self._loose.add(id(namespace))
        return _LOOSE_MODULE

    def _is_loose(self, namespace: dict[str, Any]) -> bool:
        """Return whether NAMESPACE is one that no import has made, such as a level's that was run with `exec`."""
        if id(namespace) in self._namespaces:
            return id(namespace) in self._loose
        package = str(namespace.get("__name__")).partition(".")[0]
        return package not in sys.modules and package not in sys.stdlib_module_names and package != _OUR_PACKAGE

    def _of_instances(self, kind: type) -> Layout:
        entry = self._by_type.get(id(kind))
        if entry is None or entry[0]() is not kind:
            entry = self._by_type[id(kind)] = weakref.ref(kind), self._work_out(kind)
        return entry[1]

    def _work_out(self, kind: type) -> Layout:
        if kind is Chosen:
            return Layout([ChosenAttributes()], is_hashed=True)
        if kind is ChosenGlobals:
            return Layout([ChosenVariables()])
        owner = self.owner_of(module_of(kind))
        package = module_of(kind).partition(".")[0]
        if owner is Owner.US and not self._surroundings.is_ours_kept(kind):
            return _NOTHING
        if owner is Owner.STATELESS and package in _UNKEPT_PACKAGES:
            return _NOTHING
        base = kind
        while _is_written_in_python(base):
            base = _base_of(base)
        own_parts = self._parts_in_c(base)
        if own_parts is None:
            problem = f"is a {module_of(base)}.{name_of(base)}, whose state is hidden in C".replace("builtins.", "")
            own_parts = [Requirement(lambda _: problem)]
        is_counted = stable_hash.is_counted(kind)
        attribute_parts = _attribute_parts(kind, base, self._surroundings.unhashed_attributes(kind))
        parts = [*_requirements(kind), *attribute_parts, *own_parts]
        # A library's object may hold an address or the real time, which the game's author can do nothing about.
        is_data = owner is Owner.STATELESS and (package in _DATA_PACKAGES or package in self._surroundings.packages)
        is_hashed = owner is Owner.GAME or is_data or (is_counted and not self._surroundings.is_opaque(kind))
        return Layout([*parts, SerialNumber()] if is_counted else parts, is_hashed)

    def _parts_in_c(self, base: type) -> Sequence[Part] | None:
        if base is weakref.ref:
            return [Requirement(self._weakly_held, Mortal)]
        for table in (self._surroundings.types, numpy_parts, glm_parts, standard_parts):
            if (parts := table(base)) is not None:
                return parts
        return None

    def _weakly_held(self, reference: weakref.ref[Any]) -> str:
        value = weakref.ref.__call__(reference)
        is_pool = name_of(type(value)) == "ThreadPoolExecutor"  # Keeping it alive only keeps its idle threads.
        if value is None or is_pool or is_permanent(value) or self._surroundings.may_be_weakly_held(value):
            return ""
        return f"is a weak reference to a {name_of(type(value))}, {_WHEN_FREED}"


_LOOSE_MODULE = Layout([Derived(lambda module: [_globals_of(module)])], is_hashed=True)


def _is_written_in_python(kind: type) -> bool:
    has_c_constructor = type(_namespace_of(kind).get("__new__")) is types.BuiltinFunctionType
    if _flags_of(kind) & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE or has_c_constructor:
        return False
    # An extension may make a heap type too, but its objects are larger than a class statement could make them.
    members = [each for each in _namespace_of(kind).values() if type(each) is types.MemberDescriptorType]
    room = len(members) if "__slots__" in _namespace_of(kind) else 0
    room += sum(name in _namespace_of(kind) for name in ("__dict__", "__weakref__")) or 2 * (not room)
    size_of = vars(type)["__basicsize__"].__get__
    return bool(size_of(kind) - size_of(_base_of(kind)) <= (room + 2) * 8)


def _requirements(kind: type) -> list[Part]:
    """Return the parts that may refuse an object of the class KIND, whatever it is written in."""
    if issubclass(kind, threading.Thread):
        return [Plain("ident", lambda thread: thread._ident is None)]  # One that has started cannot start again.
    finalizers = (_namespace_of(each).get("__del__") for each in _mro_of(kind))
    if any(type(finalizer) is types.FunctionType for finalizer in finalizers) or issubclass(kind, weakref.finalize):
        return [Requirement(lambda _: f"is a {name_of(kind)}, which has a finalizer, {_WHEN_FREED}", Mortal)]
    return []


def _attribute_parts(kind: type, base: type, left_out: Collection[str]) -> list[Part]:
    """Return the parts for KIND's slots and `__dict__`, without the names LEFT_OUT. BASE is its nearest class in C."""
    namespaces = [_namespace_of(each) for each in _mro_of(kind)]
    parts: list[Part] = [
        Reference(name, member)
        for namespace in namespaces
        if "__slots__" in namespace
        for name, member in namespace.items()
        if type(member) is types.MemberDescriptorType and name == member.__name__ and name not in left_out
    ]
    if not _dict_offset_of(kind):
        return parts
    descriptor_types = (types.GetSetDescriptorType, types.MemberDescriptorType)
    descriptors = [each["__dict__"] for each in namespaces if type(each.get("__dict__")) in descriptor_types]
    may_be_inline = base is object and not parts and attributes.may_be_inline(_flags_of(kind))
    whole = Attributes(kind, descriptors[0] if descriptors else attributes.ANY_DICT, may_be_inline)
    return [*parts, SomeAttributes(whole, left_out) if left_out else whole]

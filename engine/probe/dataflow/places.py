"""Finds the live places that a variable of the source stands for, and reads and writes them without the game's code."""

from __future__ import annotations

import ast
import gc
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from types import CodeType, CoroutineType, FrameType, FunctionType, GeneratorType, MemberDescriptorType
from typing import Any, NamedTuple

from ..dataflow.flow import ANY, Copy
from ..dataflow.program import Program, Variable
from ..objects.scope import Scope, Variables, variables_of
from ..objects.type_adapters import PathStep, adapter_of, count_of, fields_of, items_of, stored_in
from ..reload.changes import MISSING, ancestors, is_class, members, module_name_of
from ..reload.codebase import Codebase
from ..reload.defaults import class_value, default_of, follow_in_constructors, is_slot, replace_default
from ..reload.reachability import reachable

_AXES = {"x": 0, "y": 1}
_RECT_FIELDS = {"left": 0, "top": 1, "w": 2, "width": 2, "h": 3, "height": 3}


class Place(NamedTuple):
    """Somewhere in the running game that holds a value."""

    read: Callable[[], Any]  # It gives `MISSING` if there is nothing there.
    write: Callable[[Any], object] | None  # None if it cannot be changed
    container: Any  # the nearest object around it that can be changed, or the name of a namespace
    steps: tuple[PathStep, ...]  # from the container
    instance: Any = None  # whose attribute it is in, if it was found by its class

    @property
    def key(self) -> object:
        """A value that is equal for two ways to the same place."""
        return place_key(self.container, self.steps)

    def may_hold(self, copy: Copy) -> bool:
        """Rule most copies out by their last step alone, which needs no search of the live objects."""
        kind, key = (("attr", copy.variable.name), *copy.trail.path)[-1]
        own_kind, own_key = self.steps[-1]
        if own_kind == "attr":
            return kind == "attr" and str(own_key).endswith(key)  # Python puts the class's name before a private one.
        return kind != "item" or key == own_key or (type(key) is int and key < 0)


def place_key(container: Any, steps: tuple[PathStep, ...]) -> object:
    return container if type(container) is str else id(container), steps


class LiveGame:
    """The objects and the running functions of the game at one moment."""

    def __init__(self, program: Program, codebase: Codebase, scope: Scope, stack: Sequence[FrameType]) -> None:
        self.program = program
        self.codebase = codebase
        self.stack = stack
        self._scope = scope
        self._distances: dict[tuple[int, ast.ClassDef], int | None] = {}

    def places(self, variable: Variable, path: tuple[PathStep, ...]) -> list[Place]:
        """Return what PATH leads to from each live VARIABLE."""
        return _along(list(self._roots(variable)), path)

    @staticmethod
    def places_in(instance: Any, name: str, path: tuple[PathStep, ...]) -> list[Place]:
        """Return what PATH leads to from the attribute NAME of one INSTANCE."""
        return _along([_attribute(instance, name)._replace(instance=instance)], path)

    def instances(self, definition: ast.ClassDef) -> list[Any]:
        """Return the instances of a class and of its subclasses."""
        batches = (batch for batch in self._batches if self.distance(type(batch[0]), definition) is not None)
        return [instance for batch in batches for instance in batch]

    def is_reachable(self, value: Any) -> bool:
        """Return whether the game still holds VALUE, which is no number or text."""
        return any(other is value for other in self._of_type(type(value)))

    def distance(self, kind: type, definition: ast.ClassDef) -> int | None:
        """Return how far along the bases of KIND the class of DEFINITION is: 0 for KIND itself, None if it is not."""
        key = id(kind), definition
        if key not in self._distances:
            module_name = self.program.index_of(definition).module.namespace.get("__name__")
            wanted = module_name, self.program.qualified_name(definition)
            names = ((module_name_of(base), vars(type)["__qualname__"].__get__(base)) for base in ancestors(kind))
            self._distances[key] = next((index for index, name in enumerate(names) if name == wanted), None)
        return self._distances[key]

    def is_code_of(self, code: CodeType, scope: Any) -> bool:
        """Return whether CODE was compiled from the function or module SCOPE, in this version or an earlier one."""
        if code.co_filename != self.program.index_of(scope).module.file:
            return False
        if isinstance(scope, ast.Module):
            return code.co_name == "<module>"
        first_line = min(node.lineno for node in (scope, *getattr(scope, "decorator_list", ())))
        is_named = code.co_name == getattr(scope, "name", "<lambda>")
        return is_named and self.codebase.current_line(code, code.co_firstlineno) == first_line

    @cached_property
    def _batches(self) -> list[list[Any]]:
        modules = self.codebase.modules
        mappings = [*map(variables_of, self._scope.namespaces), *(module.namespace for module in modules)]
        roots = [value for mapping in mappings for name, value in list(mapping.items()) if name != "__builtins__"]
        return [batch for batch, _ in reachable([(roots, "")], modules)]

    def _of_type(self, kind: type) -> list[Any]:
        return [value for batch in self._batches if type(batch[0]) is kind for value in batch]

    def _roots(self, variable: Variable) -> Iterator[Place]:
        kind, owner, name = variable
        if kind in ("instance", "class") and name.startswith("__") and not name.endswith("__"):
            name = f"_{owner.name.lstrip('_')}{name}"
        steps = (("attr", name),)
        if kind == "global":
            module = self.program.index_of(owner).module
            namespace = module.namespace
            label = str(namespace.get("__name__"))
            yield Place(partial(namespace.get, name, MISSING), partial(namespace.__setitem__, name), label, steps)
        elif kind == "instance":
            yield from (_attribute(instance, name)._replace(instance=instance) for instance in self.instances(owner))
        elif kind == "class":
            classes = (value for batch in self._batches if is_class(batch[0]) for value in batch)
            for found in (value for value in classes if self.distance(value, owner) == 0):
                yield Place(partial(class_value, found, name), partial(_set_in_class, found, name), found, steps)
        elif kind == "default":
            for function in self._functions():
                if self.is_code_of(function.__code__, owner):
                    yield Place(
                        partial(default_of, function, name), partial(_set_default, function, name), function, steps
                    )
        else:
            yield from self._locals(owner, name)

    def _functions(self) -> list[FunctionType]:
        wrappers = [*self._of_type(staticmethod), *self._of_type(classmethod)]
        wrapped = (value for value in gc.get_referents(*wrappers) if type(value) is FunctionType)
        return [*self._of_type(FunctionType), *wrapped]

    def _locals(self, function: Any, name: str) -> Iterator[Place]:
        """Yield the variable NAME of each call of FUNCTION that is running, is suspended or has left a closure."""
        steps = (("attr", name),)
        for depth, frame in enumerate(self._scope.frames):
            if self.is_code_of(frame.f_code, function):
                yield _local(self._scope.stack[depth], name, f"call {depth}")
        is_suspendable = isinstance(function, ast.AsyncFunctionDef)
        inner = list(ast.walk(function))[1:]
        if is_suspendable or any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in inner):
            for generator in (*self._of_type(GeneratorType), *self._of_type(CoroutineType)):
                held = generator.gi_frame if type(generator) is GeneratorType else generator.cr_frame
                if held is not None and held not in self._scope.frames and self.is_code_of(held.f_code, function):
                    yield _local(Variables(held.f_locals, held), name, generator)
        for nested in (node for node in inner if isinstance(node, (ast.FunctionDef, ast.Lambda))):
            for closure in self._functions():
                code = closure.__code__
                if name in code.co_freevars and closure.__closure__ and self.is_code_of(code, nested):
                    cell = closure.__closure__[code.co_freevars.index(name)]
                    yield Place(partial(_in_cell, cell), partial(setattr, cell, "cell_contents"), closure, steps)


def _along(places: list[Place], path: tuple[PathStep, ...]) -> list[Place]:
    for step in path:
        places = [inner for place in places for inner in places_inside(place, step)]
    return places


def _local(variables: Variables, name: str, container: Any) -> Place:
    def read() -> Any:
        return variables_of(variables).get(name, MISSING)

    return Place(read, partial(setattr, variables, name), container, (("attr", name),))


def _in_cell(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _set_default(function: FunctionType, name: str, value: Any) -> None:
    replace_default(function, name, default_of(function, name), value)


def _set_in_class(owner: type, name: str, value: Any) -> None:
    old = class_value(owner, name)
    if not is_slot(owner, name):
        type.__setattr__(owner, name, value)
    follow_in_constructors(owner, name, old, value)


def _attribute(owner: Any, name: str) -> Place:
    """Return the place of an attribute in the object's own storage, so that no property and no `__setattr__` runs."""
    steps = (("attr", name),)
    member: Any = next((members(base)[name] for base in ancestors(type(owner)) if name in members(base)), None)

    def read_field() -> Any:
        return fields_of(owner).get(name, MISSING)

    if type(member) is MemberDescriptorType:
        return Place(read_field, partial(member.__set__, owner), owner, steps)
    if issubclass(type(owner), tuple):
        return Place(read_field, None, owner, steps)
    stored = stored_in(owner)
    return Place(partial(stored.get, name, MISSING), partial(stored.__setitem__, name), owner, steps)


def places_inside(place: Place, step: PathStep) -> Iterator[Place]:
    """Yield the places that STEP leads to from what is at PLACE."""
    container = place.read()
    kind, key = step
    adapter = adapter_of(container)
    if container is MISSING:
        yield place
    elif kind == "attr" and adapter.numbers is None:
        if not is_class(container):
            yield _attribute(container, key)._replace(instance=place.instance)
    elif adapter.numbers is not None:
        fields = _AXES | _RECT_FIELDS if adapter.shape == "rect" else _AXES
        position = fields.get(key, -1) if kind == "attr" else key
        if kind != "any" and position in range(len(adapter.numbers(container))):
            read = partial(_number_at, adapter.numbers, container, position)
            write = partial(operator.setitem, container, position)
            yield Place(read, write, container, (("item", position),), place.instance)
    elif adapter.shape == "{:}":
        keys = list(dict.keys(container)) if kind != "item" else [key] if dict.__contains__(container, key) else []
        for found in keys[key : key + 1] if kind == "value" else keys:
            read = partial(dict.get, container, found, MISSING)
            write = partial(dict.__setitem__, container, found)
            yield Place(read, write, container, (("item", found),), place.instance)
    elif step == ANY or type(key) is int:
        count = count_of(container)
        positions = range(count) if step == ANY else range(count)[key : key + 1 or None]
        for position, (_, item) in enumerate(items_of(container, positions.start, positions.stop), positions.start):
            yield _item(place, container, position, item)


def _item(place: Place, container: Any, position: int, item: Any) -> Place:
    step = ("item", position)
    if issubclass(type(container), list):
        read = partial(list.__getitem__, container, position)
        return Place(read, partial(list.__setitem__, container, position), container, (step,), place.instance)
    if not issubclass(type(container), tuple) or place.write is None:
        return Place(lambda: item, None, container, (step,), place.instance)
    write_whole = place.write

    def write(value: Any) -> None:
        items = list(tuple.__iter__(place.read()))
        items[position] = value
        write_whole(tuple.__new__(type(container), items))

    steps = (*place.steps, step)
    return Place(lambda: tuple.__getitem__(place.read(), position), write, place.container, steps, place.instance)


def _number_at(numbers: Callable[[Any], list[Any]], container: Any, position: int) -> Any:
    return numbers(container)[position]

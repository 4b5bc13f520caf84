"""Follows a value through the source, to find the variables that may hold a copy of it and the places that use it up.

It reads no live object, so it only says where to look. `reach` then checks each place against the running game.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..dataflow.program import ADDERS, Function, Program, Variable, has_decorator, is_named_tuple, parameters_of
from ..numbers.sites import last_name, literal_value
from ..objects.type_adapters import PathStep
from ..source.instrument import FUNCTIONS, written_defaults

ANY: PathStep = ("any", None)  # each item of a container

_MAX_STEPS = 2000
_MAX_PATH_LENGTH = 6
_MAX_CALL_DEPTH = 5
_COPIERS = frozenset(("float", "int", "list", "tuple", "dict", "copy", "deepcopy", "sorted", "reversed"))
_VECTORS = frozenset(("Vector2", "Vector3", "Rect", "FRect", "Color", "vec", "vec2", "vector"))
_GROUPS = frozenset(("Group", "GroupSingle", "LayeredUpdates", "RenderUpdates", "RenderPlain"))
_LISTS = (ast.List, ast.ListComp)
_LIBRARY_FIELDS = frozenset(
    [
        "x",
        "y",
        "w",
        "h",
        "width",
        "height",
        "size",
        "left",
        "right",
        "top",
        "bottom",
        "center",
        "pos",
        "type",
        "key",
        "value",
        "name",
    ]
)


class Trail(NamedTuple):
    """How the value has come to an expression."""

    path: tuple[PathStep, ...] = ()  # from what the expression gives to the value inside it
    calls: tuple[ast.Call, ...] = ()  # that it was passed into, outermost first
    owner: ast.ClassDef | None = None  # the class that `self` is known to be of
    maker: ast.Call | None = None  # the call that makes that `self`
    conditions: tuple[tuple[str, Any], ...] = ()  # It was looked up by these attributes of `self`, with these keys.
    conversion: type | None = None  # `int` or `float`, if it has passed through one
    is_latest: bool = False  # It is known to have replaced what the object's constructor stored.

    def inside(self, *steps: PathStep) -> Trail:
        return self._replace(path=(*steps, *self.path))

    def rest(self, *steps: PathStep) -> Trail:
        """Return the trail with STEPS in place of the first step of its path."""
        return self._replace(path=(*steps, *self.path[1:]))


class Copy(NamedTuple):
    """A variable that the value is stored in."""

    variable: Variable
    trail: Trail
    node: ast.AST  # that stores it


class Use(NamedTuple):
    """A place where something is computed from the value."""

    node: ast.AST
    trail: Trail


class Flow:
    """The copies and the uses of one value."""

    def __init__(self, program: Program) -> None:
        self.copies: list[Copy] = []
        self.uses: list[Use] = []
        self._program = program
        self._pending: list[tuple[ast.AST, Trail]] = []
        self._seen: set[object] = set()

    def from_nodes(self, *nodes: ast.AST, path: tuple[PathStep, ...] = ()) -> Flow:
        """Follow what NODES evaluate to, or what PATH leads to from that."""
        for node in nodes:
            self._push(node, Trail(path, conditions=tuple(self._conditions_around(node))))
        return self._run()

    def from_variable(self, variable: Variable) -> Flow:
        """Follow what a module or a class has stored in VARIABLE."""
        self._keep(variable, Trail(), variable.owner)
        return self._run()

    def _run(self) -> Flow:
        for node, trail in self._pending:  # It grows meanwhile.
            self._follow(node, trail)
        return self

    def _is_new(self, place: object, trail: Trail) -> bool:
        if len(self._seen) > _MAX_STEPS or len(trail.path) > _MAX_PATH_LENGTH or (place, trail) in self._seen:
            return False
        self._seen.add((place, trail))
        return True

    def _push(self, node: ast.AST, trail: Trail) -> None:
        if self._is_new(node, trail):
            self._pending.append((node, trail))

    def _use(self, node: ast.AST, trail: Trail) -> None:
        """Note a use, unless NODE gives a dict or an object, which is most likely just passed along."""
        if all(kind == "item" and type(key) is int for kind, key in trail.path):
            self.uses.append(Use(node, trail))

    # From an expression to the one around it.

    def _follow(self, node: Any, trail: Trail) -> None:
        parent = self._program.parent(node)
        match parent:
            case ast.Assign(targets=targets):
                for target in targets:
                    self._store(target, trail)
            case ast.AnnAssign(target=target):
                self._store(target, trail)
            case ast.AugAssign(op=ast.Add(), target=target) if trail.path and isinstance(node, _LISTS):
                self._store(target, trail.rest(ANY))
            case ast.NamedExpr(target=target):
                self._store(target, trail)
                self._push(parent, trail)
            case ast.Dict(values=values) if node in values:
                position = values.index(node)
                key = parent.keys[position]
                self._push(parent, trail if key is None else trail.inside(_step_to(key) or ("value", position)))
            case ast.List(elts=items) | ast.Tuple(elts=items):
                position = items.index(node)
                is_shifted = any(isinstance(item, ast.Starred) for item in items[:position])
                self._push(parent, trail.inside(ANY if is_shifted else ("item", position)))
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() | ast.SetComp() | ast.Set():
                self._push(parent, trail.inside(ANY))
            case ast.IfExp(test=test) if node is not test:
                self._push(parent, trail)
            case ast.BoolOp() | ast.Await():
                self._push(parent, trail)
            case ast.BinOp(op=ast.Add() | ast.Mult()) if trail.path and isinstance(node, _LISTS):
                self._push(parent, trail.rest(ANY))
            case ast.Subscript(value=value, ctx=ast.Load()) if node is value and trail.path:
                self._look_up(parent, parent.slice, trail)
            case ast.Attribute() if trail.path:
                self._follow_method(parent, trail)
            case ast.For() | ast.comprehension() if trail.path and node is parent.iter:
                if trail.path[0] == ANY or type(trail.path[0][1]) is int:
                    self._store(parent.target, trail.rest())
            case ast.Call() | ast.keyword() | ast.Starred():
                self._pass(node, parent, trail)
            case ast.arguments():
                function = self._program.parent(parent)
                name = next(name for name, default in written_defaults(parent).items() if default is node)
                self.copies.append(Copy(Variable("default", function, name), trail, node))
                self._keep(Variable("local", function, name), trail, node)
                for owner, call in self._calls_without(function, name):
                    self._keep(Variable("local", function, name), trail._replace(owner=owner, maker=call), node)
            case ast.Lambda() if getattr(self._program.parent(parent), "arg", "") == "default_factory":
                self._push(parent, trail)
            case ast.Return():
                self._return(self._program.scope_of(parent), trail)
            case ast.Expr() | ast.Subscript(ctx=ast.Store() | ast.Del()):
                pass
            case _:
                self._use(node, trail)

    def _look_up(self, result: ast.AST, key: ast.expr, trail: Trail) -> None:
        """Follow the value out of its container, if KEY may be the one that it is under."""
        first = trail.path[0]
        step = _step_to(key)
        if isinstance(key, ast.Slice):
            self._push(result, trail.rest(ANY))
        elif step is None and first[0] == "item" and (selector := self._attribute_equal_to(key)):
            self._push(result, trail.rest()._replace(conditions=(*trail.conditions, (selector, first[1]))))
        elif first[0] != "attr" and (step is None or first[0] != "item" or step == first):
            self._push(result, trail.rest())

    def _attribute_equal_to(self, key: ast.expr) -> str:
        """Return the attribute of `self` that holds KEY, as after `self.kind = kind`, or ""."""
        program = self._program
        if isinstance(key, ast.Attribute):
            return key.attr if program.class_of_self(key.value) else ""
        reads = self._program.reads_of(program.variable_of(key)) if isinstance(key, ast.Name) else ()
        for parent in map(program.parent, reads):
            target = parent.targets[0] if isinstance(parent, ast.Assign) else None
            if isinstance(target, ast.Attribute) and program.class_of_self(target.value):
                return target.attr
        return ""

    def _conditions_around(self, node: ast.AST) -> Iterator[tuple[str, Any]]:
        """Yield what is known of `self` where NODE runs, as under `if self.kind == "bat":`."""
        for outer in self._program.ancestors(node):
            match outer:
                case ast.If(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[ast.Constant(value=key)])):
                    is_set_up = self._program.is_set_up(self._program.scope_of(outer))
                    if is_set_up and node in outer.body and (selector := self._attribute_equal_to(left)):
                        yield selector, key
            node = outer

    def _follow_method(self, attribute: ast.Attribute, trail: Trail) -> None:
        """Follow the value through an attribute of the container that it is in."""
        call = self._program.parent(attribute)
        is_called = isinstance(call, ast.Call) and call.func is attribute
        if is_called and attribute.attr == "get" and call.args:
            self._look_up(call, call.args[0], trail)
        elif is_called and attribute.attr == "copy":
            self._push(call, trail)
        elif is_called and attribute.attr == "values":
            self._push(call, trail.rest(ANY))
        elif is_called and attribute.attr == "items":
            self._push(call, trail.rest(ANY, ("item", 1)))

    def _return(self, function: Any, trail: Trail) -> None:
        if trail.calls:
            self._push(trail.calls[-1], trail._replace(calls=trail.calls[:-1]))
        elif isinstance(function, FUNCTIONS):
            for call in self._program.calls_of(function.name):
                self._push(call, Trail(trail.path, conversion=trail.conversion))

    # Into a call.

    def _pass(self, node: Any, parent: Any, trail: Trail) -> None:
        """Follow the value into the call that NODE is an argument of."""
        call = parent if isinstance(parent, ast.Call) else self._program.parent(parent)
        if isinstance(call, (ast.List, ast.Tuple)) and trail.path:
            self._push(call, trail.rest(ANY))
        if not isinstance(call, ast.Call) or node is call.func:
            return
        argument: int | str | None = getattr(parent, "arg", None)
        if not isinstance(parent, ast.keyword):
            argument = position = call.args.index(node if parent is call else parent)
            if any(isinstance(other, ast.Starred) for other in call.args[:position]):
                self._use(node, trail)
                return
        if parent is not call and not isinstance(argument, str):  # `*` or `**` unpacks its container.
            if not trail.path or trail.path[0][0] != "item":
                return
            key = trail.path[0][1]
            argument = key if argument is None else argument + key if type(key) is int else None
            trail = trail.rest()
        if argument is None or not (self._enter(call, argument, trail) or self._pass_to_library(call, argument, trail)):
            self._use(node, trail)

    def _pass_to_library(self, call: ast.Call, argument: int | str, trail: Trail) -> bool:
        """Follow the value through a well-known function. Return whether CALL is of one."""
        name = last_name(call.func)
        count = len(call.args)
        if isinstance(argument, str):
            if name == "field" and argument in ("default", "default_factory"):
                self._push(call, trail)
            elif name in ("dict", "SimpleNamespace"):
                self._push(call, trail.inside(("item" if name == "dict" else "attr", argument)))
            else:
                return False
        elif count == 1 and (name in _COPIERS or (name in _VECTORS and trail.path)):
            is_reordered = name in ("sorted", "reversed") and trail.path
            trail = trail._replace(conversion={"int": int, "float": float}.get(name, trail.conversion))
            self._push(call, trail.rest(ANY) if is_reordered else trail)
        elif name in _VECTORS and count > 1 and not trail.path:
            self._push(call, trail.inside(("item", argument)))
        elif name in _VECTORS and count == 2 and len(trail.path) == 1 and type(trail.path[0][1]) is int:
            self._push(call, trail.rest(("item", 2 * argument + trail.path[0][1])))
        elif name in _GROUPS:
            self._push(call, trail.inside(ANY))
        elif name == "get" and argument == 1:
            self._push(call, trail)
        elif isinstance(call.func, ast.Attribute) and name in ADDERS and (name == "add" or argument == count - 1):
            self._store(call.func.value, trail.inside(ANY))
        elif isinstance(call.func, ast.Attribute) and name == "extend" and trail.path:
            self._store(call.func.value, trail.rest(ANY))
        else:
            return False
        return True

    def _enter(self, call: ast.Call, argument: int | str, trail: Trail) -> bool:
        """Follow the value into the game's own function or class that CALL calls. Return whether there is one."""
        if len(trail.calls) >= _MAX_CALL_DEPTH:
            return False
        program = self._program
        inside = trail._replace(calls=(*trail.calls, call))
        has_entered = False
        for definition in program.classes_named(call.func):
            fields = program.fields_of(definition)
            field = argument if isinstance(argument, str) else next(iter(fields[argument:]), None)
            if field in fields and program.method_of([definition], "__init__") is None:
                has_entered = True
                if is_named_tuple(definition):
                    self._push(call, trail.inside(("item", fields.index(field))))
                else:
                    made = inside._replace(owner=definition, maker=call, conditions=())
                    self._keep(Variable("instance", definition, field), made, call)
        for function, skipped, callee_trail in self._callees(call, inside):
            names = parameters_of(function)[skipped:]
            name = argument if isinstance(argument, str) else next(iter(names[argument:]), None)
            if name is not None and name in (*names, *(each.arg for each in function.args.kwonlyargs)):
                has_entered = True
                self._keep(Variable("local", function, name), callee_trail, call)
            elif name is not None and (rest := function.args.kwarg) is not None:
                has_entered = True
                self._keep(Variable("local", function, rest.arg), callee_trail.inside(("item", name)), call)
        return has_entered

    def _calls_without(self, function: Any, name: str) -> Iterator[tuple[ast.ClassDef, ast.Call]]:
        """If FUNCTION is a constructor, yield its class with each call that leaves NAME to its default."""
        owner = self._program.scope_of(function)
        if not isinstance(owner, ast.ClassDef) or getattr(function, "name", "") != "__init__":
            return
        for call in self._program.calls_of(owner.name):
            given = [*parameters_of(function)[1 : len(call.args) + 1], *(each.arg for each in call.keywords)]
            if name not in given and None not in given and not any(isinstance(arg, ast.Starred) for arg in call.args):
                yield owner, call

    def _callees(self, call: ast.Call, trail: Trail) -> Iterator[tuple[Function, int, Trail]]:
        """Yield each function that CALL may run, how many parameters Python fills in, and the trail inside it."""
        program = self._program
        elsewhere = trail._replace(owner=None, maker=None, conditions=())
        definitions = program.definitions_named(call.func)
        for definition in definitions:
            if not isinstance(definition, ast.ClassDef):
                yield definition, 0, elsewhere
            elif (constructor := program.method_of(program.lineage(definition), "__init__")) is not None:
                yield constructor, 1, elsewhere._replace(owner=definition, maker=call)
        if definitions or not isinstance(call.func, ast.Attribute):
            return
        receiver = call.func.value
        name = call.func.attr
        around = program.method_around(call)
        named = program.classes_named(receiver)
        is_super = isinstance(receiver, ast.Call) and last_name(receiver) == "super"
        if around is not None and (is_super or program.class_of_self(receiver) or name == "__init__"):
            owner = trail.owner or around[0]
            classes = program.lineage(around[0])[1:] if is_super else program.lineage(named[0] if named else owner)
            if (method := program.method_of(classes, name)) is not None:
                is_bound = not named and not has_decorator(method, "staticmethod")
                yield method, int(is_bound), trail._replace(owner=owner)
        else:
            for method in program.methods_named(name):
                is_bound = has_decorator(method, "classmethod") or not (named or has_decorator(method, "staticmethod"))
                yield method, int(is_bound), elsewhere

    # Into a variable, and out of it again.

    def _store(self, target: ast.AST, trail: Trail) -> None:
        program = self._program
        if isinstance(target, ast.Name):
            self._keep(program.variable_of(target), trail, target)
        elif isinstance(target, ast.Subscript):
            self._store(target.value, trail.inside(_step_to(target.slice) or ANY))
        elif isinstance(target, (ast.Tuple, ast.List)) and trail.path:
            for position, part in enumerate(target.elts):
                if trail.path[0] in (ANY, ("item", position)):
                    self._store(part, trail.rest())
        elif isinstance(target, ast.Attribute):
            variables = [Variable("class", owner, target.attr) for owner in program.classes_named(target.value)]
            variables += [Variable("global", index.tree, target.attr) for index in program.modules_named(target.value)]
            if (owner := program.class_of_self(target.value)) is not None:
                narrowest = program.narrower(trail.owner or owner, owner) or owner
                variables = [
                    Variable("class" if last_name(target.value) == "cls" else "instance", narrowest, target.attr)
                ]
            for variable in variables:
                self._keep(variable, trail, target)
            if not variables:
                self._store(target.value, trail.inside(("attr", target.attr)))

    def _keep(self, variable: Variable, trail: Trail, node: ast.AST) -> None:
        """Note that NODE stores the value in VARIABLE, and follow it to where that is read."""
        if not self._is_new(variable, trail):
            return
        program = self._program
        self.copies.append(Copy(variable, trail, node))
        scope = program.scope_of(node)
        reads: list[tuple[ast.expr, Trail]]
        if variable.kind == "local":
            reads = [(read, trail) for read in self._program.reads_of(variable)]
        elif variable.kind == "global":
            reads = [(read, Trail(trail.path)) for read in self._reads_of_global(variable, trail, node)]
        elif variable.kind == "class" or isinstance(node, ast.Call) or program.is_set_up(scope):
            reads = list(self._reads_of_attribute(variable, trail, scope))
        else:
            return
        if variable.kind == "class" and variable.name in program.fields_of(variable.owner):
            self.copies.append(Copy(variable._replace(kind="instance"), trail, node))
        # What the game counts with holds the value only at first, so later copies of it are not of this value.
        is_state = variable.kind != "local" and program.is_state(variable.name)
        for read, read_trail in reads:
            if not is_state or (program.scope_of(read) is scope and program.loop_around(read) is None):
                self._push(read, read_trail._replace(conversion=trail.conversion))

    def _reads_of_global(self, variable: Variable, trail: Trail, node: ast.AST) -> Iterator[ast.expr]:
        program = self._program
        yield from self._program.reads_of(variable)
        for imported in program.copies_of(variable):
            self.copies.append(Copy(imported, trail, node))
            yield from self._program.reads_of(imported)
        home = program.index_of(variable.owner)
        yield from (read for read in self._attribute_reads(variable.name) if home in program.modules_named(read.value))

    def _reads_of_attribute(self, variable: Variable, trail: Trail, scope: Any) -> Iterator[tuple[ast.expr, Trail]]:
        """Yield the places that may read an attribute, judging by its name and by that of the object."""
        program = self._program
        outside = Trail(trail.path)
        if variable.kind == "class":
            yield from ((read, outside) for read in self._program.reads_of(variable))
        names = {name.lower() for name in (*program.names_for(variable.owner), variable.owner.name)}
        names.update(owner.name.lower() for owner in program.lineage(variable.owner))
        setters = program.classes_that_set(variable.name)
        is_only_ours = all(owner and program.narrower(owner, variable.owner) for owner in setters)
        is_unique = is_only_ours and variable.name not in _LIBRARY_FIELDS
        for read in self._attribute_reads(variable.name):
            reader = program.class_of_self(read.value)
            named = program.classes_named(read.value) if reader is None else []
            if named and not any(program.narrower(variable.owner, other) for other in named):
                continue  # `Alien.speed` is not `Player.speed`.
            if reader is None and (is_unique or last_name(read.value).lower() in names):
                yield read, outside
            elif reader is not None and (owner := program.narrower(variable.owner, reader)) is not None:
                calls = trail.calls if program.scope_of(read) is scope else ()
                yield read, trail._replace(calls=calls, owner=owner)

    def _attribute_reads(self, name: str) -> list[ast.Attribute]:
        mentions = self._program.mentions(name)
        return [node for node in mentions if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)]


def _step_to(key: ast.expr) -> PathStep | None:
    """Return the step to the item under KEY, or None if KEY is computed."""
    if isinstance(key, ast.Constant):
        return "item", key.value
    number = literal_value(key)
    return None if number is None else ("item", number)

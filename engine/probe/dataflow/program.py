"""An index of the game's source: who reads a name, which class derives from which, and what a call may call.

It goes by names alone, and runs none of the game's code. A module is parsed only when a name in it is asked for.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..numbers.sites import last_name, literal_value
from ..own_warnings import ignoring_warnings
from ..reload.modules import OwnModule
from ..source.collector import CollectorPaused
from ..source.instrument import FUNCTIONS
from ..source.lines import SourceLines, Span

Function = ast.FunctionDef | ast.AsyncFunctionDef
ADDERS = frozenset(("append", "appendleft", "add", "insert"))  # methods of containers
CONSTRUCTORS = ("__init__", "__post_init__")

_SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, ast.Module)
_LOOPS = (ast.While, ast.For, ast.AsyncFor, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SHARED_NODES = (ast.expr_context, ast.operator, ast.unaryop, ast.cmpop, ast.boolop)  # Python has one of each.
_MAX_NAMESAKES = 6  # A method's name that more classes have says too little about which is meant.


class Variable(NamedTuple):
    """A name in which the game stores a value."""

    kind: Literal["global", "class", "instance", "local", "default"]
    owner: Any  # the node of the module, the class or the function
    name: str


class ModuleIndex:
    """The syntax tree of one module, with its names."""

    def __init__(self, module: OwnModule, parents: dict[ast.AST, ast.AST]) -> None:
        """The parent of each node is added to PARENTS."""
        self.module = module
        with ignoring_warnings():  # The game got them when it was imported.
            self.tree = ast.parse(module.source)
        self.mentions: dict[str, list[ast.Name | ast.Attribute]] = {}
        self.definitions: dict[str, list[Function | ast.ClassDef]] = {}
        self.imports: dict[str, tuple[str, str]] = {}  # by local name: the last part of the module, and its name there
        self._lines = SourceLines(module.source)
        self._literals: dict[Span, ast.expr] = {}
        nodes: list[Any] = [self.tree]
        for node in nodes:
            self._note(node)
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, _SHARED_NODES):
                    parents[child] = node
                    nodes.append(child)

    def literal_at(self, span: Span) -> ast.expr:
        return self._literals[span]

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Name, ast.Attribute)):
            self.mentions.setdefault(last_name(node), []).append(node)
        elif isinstance(node, (ast.Constant, ast.UnaryOp)):
            if literal_value(node) is not None:
                self._literals[self._lines.span_of(node)] = node
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self.definitions.setdefault(node.name, []).append(node)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            source = (getattr(node, "module", None) or "").rpartition(".")[2]
            for alias in node.names:
                self.imports[alias.asname or alias.name] = source, alias.name.rpartition(".")[2]


class Program:
    """Answers questions about the current source of the game's modules."""

    def __init__(self, modules: Sequence[OwnModule]) -> None:
        self.modules = list(modules)
        self._parents: dict[ast.AST, ast.AST] = {}
        self._indexes: dict[OwnModule, ModuleIndex] = {}
        self._by_tree: dict[ast.AST, ModuleIndex] = {}
        self._mentioning: dict[str, list[ModuleIndex]] = {}
        self._mentions: dict[str, list[ast.Name | ast.Attribute]] = {}
        self._classes_of_self: dict[ast.AST, ast.ClassDef | None] = {}
        self._states: dict[str, bool] = {}
        self._set_ups: dict[tuple[ast.AST, int], bool] = {}
        self._calls: dict[str, list[ast.Call]] = {}
        self._reads: dict[Variable, list[ast.Name]] = {}
        self._names_for: dict[ast.ClassDef, set[str]] = {}
        self._assigned: dict[ast.AST, set[str]] = {}
        self._lineages: dict[ast.ClassDef, list[ast.ClassDef]] = {}

    def index(self, module: OwnModule) -> ModuleIndex:
        if module not in self._indexes:
            with CollectorPaused():
                index = self._indexes[module] = ModuleIndex(module, self._parents)
            self._by_tree[index.tree] = index
        return self._indexes[module]

    def mentioning(self, name: str) -> list[ModuleIndex]:
        """Return the modules whose text has NAME in it."""
        if name not in self._mentioning:
            found = (module for module in self.modules if not name.isascii() or name.encode() in module.source)
            self._mentioning[name] = [self.index(module) for module in found]
        return self._mentioning[name]

    def mentions(self, name: str) -> list[ast.Name | ast.Attribute]:
        """Return each variable and attribute called NAME, in any module."""
        if name not in self._mentions:
            self._mentions[name] = [node for index in self.mentioning(name) for node in index.mentions.get(name, ())]
        return self._mentions[name]

    # Where a node stands.

    def parent(self, node: ast.AST) -> Any:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[Any]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def index_of(self, node: ast.AST) -> ModuleIndex:
        *_, tree = node, *self.ancestors(node)
        return self._by_tree[tree]

    def scope_of(self, node: ast.AST) -> Any:
        """Return the function, class or module in which NODE runs. A default argument runs outside its function."""
        for outer in self.ancestors(node):
            if isinstance(outer, _SCOPES) and (isinstance(node, ast.stmt) or node is outer.body):
                return outer
            node = outer
        return node

    def loop_around(self, node: ast.AST) -> Any:
        """Return the outermost loop around NODE in its own scope, or None."""
        scope = self.scope_of(node)
        loop = None
        for outer in self.ancestors(node):
            if outer is scope:
                break
            loop = outer if isinstance(outer, _LOOPS) else loop
        return loop

    def method_around(self, node: ast.AST) -> tuple[ast.ClassDef, Function] | None:
        """Return the class and the method that NODE is in or is, or None."""
        for outer in (node, *self.ancestors(node)):
            if isinstance(outer, FUNCTIONS) and isinstance(owner := self.scope_of(outer), ast.ClassDef):
                return owner, outer
        return None

    def qualified_name(self, definition: Any) -> str:
        """Return the `__qualname__` that Python gives a class or a function."""
        names = [getattr(definition, "name", "<lambda>")]
        while not isinstance(definition := self.scope_of(definition), ast.Module):
            name = getattr(definition, "name", "<lambda>")
            names.append(name if isinstance(definition, ast.ClassDef) else f"{name}.<locals>")
        return ".".join(reversed(names))

    # Variables.

    def variable_of(self, node: ast.Name) -> Variable:
        scope = innermost = self.scope_of(node)
        while not isinstance(scope, ast.Module):
            is_class = isinstance(scope, ast.ClassDef)
            if (scope is innermost or not is_class) and node.id in self.assigned_in(scope):
                return Variable("class" if is_class else "local", scope, node.id)
            scope = self.scope_of(scope)
        return Variable("global", scope, node.id)

    def reads_of(self, variable: Variable) -> list[ast.Name]:
        """Return the places that read VARIABLE by its bare name, leaving out those that only add to it."""
        if variable not in self._reads:
            mentions = self.index_of(variable.owner).mentions.get(variable.name, ())
            names = (node for node in mentions if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
            reads = (node for node in names if getattr(self.parent(node), "attr", "") not in ADDERS)
            self._reads[variable] = [node for node in reads if self.variable_of(node) == variable]
        return self._reads[variable]

    def is_assigned_again(self, name: str) -> bool:
        """Return whether a variable called NAME is assigned in more than one place, or in a loop."""
        stores = [node for node in self.mentions(name) if isinstance(node.ctx, ast.Store)]
        return len(stores) > 1 or any(self.loop_around(node) for node in stores)

    def assigned_in(self, scope: Any) -> set[str]:
        """Return the variables of a function, a class or a module, leaving out what it imports."""
        if scope not in self._assigned:
            names = set()
            shared = set()
            nodes = list(ast.iter_child_nodes(scope))
            for node in nodes:
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    names.add(node.id)
                elif isinstance(node, ast.arg):
                    names.add(node.arg)
                elif isinstance(node, (ast.Global, ast.Nonlocal)):
                    shared.update(node.names)
                elif not isinstance(node, _SCOPES):
                    nodes += ast.iter_child_nodes(node)
            self._assigned[scope] = names - shared
        return self._assigned[scope]

    def class_of_self(self, node: ast.AST) -> ast.ClassDef | None:
        """Return the class whose instance NODE is, if it is the `self` or `cls` of a method."""
        if node not in self._classes_of_self:
            found = self.method_around(node) if isinstance(node, ast.Name) else None
            is_self = found is not None and parameters_of(found[1])[:1] == [last_name(node)]
            is_bound = found is not None and is_self and not has_decorator(found[1], "staticmethod")
            self._classes_of_self[node] = found[0] if found is not None and is_bound else None
        return self._classes_of_self[node]

    def literal_assignments(self, variable: Variable) -> list[ast.stmt] | None:
        """Return the methods' assignments to an attribute if each is of a plain number, and else None."""
        if variable.kind != "instance" or self.fields_of(variable.owner):
            return None
        owners = self.classes_that_set(variable.name).items()
        related = (nodes for owner, nodes in owners if owner is not None and self.narrower(owner, variable.owner))
        statements = [self.parent(node) for nodes in related for node in nodes]
        values = (getattr(statement, "value", statement) for statement in statements)
        return statements if all(literal_value(value) is not None for value in values) else None

    def modules_named(self, node: ast.AST) -> list[ModuleIndex]:
        """Return the game's modules that NODE may be a name for, as `settings` is in `settings.SPEED`."""
        name = last_name(node) if isinstance(node, (ast.Name, ast.Attribute)) else ""
        imports = self.index_of(node).imports
        if isinstance(node, ast.Name) and (name not in imports or self.variable_of(node).kind != "global"):
            return []
        name = imports.get(name, ("", name))[1]
        return [self.index(module) for module in self.modules if module.name.rpartition(".")[2] == name]

    def copies_of(self, variable: Variable) -> Iterator[Variable]:
        """Yield the globals of other modules that `from ... import` has made from the global VARIABLE."""
        name = variable.name
        indexes = [index for index in self.mentioning(name) if index.tree is not variable.owner]
        others = {index.module.name.rpartition(".")[2] for index in indexes if name in self.assigned_in(index.tree)}
        for index in indexes:
            aliases = [
                alias for alias, (source, real) in index.imports.items() if real == name and source not in others
            ]
            if "*" in index.imports and name not in index.imports:
                aliases.append(name)
            own = self.assigned_in(index.tree)
            yield from (Variable("global", index.tree, alias) for alias in aliases if alias not in own)

    def is_state(self, name: str) -> bool:
        """Return whether the game counts with a variable or an attribute called NAME, as in `self.x += 1`."""
        if name not in self._states:
            self._states[name] = self._is_counted_with(name)
        return self._states[name]

    def _is_counted_with(self, name: str) -> bool:
        for node in self.mentions(name):
            target: ast.AST = node
            while isinstance(parent := self.parent(target), (ast.Subscript, ast.Attribute)) and parent.value is target:
                if isinstance(parent, ast.Attribute) and parent.attr not in ("x", "y"):
                    break
                target = parent
            if isinstance(parent, ast.AugAssign) and parent.target is target:
                return True
        return False

    # Classes and calls.

    def definitions_named(self, node: ast.AST) -> list[Function | ast.ClassDef]:
        """Return the classes and plain functions that the name NODE may mean."""
        if not isinstance(node, (ast.Name, ast.Attribute)):
            return []
        index = self.index_of(node)
        source, name = index.imports.get(last_name(node), ("", last_name(node)))
        found = [
            (other, definition)
            for other in self.mentioning(name)
            for definition in other.definitions.get(name, ())
            if isinstance(definition, ast.ClassDef) or not isinstance(self.scope_of(definition), ast.ClassDef)
        ]
        if isinstance(node, ast.Attribute):
            homes = self.modules_named(node.value)
            return [d for other, d in found if other in homes or (isinstance(d, ast.ClassDef) and not homes)]
        nearest = [d for other, d in found if other is index or other.module.name.rpartition(".")[2] == source]
        return nearest or [definition for _, definition in found]

    def classes_named(self, node: ast.AST) -> list[ast.ClassDef]:
        return [found for found in self.definitions_named(node) if isinstance(found, ast.ClassDef)]

    def lineage(self, definition: ast.ClassDef) -> list[ast.ClassDef]:
        """Return a class and those of its bases that are the game's own, nearest first."""
        if definition not in self._lineages:
            self._lineages[definition] = [definition]  # `class Rect(pygame.Rect)` must not lead to itself for ever.
            bases = [found for base in definition.bases for found in self.classes_named(base)]
            inherited = (ancestor for base in bases for ancestor in self.lineage(base))
            self._lineages[definition] = list(dict.fromkeys([definition, *inherited]))
        return self._lineages[definition]

    def narrower(self, one: ast.ClassDef, other: ast.ClassDef) -> ast.ClassDef | None:
        """Return whichever of two classes derives from the other, or None."""
        return one if other in self.lineage(one) else other if one in self.lineage(other) else None

    def method_of(self, classes: Sequence[ast.ClassDef], name: str) -> Function | None:
        """Return the method NAME of the first of CLASSES that has one."""
        members = (member for definition in classes for member in definition.body)
        return next((member for member in members if isinstance(member, FUNCTIONS) and member.name == name), None)

    def methods_named(self, name: str) -> list[Function]:
        """Return the methods called NAME of all classes, or none if there are many."""
        definitions = (found for index in self.mentioning(name) for found in index.definitions.get(name, ()))
        methods = [d for d in definitions if isinstance(d, FUNCTIONS) and isinstance(self.scope_of(d), ast.ClassDef)]
        return methods if len(methods) <= _MAX_NAMESAKES else []

    def calls_of(self, name: str) -> list[ast.Call]:
        """Return every call of something called NAME."""
        if name not in self._calls:
            parents = ((node, self.parent(node)) for node in self.mentions(name))
            self._calls[name] = [call for node, call in parents if isinstance(call, ast.Call) and call.func is node]
        return self._calls[name]

    def names_for(self, definition: ast.ClassDef) -> set[str]:
        """Return the names that new objects of a class are assigned to."""
        if definition not in self._names_for:
            parents = map(self.parent, self.calls_of(definition.name))
            assignments = (parent for parent in parents if isinstance(parent, (ast.Assign, ast.AnnAssign)))
            targets = (each.targets[0] if isinstance(each, ast.Assign) else each.target for each in assignments)
            self._names_for[definition] = set(map(last_name, targets))
        return self._names_for[definition]

    def classes_that_set(self, attribute: str) -> dict[ast.ClassDef | None, list[ast.AST]]:
        """Return the assignments to ATTRIBUTE, by the class whose `self` they are to. None has all others."""
        found: dict[ast.ClassDef | None, list[ast.AST]] = {}
        for node in self.mentions(attribute):
            is_stored = isinstance(node.ctx, ast.Store) and not isinstance(self.parent(node), ast.AugAssign)
            if is_stored and isinstance(node, ast.Attribute):
                found.setdefault(self.class_of_self(node.value), []).append(node)
        return found

    def fields_of(self, definition: ast.ClassDef) -> list[str]:
        """Return the fields of a dataclass or a named tuple, in order. Other classes have none."""
        lineage = self.lineage(definition)
        if not (is_named_tuple(definition) or any(has_decorator(each, "dataclass") for each in lineage)):
            return []
        statements = (statement for each in reversed(lineage) for statement in each.body)
        return list(dict.fromkeys(last_name(node.target) for node in statements if isinstance(node, ast.AnnAssign)))

    def is_set_up(self, function: Any, depth: int = 2) -> bool:
        """Return whether FUNCTION is a constructor or a native game's `start`, or a method that those call."""
        if not isinstance(function, FUNCTIONS):
            return False
        if function.name in (*CONSTRUCTORS, "start"):
            return True
        if (function, depth) not in self._set_ups:
            callers = map(self.scope_of, self.calls_of(function.name) if depth else ())
            self._set_ups[function, depth] = any(self.is_set_up(caller, depth - 1) for caller in callers)
        return self._set_ups[function, depth]


def parameters_of(function: Function | ast.Lambda) -> list[str]:
    """Return the names of the parameters that can be given by position."""
    return [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]


def has_decorator(definition: Function | ast.ClassDef, *names: str) -> bool:
    return any(last_name(decorator) in names for decorator in definition.decorator_list)


def is_named_tuple(definition: ast.ClassDef) -> bool:
    return any(last_name(base) == "NamedTuple" for base in definition.bases)

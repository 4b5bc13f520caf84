"""Follows a number through the dicts of settings that it is in, whether from a literal or from a data file."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence
from typing import Any

from ..data.loaded import CallSite
from ..dataflow.flow import Flow, Trail
from ..dataflow.program import CONSTRUCTORS, Program, Variable
from ..numbers.sites import last_name
from ..objects.type_adapters import PathStep
from .places import LiveGame


class DictFlow(Flow):
    """A flow that also knows the usual ways to unpack a dict of settings."""

    _is_from_file = False

    def from_load(self, calls: Sequence[ast.Call], path: tuple[PathStep, ...]) -> Flow:
        """Follow what is at PATH in the result of the first of CALLS. The others led to that call, innermost first."""
        program = self._program
        self._is_from_file = True
        trail = Trail(path, tuple(reversed(calls[1:])))
        for inner, outer in itertools.pairwise(calls):
            classes = program.classes_named(outer.func)
            if trail.maker is None and classes and getattr(program.scope_of(inner), "name", "") in CONSTRUCTORS:
                trail = trail._replace(owner=classes[0], maker=outer)
        self._push(calls[0], trail)
        return self._run()

    def _follow(self, node: Any, trail: Trail) -> None:
        parent = self._program.parent(node)
        if trail.path and isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.BitOr):
            self._push(parent, trail)
        else:
            super()._follow(node, trail)

    def _look_up(self, result: ast.AST, key: ast.expr, trail: Trail) -> None:
        super()._look_up(result, _constant_for(key, self._program), trail)

    def _follow_method(self, attribute: ast.Attribute, trail: Trail) -> None:
        program = self._program
        call = program.parent(attribute)
        is_called = isinstance(call, ast.Call) and call.func is attribute
        if trail.path[0] == ("attr", attribute.attr):
            self._push(attribute, trail.rest())
        elif is_called and attribute.attr in ("pop", "setdefault") and call.args:
            self._look_up(call, call.args[0], trail)
        elif is_called and attribute.attr == "items" and (setter := _setattr_in(program.parent(call))):
            self._store_as_attribute(setter.args[0], trail)
        else:
            super()._follow_method(attribute, trail)

    def _pass_to_library(self, call: ast.Call, argument: int | str, trail: Trail) -> bool:
        if not (isinstance(call.func, ast.Attribute) and call.func.attr == "update"):
            return super()._pass_to_library(call, argument, trail)
        trail = trail.inside(("item", argument)) if isinstance(argument, str) else trail
        target = call.func.value
        if not trail.path:
            return False
        if isinstance(target, ast.Attribute) and target.attr == "__dict__":
            self._store_as_attribute(target.value, trail)
        elif isinstance(target, ast.Call) and last_name(target) == "vars" and target.args:
            self._store_as_attribute(target.args[0], trail)
        elif isinstance(target, ast.Call) and last_name(target) == "globals":
            tree = self._program.index_of(call).tree
            self._keep(Variable("global", tree, str(trail.path[0][1])), trail.rest(), call)
        else:
            self._store(target, trail)
        return True

    def _store_as_attribute(self, holder: ast.expr, trail: Trail) -> None:
        """Follow the value into the attribute of HOLDER that is named by the first key of its path."""
        name = trail.path[0][1]
        if type(name) is not str:
            return
        if (owner := self._program.class_of_self(holder)) is None:
            self._store(holder, trail.rest(("attr", name)))
        else:
            narrowest = self._program.narrower(trail.owner or owner, owner) or owner
            self._keep(Variable("instance", narrowest, name), trail.rest(), holder)

    def _keep(self, variable: Variable, trail: Trail, node: ast.AST) -> None:
        super()._keep(variable, trail, node)
        # A level is loaded in any method, not only at set-up.
        if self._is_from_file and variable.kind == "instance" and trail.path:
            for read, read_trail in self._reads_of_attribute(variable, trail, self._program.scope_of(node)):
                self._push(read, read_trail)


def call_nodes(sites: Sequence[CallSite], game: LiveGame) -> list[ast.Call]:
    """Return the calls in the current source that SITES were making, up to the first that cannot be found."""
    calls = []
    for site in sites:
        module = next((each for each in game.program.modules if each.file == site.code.co_filename), None)
        if module is None:
            break
        line = game.codebase.current_line(site.code, site.line)
        nodes = (node for node in ast.walk(game.program.index(module).tree) if isinstance(node, ast.Call))
        around = [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)]
        found = [node for node in around if node.end_col_offset == _end_column(site)]
        if len(found) != 1:
            found = [node for node in around if _may_call(node, site.callee, game.program)]
        if len(found) != 1:
            break
        calls += found
    return calls


def _end_column(site: CallSite) -> int | None:
    """Return where the call ends in its line. Python 3.10 does not say."""
    positions: Any = getattr(site.code, "co_positions", tuple)()
    return next((position[3] for position in itertools.islice(positions, site.instruction // 2, None)), None)


def _may_call(call: ast.Call, name: str, program: Program) -> bool:
    return last_name(call.func) == name or (name in CONSTRUCTORS and bool(program.classes_named(call.func)))


def _setattr_in(loop: ast.AST) -> ast.Call | None:
    """Return the `setattr` of a loop such as `for key, value in data.items(): setattr(self, key, value)`."""
    if not isinstance(loop, ast.For) or not isinstance(loop.target, ast.Tuple):
        return None
    names = list(map(last_name, loop.target.elts))
    calls = (node for node in ast.walk(loop) if isinstance(node, ast.Call) and last_name(node.func) == "setattr")
    return next((call for call in calls if [getattr(each, "id", None) for each in call.args[1:]] == names), None)


def _constant_for(key: ast.expr, program: Program) -> ast.expr:
    """Return the text that KEY stands for if it is a constant such as `SPEED` or `keys.SPEED`, or else KEY."""
    name = last_name(key)
    if not isinstance(key, (ast.Name, ast.Attribute)) or not name.isupper():
        return key
    homes = program.modules_named(key.value) if isinstance(key, ast.Attribute) else [program.index_of(key)]
    value = homes[0].module.namespace.get(name) if len(homes) == 1 else None
    return ast.Constant(value) if type(value) is str else key

"""Finds the value of an expression while a frame runs, and guards each step of the way to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from types import FrameType
from typing import Any, NamedTuple

from ..cause_report import ValueNow
from ..determinism import stable_hash
from ..errors import summarise
from ..objects.paths import PathError, parse_path, resolve, spelt, step_from
from ..objects.sampling import evaluate_quietly, names_in
from ..objects.scope import Scope, Variables, frame_of, variables_of
from ..objects.type_adapters import PathStep, adapter_of, is_scalar, stored_in, unboxed
from .contents import MISSING, Contents, Guard

_MAX_MOVED_ITEMS = 50_000


class Variable(NamedTuple):
    """One name in a running function, or in a dictionary such as a module's globals."""

    home: FrameType | dict[str, Any]
    name: str

    @property
    def is_helper(self) -> bool:
        """Whether it is one of the names that a `Scope` adds, such as `_stack`. Each scope has new ones."""
        return isinstance(self.home, dict) and self.home.keys() == {self.name}

    def read(self) -> Any:
        home = self.home
        return (home if isinstance(home, dict) else home.f_locals).get(self.name, MISSING)

    def is_same_as(self, other: Variable) -> bool:
        return self.home is other.home and self.name == other.name


def variable_in_frame(name: str, frame: FrameType) -> Variable:
    """Return the variable that NAME means to the code of FRAME."""
    code = frame.f_code
    is_local = name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    return Variable(frame if is_local else frame.f_globals, name)


def variable_in_scope(name: str, scope: Scope) -> Variable:
    """Return the variable that NAME means in SCOPE. One that is nowhere to be found is taken for a global."""
    if (namespace := scope.namespace_of(name)) is not None:
        return _variable_of(namespace, name)
    for frame in reversed(scope.frames):  # A running function may be about to give it its first value.
        if frame.f_code.co_filename in scope.own_files and (variable := variable_in_frame(name, frame)).home is frame:
            return variable
    return Variable({name: scope.variables[name]} if name in scope.variables else variables_of(scope.globals), name)


def _variable_of(namespace: Variables, name: str) -> Variable:
    return Variable(frame_of(namespace) or variables_of(namespace), name)


class Binding(NamedTuple):
    """An expression, with the variables that its names stand for."""

    expression: str
    variables: list[Variable]
    steps: list[PathStep] | None  # if it is a path. Those after the first `root_steps` lead on from its variable.
    root_steps: int = 1

    def is_same_as(self, other: Binding) -> bool:
        """Return whether both use the same variables."""
        pairs = zip(self.variables, other.variables, strict=False)
        return all(ours.is_same_as(theirs) or (ours.is_helper and theirs.is_helper) for ours, theirs in pairs)


def bind_in_frame(expression: str, frame: FrameType) -> Binding:
    """Bind EXPRESSION to the variables of one running function."""
    variables = [variable_in_frame(name, frame) for name in names_in(expression)]
    return Binding(expression, variables, _steps_of(expression))


def bind_in_scope(expression: str, scope: Scope) -> Binding:
    """Bind EXPRESSION to the variables that `eval` would use."""
    steps = _steps_of(expression)
    for count in (2, 1):  # as in `_stack[0].score` and `settings.SPEED`
        if steps is not None and len(steps) > count and steps[count][0] == "attr":
            with suppress(PathError):
                if type(namespace := resolve(steps[:count], scope)) is Variables:
                    return Binding(expression, [_variable_of(namespace, steps[count][1])], steps, count + 1)
    return Binding(expression, [variable_in_scope(name, scope) for name in names_in(expression)], steps)


def _steps_of(expression: str) -> list[PathStep] | None:
    with suppress(PathError):
        return parse_path(expression)
    return None


class Reading:
    """The value of a binding at one moment."""

    def __init__(self, binding: Binding, may_evaluate: bool = True) -> None:
        """Raise what `Contents` does, or `PathError` if it would have to be evaluated and may not be."""
        self.error: BaseException | None = None  # why there is no value
        self.guards: list[Guard] = []
        self.owners: list[tuple[int, Any]] = []  # each value on the way, after how many of the path's steps
        self._binding = binding
        self._lists: dict[int, list[Any]] = {}  # a copy of each list on the way, by the position of its index
        try:
            value = self._follow_path()
        except PathError:
            if not may_evaluate:
                raise
            value = self._evaluate()
        self.contents = Contents(value)
        self.guards += self.contents.guards

    def described(self) -> ValueNow:
        contents = self.contents
        error = "" if self.error is None else summarise(self.error)
        is_gone = isinstance(self.error, LookupError)
        return {"shown": contents.shown, "checksum": contents.checksum(), "error": error, "is_gone": is_gone}

    def owner_after(self, steps: int) -> Any:
        """Return what so many STEPS of the path lead to, or `MISSING`."""
        return next((owner for count, owner in self.owners if count == steps), MISSING)

    def path_before_move(self, old: Reading) -> str:
        """If the path leads to another object because a list has shifted since OLD, return that object's old path."""
        steps = self._binding.steps or []
        before = dict(old.owners)
        for count, owner in reversed(self.owners):
            items = old._lists.get(count - 1, ())
            # A row of a grid is not followed, since its index is what it means.
            is_object = not is_scalar(owner) and adapter_of(owner).shape not in ("[]", "()", "array")
            if is_object and before.get(count) is not owner and count < len(steps):
                index = next((index for index, item in enumerate(items) if item is owner), None)
                if index is not None:
                    return reduce(spelt, [*steps[: count - 1], ("item", index), *steps[count:]], "")
        return ""

    def _follow_path(self) -> Any:
        """Follow the path without running the game's code, or raise `PathError`."""
        steps = self._binding.steps
        if steps is None:
            raise PathError
        first = self._binding.root_steps
        read = partial(_object_with, steps[0][1]) if steps[0][0] == "object" else self._binding.variables[0].read
        root = value = read()
        self.guards.append(lambda: read() is root)
        for position in range(first, len(steps)):
            if value is MISSING:
                break
            self.owners.append((position, value))
            if (
                steps[position][0] == "item"
                and issubclass(type(value), (list, deque))
                and len(value) < _MAX_MOVED_ITEMS
            ):
                self._lists[position] = list(value)
            try:
                child = step_from(value, steps[position])
            except PathError as error:
                self.guards.append(partial(_leads_nowhere, value, steps[position]))
                if steps[position][0] == "attr" or adapter_of(value).length is None:  # It may be a property, say.
                    raise
                self.error = LookupError(str(error))
                return MISSING
            self.guards.append(_step_guard(value, steps[position], child))
            value = child
        if value is MISSING:
            kind = LookupError if steps[0][0] == "object" else NameError
            self.error = kind(f"{reduce(spelt, steps[:first], '')} does not exist at this frame")
        else:
            self.owners.append((len(steps), value))
        return value

    def _evaluate(self) -> Any:
        """Evaluate the expression. Nothing says what it depends on, so it is evaluated again after every line."""
        value = self._try_evaluating()
        if value is MISSING or is_scalar(value):
            self.guards.append(lambda: _is_same(self._try_evaluating(), value))
        else:
            self.guards.append(lambda: False)
        return value

    def _try_evaluating(self) -> Any:
        binding = self._binding
        variables = {
            variable.name: value for variable in binding.variables if (value := variable.read()) is not MISSING
        }
        expression = binding.expression
        if binding.steps is not None and binding.root_steps > 1:
            expression = reduce(spelt, binding.steps[binding.root_steps :], binding.variables[0].name)
        try:
            return unboxed(evaluate_quietly(expression, variables))
        except (Exception, SystemExit) as error:
            self.error = error.with_traceback(None)
            return MISSING


def _object_with(serial: int) -> Any:
    found = stable_hash.object_with(serial)
    return MISSING if found is None else found


def _leads_nowhere(owner: Any, step: PathStep) -> bool:
    try:
        step_from(owner, step)
    except PathError:
        return True
    return False


def _step_guard(owner: Any, step: PathStep, child: Any) -> Guard:
    """Return a guard that STEP leads from OWNER to CHILD. It runs after every line, so the usual steps are direct."""
    step_kind, key = step
    read_numbers: Callable[[Any], Sequence[Any]] | None = adapter_of(owner).numbers
    fields = stored_in(owner) if step_kind == "attr" else {}
    name = key
    if fields and key not in fields and (parts := adapter_of(owner).parts) is not None and key in parts(owner):
        # A pygame-ce sprite stores its `rect` as `_Sprite__rect`.
        name = next((hidden for hidden in adapter_of(owner).hidden if hidden.endswith(f"__{key}")), key)
    if name in fields and fields[name] is child:
        return lambda: fields.get(name, MISSING) is child
    if read_numbers is not None:
        numbers = read_numbers(owner)
        return lambda: read_numbers(owner) == numbers
    if step_kind == "item" and issubclass(type(owner), dict):
        return lambda: dict.get(owner, key, MISSING) is child
    if step_kind == "item" and type(owner) is list and child is owner[key] and is_scalar(child):
        return lambda: -len(owner) <= key < len(owner) and owner[key] is child
    if step_kind == "item" and type(owner) is list:  # The copy of a list must be current when it shifts.
        length = len(owner)
        return lambda: len(owner) == length and owner[key] is child

    def leads_to_child() -> bool:
        try:
            return _is_same(step_from(owner, step), child)
        except PathError:
            return False

    return leads_to_child


def _is_same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    one = unboxed(one)
    other = unboxed(other)
    return is_scalar(one) and is_scalar(other) and one == other

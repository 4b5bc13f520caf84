"""Names a value so that the name also leads to it in earlier frames.

In a method, the player's speed is `self.speed`. That means nothing in the frame before, where it is `player.speed`.
"""

from __future__ import annotations

import dis
from collections.abc import Collection, Sequence
from functools import lru_cache, reduce
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..cause_report import CallKey, LineHit, Subject
from ..objects.children import walk
from ..objects.paths import parse_path, spelt
from ..objects.scope import Scope, Variables, frame_of, variables_of
from ..objects.type_adapters import PathStep, is_scalar
from .tracing import call_of
from .watched import Variable

_MAX_WALKED = 50_000


class Chain(NamedTuple):
    """A variable, and the attributes and items that lead on from it."""

    variable: Variable
    steps: list[PathStep]
    values: list[Any]  # the variable's, and then one for each step

    @property
    def text(self) -> str:
        return reduce(spelt, self.steps, self.variable.name)


def subjects_for(chains: Sequence[tuple[Chain, LineHit | None]], scope: Scope) -> list[Subject]:
    """Return a subject for each chain, with the line at which it was read. SCOPE has the names of between frames."""
    short_lived = [chain for chain, _ in chains if is_short_lived(chain.variable, scope)]
    paths = paths_to([value for chain in short_lived for value in chain.values[:-1]], scope)
    subjects: list[Subject] = []
    for chain, until in chains:
        expression, call, object_steps = _name_for(
            chain, paths if any(chain is other for other in short_lived) else {}, scope
        )
        subjects.append(
            {
                "expression": expression,
                "call": call,
                "until": until,
                "includes_callees": False,
                "object_steps": object_steps,
            }
        )
    return subjects


def _name_for(chain: Chain, paths: dict[int, str], scope: Scope) -> tuple[str, CallKey | None, int]:
    """Return a subject's expression, call and object steps."""
    for position, owner in enumerate(chain.values[:-1]):
        if id(owner) in paths:
            return reduce(spelt, chain.steps[position:], paths[id(owner)]), None, len(parse_path(paths[id(owner)]))
    home, name = chain.variable
    if isinstance(home, FrameType):
        if home not in scope.frames and (call := call_of(home)) is not None and call.key is not None:
            return chain.text, call.key, 0
        prefix = f"_stack[{scope.frames.index(home)}]." if home in scope.frames else ""
    else:
        module = next((module.name for module in scope.own_modules if module.namespace is home), None)
        prefix = "" if module is None else f"_modules[{module!r}]."
    namespace = scope.namespace_of(name)
    is_plain = namespace is not None and (frame_of(namespace) or variables_of(namespace)) is home
    return ("" if is_plain else prefix) + chain.text, None, 0


def is_short_lived(variable: Variable, scope: Scope) -> bool:
    """Return whether VARIABLE holds its object only for a moment: it is a new call's, or a loop's."""
    home = variable.home
    if isinstance(home, FrameType):
        return home not in scope.frames or variable.name in _loop_variables(home.f_code)
    return any(variable.name in _loop_variables(own.first_code) for own in scope.own_modules if own.namespace is home)


def paths_to(values: list[Any], scope: Scope, avoided: Collection[Any] = ()) -> dict[int, str]:
    """Return the shortest lasting path to each of VALUES that has one, by its id.

    AVOIDED has steps not to take, each as a pair of its owner's `identity_of` and its key.
    """
    wanted = {id(value) for value in values if not is_scalar(value) and not issubclass(type(value), tuple)}
    paths: dict[int, str] = {}

    def skips(owner: Any, key: Any) -> bool:
        if (identity_of(owner), key) in avoided:
            return True
        return type(owner) is Variables and is_short_lived(Variable(frame_of(owner) or variables_of(owner), key), scope)

    for found in walk(scope, _MAX_WALKED, lambda name: False, skips=skips) if wanted else ():
        if id(found.value) in wanted:
            paths[id(found.value)] = found.path(scope)
            if len(paths) == len(wanted):
                break
    return paths


def identity_of(owner: Any) -> int:
    """Return the id of OWNER, or of the frame or dictionary whose variables it presents."""
    return id(frame_of(owner) or variables_of(owner)) if type(owner) is Variables else id(owner)


@lru_cache(maxsize=64)
def _loop_variables(code: CodeType) -> frozenset[str]:
    """Return the names that the `for` loops of CODE assign."""
    names: set[str] = set()
    is_target = False
    for instruction in dis.get_instructions(code):
        operation = instruction.opname
        if is_target and operation.startswith("STORE"):
            stored = instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)
            names.update(stored[: operation.count("STORE")])
            is_target = "LOAD" not in operation
        else:
            is_target = operation == "FOR_ITER" or (is_target and operation.startswith(("UNPACK", "EXTENDED")))
    return frozenset(names)

"""Finds the number or the constant that a field of the running game has its value from.

It is `reach` in reverse: of the numbers that have the field's value, it asks which has the strongest claim on it.
"""

from __future__ import annotations

import ast
from types import ModuleType
from typing import Any

from ..dataflow.flow import Copy
from ..dataflow.places import LiveGame, Place, places_inside
from ..dataflow.reach import CERTAIN, NO_CLAIM
from ..numbers.sites import literal_value
from ..objects.paths import PathError, follow
from ..objects.scope import Scope, Variables, variables_of
from ..objects.type_adapters import PathStep, fields_of, is_scalar, numbers_in
from ..questions import Origins
from ..reload.changes import ancestors, is_class, members
from .tuner import Tuner

_MAX_NAMES = 4
_MAX_TEXT_LENGTH = 200


def origins_of(steps: list[PathStep], scope: Scope, game: LiveGame, tuner: Tuner) -> Origins:
    """Return where the value at STEPS comes from. There are no names if the game has computed or changed it."""
    values = [None]
    for step in steps:
        values.append(follow(values[-1], step, scope))
    held = values[-1]
    plain = _plain(held)
    place = None if plain is None else _place_at(steps, values, scope)
    if place is None:
        return {"value": None, "names": [], "is_certain": False}
    plans = dict(tuner.plans_from(held, place, game))
    claims = {name: reach.claim_on(place) for name, reach in plans.items()}
    strongest = max((claim for claim, _ in claims.values()), default=NO_CLAIM)
    names = [name for name, (claim, _) in claims.items() if claim == strongest != NO_CLAIM]
    is_certain = len(names) == 1 and claims[names[0]][1]
    if is_certain and strongest != CERTAIN and steps[-1][0] in ("name", "attr"):
        is_certain = not _is_also_computed(steps[-1][1], values[-2], plans[names[0]].copies, game)
    return {"value": plain, "names": names if len(names) <= _MAX_NAMES else [], "is_certain": is_certain}


def _is_also_computed(name: str, owner: Any, copies: list[Copy], game: LiveGame) -> bool:
    """Return whether the game assigns a computed value to the field NAME as it plays, which may be equal by chance."""
    program = game.program
    own_stores = {copy.node for copy in copies}
    variables = {copy.variable for copy in copies}
    for node in program.mentions(name):
        statement = program.parent(node)
        if not isinstance(node.ctx, ast.Store) or node in own_stores or isinstance(statement, ast.AugAssign):
            continue
        is_literal = isinstance(statement, ast.Assign) and literal_value(statement.value) is not None
        if is_literal or program.is_set_up(program.scope_of(node), depth=0):
            continue
        if isinstance(node, ast.Name):
            if program.variable_of(node) in variables:
                return True
        elif (home := program.class_of_self(node.value)) is None or game.distance(type(owner), home) is not None:
            return True
    return False


def _plain(value: Any) -> Any:
    """Return VALUE as a cvar would have it, or None if none could."""
    if type(value) in (bool, int, float) or (type(value) is str and len(value) <= _MAX_TEXT_LENGTH):
        return value if type(value) is not int or value.bit_length() < 64 else None
    numbers = None if is_scalar(value) else numbers_in(value)
    return list(numbers) if numbers is not None and len(numbers) <= 4 else None


def _place_at(steps: list[PathStep], values: list[Any], scope: Scope) -> Place | None:
    """Return the place that STEPS lead to, as `LiveGame.places` would. VALUES has the owner of each step."""
    *earlier, (kind, key) = steps
    owner = values[len(earlier)]
    held = values[len(steps)]
    if kind == "name":
        owner = scope.namespace_of(key)
    if issubclass(type(owner), tuple):  # It is replaced whole, so it belongs to the place that holds it.
        outer = _place_at(earlier, values, scope)
        fields = fields_of(owner)
        step = ("item", list(fields).index(key)) if kind == "attr" and key in fields else (kind, key)
        return None if outer is None else next(places_inside(outer, step), None)
    if (container := _namespace_with(owner, key, scope) if kind in ("name", "attr") else None) is not None:
        return Place(lambda: held, _refuse, container, (("attr", key),))
    if kind in ("name", "object", "member"):
        return None
    return next(places_inside(Place(lambda: owner, None, None, ()), (kind, key)), None)


def _namespace_with(owner: Any, name: str, scope: Scope) -> Any:
    """Return the container of the attribute NAME if it is a module's, a running function's or a class's."""
    if type(owner) is Variables:
        depth = next((depth for depth, variables in enumerate(scope.stack) if variables is owner), None)
        return variables_of(owner).get("__name__") if depth is None else f"call {depth}"
    if type(owner) is ModuleType:
        return vars(owner).get("__name__")
    if not is_class(owner) and name in fields_of(owner):
        return None
    bases = ancestors(owner if is_class(owner) else type(owner))
    return next((base for base in bases if name in members(base) and not _is_descriptor(members(base)[name])), None)


def _is_descriptor(member: Any) -> bool:
    return any("__get__" in members(base) for base in ancestors(type(member)))


def _refuse(value: Any) -> None:
    raise PathError("this place is only for reading")

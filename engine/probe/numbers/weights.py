"""Guesses from the source alone how likely a number is to be a setting. The guess only orders a list."""

from __future__ import annotations

import ast
import re
from functools import lru_cache

from .catalog import Form
from .sites import Site, last_name, literal_value

DATA = -20.0  # the weight of an index, and of a cell of a table

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_VECTOR = 4
_COLOUR = -6.0


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MOVEMENT = _words(
    "speed spd vel velocity vx vy dx dy acc accel acceleration gravity grav jump flap thrust friction drag damping "
    "bounce elasticity impulse force move movement walk run dash fall glide boost momentum mass"
)
_RULES = _words(
    "damage dmg health hp lives life power strength attack defense armor cooldown delay rate interval duration range "
    "reach chance gap spawn cost ammo limit allowed max min sensitivity reload"
)
_STATE = _words(
    "x y pos position center topleft frame frames timer score angle rot rotation direction dir state offset start"
)
_BOOKKEEPING = _words("count counter index idx id last current prev previous")
_LEADS = _words("player hero ship bird car paddle ball character settings config")
_LOOKS = _words(
    "color colour rgb alpha font text image img sprite sprites anim animation draw render blit blitme surface fill "
    "width height size rect scale volume sound sfx play mixer screen window display print "
    "particle particles spark cloud star"
)


@lru_cache(maxsize=4096)
def _words_in(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORDS.findall(name))


@lru_cache(maxsize=4096)
def weight_of_name(name: str) -> float:
    """Return what the words in NAME suggest."""
    words = _words_in(name)
    if not words.isdisjoint(_LOOKS):
        return -2
    if not words.isdisjoint(_BOOKKEEPING):
        return -1.5
    if not words.isdisjoint(_MOVEMENT):
        return 3
    if not words.isdisjoint(_RULES):
        return 1.5
    return -1 if not words.isdisjoint(_STATE) else 0


def weight_of(site: Site, form: Form) -> float:
    """Return a weight between about -6 and 6."""
    parent = site.parent
    items = parent.elts if isinstance(parent, (ast.Tuple, ast.List)) else []
    if isinstance(parent, (ast.Subscript, ast.Slice)) or len(items) > _LONGEST_VECTOR:
        return DATA
    if len(items) >= 3 and all(type(value) is int and 0 <= value <= 255 for value in map(literal_value, items)):
        return _COLOUR
    word = site.holder.name if site.holder and not site.holder.keys else site.word
    weight = weight_of_name(word) + {"constant": 2, "own": 2, "named": 1.5, "item": -0.5, "bare": 0}[form]
    in_function = weight_of_name(site.block.function)
    weight += in_function if in_function < -1 else in_function / 3
    for name in site.block.owner:
        weight += 1 if not _words_in(name).isdisjoint(_LEADS) else min(0, weight_of_name(name))
    weight -= 0.4 * min(site.block.depth, 4)  # What is under several conditions is for a special case.
    weight += _weight_of_statement(site, form)
    if form == "bare" and site.block.function == "__init__":
        weight -= 1.5
    if site.value == 0:
        weight -= 7
    elif site.value in (1, -1) and type(site.value) is int:
        weight -= 0.5 if form in ("constant", "own", "named") else 2
    if isinstance(site.around, ast.Compare):
        weight -= 2
    elif isinstance(parent, ast.BinOp):
        other = parent.left if parent.right is site.node else parent.right
        weight += weight_of_name(last_name(other)) / 6
        if site.value == 2 and isinstance(parent.op, (ast.Div, ast.FloorDiv, ast.Pow, ast.Mod)):
            weight -= 3
        elif isinstance(parent.op, (ast.Mod, ast.FloorDiv)) or last_name(other) in ("random", "uniform"):
            weight -= 2
    return weight


def _weight_of_statement(site: Site, form: Form) -> float:
    """Favour a number that is all that its statement assigns, and not one that goes into a passing variable."""
    statement = site.statement
    if form != "bare" or not isinstance(statement, (ast.Assign, ast.AugAssign)):
        return 0
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    if isinstance(statement, ast.Assign) and isinstance(target, ast.Name) and site.block.owner:
        return -1.5
    return 1 if statement.value is site.node and isinstance(statement, ast.Assign) else 0

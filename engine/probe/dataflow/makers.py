"""Finds the live objects that a call of a constructor has made, by looking where its result is stored."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ..dataflow.flow import Flow
from ..dataflow.places import LiveGame
from ..dataflow.program import Variable
from ..objects.type_adapters import PathStep, is_scalar
from ..reload.changes import MISSING

Home = tuple[Variable, tuple[PathStep, ...]]


class Made(NamedTuple):
    ids: frozenset[int]  # of the objects that are there now. Other calls may store theirs in the same list.
    is_complete: bool  # whether the call is taken to have made no others


class Makers:
    """Answers for the game as it is at one moment."""

    def __init__(self, game: LiveGame) -> None:
        self._game = game
        self._made: dict[ast.Call, Made] = {}
        self._held: dict[tuple[Home, ...], frozenset[int]] = {}

    def made_by(self, maker: ast.Call) -> Made:
        if maker not in self._made:
            program = self._game.program
            homes = tuple((copy.variable, copy.trail.path) for copy in Flow(program).from_nodes(maker).copies)
            is_repeated = program.loop_around(maker) is not None
            if not is_repeated:  # Its home is the first variable that lasts. It shares those further on with others.
                homes = next(((home,) for home in homes if self._held_at((home,))), ())
            ids = self._held_at(homes)
            self._made[maker] = Made(ids, bool(ids) and not is_repeated)
        return self._made[maker]

    def _held_at(self, homes: tuple[Home, ...]) -> frozenset[int]:
        if homes not in self._held:
            held = (place.read() for home in homes for place in self._game.places(*home))
            self._held[homes] = frozenset(id(value) for value in held if value is not MISSING and not is_scalar(value))
        return self._held[homes]

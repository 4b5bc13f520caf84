"""Gives a new value to the live objects that still hold the old one from the same place in the source.

An object is left alone if it holds another value, or may have an equal one from a rival: another place in the source
with that value which is stored in the same way. The more exactly a place is known to lead to an object, the stronger
its claim. If two claims are equal, the object is left alone and the user is told.

A slider passes through values that other objects have by chance. So an edit leaves marks on the objects that the next
edit could mistake, which say whether they have the value from this place.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from ..dataflow.flow import ANY, Copy, Flow
from ..dataflow.makers import Makers
from ..dataflow.places import LiveGame, Place, place_key
from ..dataflow.uses import where, why_stale, why_used_up
from ..numbers.sites import literal_value
from ..objects.type_adapters import adapter_of, fields_of, is_scalar, numbers_in
from ..reload.changes import MISSING
from ..source.instrument import FUNCTIONS

Claim = tuple[int, int]  # how sure, and then how near the class is to the object's own
Rivals = Callable[[Any, Sequence[Copy]], list[Copy]]  # the copies of the other places that have some value

NO_CLAIM: Claim = (0, 0)
CERTAIN: Claim = (3, 0)


class Mark(NamedTuple):
    container: Any
    steps: Any
    is_ours: bool


class _Candidate(NamedTuple):
    place: Place
    copy: Copy
    claim: Claim


class Reach:
    """Plans one edit before anything is changed, and then carries it out."""

    def __init__(
        self, flow: Flow, game: LiveGame, rivals: Rivals, olds: Sequence[Any], new: Any, marks: Sequence[Mark]
    ) -> None:
        """OLDS are the values that a copy has if the game has left it alone. MARKS are those of the previous edit."""
        self.marks: list[Mark] = []
        self.reasons: list[str] = []  # why parts of the game keep the old value
        self.left = 0  # how many objects hold another value
        self._game = game
        self._flow = flow
        self._rivals = rivals
        self._new = new
        self._rival_copies: dict[str, list[Copy]] = {}
        self._alike_rivals: dict[tuple[str, int, int], list[Copy]] = {}
        self._is_overridden: dict[tuple[int, int], bool] = {}  # by a subclass, for each copy and class
        self._stale: dict[ast.AST, bool] = {}
        self._makers = Makers(game)
        self._taken: list[_Candidate] = []
        self._holders: list[_Candidate] = []  # the places that have the old value, whoever gave it to them
        marked = {place_key(mark.container, mark.steps): mark.is_ours for mark in marks}
        for candidate in self._candidates():
            self._plan(candidate, olds, marked.get(candidate.place.key))
        self.reasons += filter(None, (why_used_up(use, game) for use in flow.uses))

    @property
    def reached(self) -> int:
        """How many objects get the new value. A variable of a module, a class or a function is no object."""
        places = (place for place, copy, _ in self._taken if place.instance is not None or copy.trail.path)
        return len({id(place.container if place.instance is None else place.instance) for place in places})

    @property
    def copies(self) -> list[Copy]:
        return self._flow.copies

    def claim_on(self, place: Place) -> tuple[Claim, bool]:
        """Return how strong the claim is on PLACE, and whether the edit would change it."""
        found = next((candidate for candidate in self._holders if candidate.place.key == place.key), None)
        if found is None:
            return NO_CLAIM, False
        if found.copy.node is found.copy.variable.owner:  # It is the constant itself.
            return CERTAIN, True
        return found.claim, any(candidate.place.key == place.key for candidate in self._taken)

    def apply(self) -> None:
        for place, copy, _ in self._taken:
            assert place.write is not None
            try:
                place.write(_as_stored(self._new, place, copy))
            except (TypeError, ValueError, OverflowError) as error:  # A colour's channel has a range, for example.
                self.reasons.append(f"what {where(copy.node, self._game)} made does not take it ({error})")

    def _candidates(self) -> list[_Candidate]:
        """Return each live place that the flow may lead to, once."""
        found: dict[object, _Candidate] = {}
        for copy in self._flow.copies:
            for place in self._game.places(copy.variable, copy.trail.path):
                claim = self._claim(copy, place)
                if claim > (found[place.key].claim if place.key in found else NO_CLAIM):
                    found[place.key] = _Candidate(place, copy, claim)
        return list(found.values())

    def _plan(self, candidate: _Candidate, olds: Sequence[Any], is_marked_ours: bool | None) -> None:
        place, copy, claim = candidate
        held = place.read()
        old = next((old for old in olds if is_equal(held, _as_stored(old, place, copy))), MISSING)
        if old is MISSING or is_marked_ours is False or place.write is None:
            self._leave(candidate, held, holds_old=old is not MISSING and is_marked_ours is not False)
            return
        self._holders.append(candidate._replace(claim=CERTAIN) if is_marked_ours else candidate)
        rival_claim, rival = (NO_CLAIM, None) if is_marked_ours else self._strongest_rival(old, candidate)
        if rival_claim < claim:
            self._taken.append(candidate)
            if self._strongest_rival(self._new, candidate)[0] >= claim:
                self.marks.append(Mark(place.container, place.steps, is_ours=True))
            return
        if rival is not None and rival_claim == claim and self._is_stale(copy.node):
            places = dict.fromkeys(where((*each.trail.calls, each.node)[0], self._game) for each in (copy, rival))
            self.reasons.append(f"objects that exist may have it from another number, by way of {' or '.join(places)}")
        if is_equal(held, self._new):
            self.marks.append(Mark(place.container, place.steps, is_ours=False))

    def _leave(self, candidate: _Candidate, held: Any, holds_old: bool) -> None:
        """Note a place that keeps what it holds."""
        place, copy, _ = candidate
        if held is not MISSING and is_equal(held, _as_stored(self._new, place, copy)):
            self.marks.append(Mark(place.container, place.steps, is_ours=False))
        is_instance = place.instance is not None
        if is_instance and not self._has_surely_had_it(place, copy):
            return
        program = self._game.program
        scope = program.scope_of(copy.node)
        # What a line such as `self.vy = -9` sets in passing is not expected to last, so it is not counted.
        is_lasting = copy.trail.maker is not None or not isinstance(scope, FUNCTIONS) or program.is_set_up(scope)
        if is_instance and is_lasting and held is not MISSING and not holds_old:
            self.left += 1
        if ANY in copy.trail.path or not (is_instance or held is not MISSING) or not self._is_stale(copy.node):
            return
        at = where(copy.node, self._game)
        is_out_of_reach = holds_old or held is MISSING
        self.reasons.append(f"{at} has used it up" if is_out_of_reach else f"the game has changed it since {at} set it")

    def _has_surely_had_it(self, place: Place, copy: Copy) -> bool:
        """Return whether the object at PLACE once got the value, and has not had another from the start."""
        program = self._game.program
        kind = type(place.instance)
        key = id(copy), id(kind)
        if key not in self._is_overridden:
            own = self._game.distance(kind, copy.variable.owner) or 0
            setters = program.classes_that_set(copy.variable.name) if own else {}
            distances = (self._game.distance(kind, owner) for owner in setters if owner is not None)
            self._is_overridden[key] = any(distance is not None and distance < own for distance in distances)
        if self._is_overridden[key]:
            return False
        if copy.trail.maker is not None:
            made = self._makers.made_by(copy.trail.maker)
            return made.ids == {id(place.instance)} and made.is_complete
        first = self._flow.copies[0].variable
        return first.kind != "default" or not any(
            call.args or call.keywords for call in program.calls_of(copy.variable.owner.name)
        )

    def _strongest_rival(self, value: Any, candidate: _Candidate) -> tuple[Claim, Copy | None]:
        claims = ((self._claim(rival, candidate.place), rival) for rival in self._rivals_for(value, candidate))
        return max((pair for pair in claims if pair[0] > NO_CLAIM), key=itemgetter(0), default=(NO_CLAIM, None))

    def _rivals_for(self, value: Any, candidate: _Candidate) -> list[Copy]:
        """Return the rivals with VALUE that are stored as the candidate's copy is, in objects of its class."""
        ours = candidate.copy
        if self._is_declaration(ours):  # Searching all the numbers for each line would make a long config quadratic.
            return []
        kind = type(candidate.place.instance)
        key = repr(value), id(ours), id(kind)
        if key[0] not in self._rival_copies:
            self._rival_copies[key[0]] = self._rivals(value, self._flow.copies)
        if key not in self._alike_rivals:
            alike = (rival for rival in self._rival_copies[key[0]] if _is_stored_alike(rival, ours))
            related = (
                rival
                for rival in alike
                if rival.variable.kind != "instance" or self._game.distance(kind, rival.variable.owner) is not None
            )
            # A level may be thousands of like calls, which all have the same claim.
            self._alike_rivals[key] = list({self._grounds_of(rival): rival for rival in related}.values())
        return self._alike_rivals[key]

    def _is_declaration(self, copy: Copy) -> bool:
        """Return whether COPY is a module's or a class's own name, which nothing else can have given its value."""
        if copy.variable.kind not in ("global", "class") or copy.trail.path:
            return False
        if isinstance(copy.node, (ast.Module, ast.ClassDef)):
            return True
        program = self._game.program
        value = getattr(program.parent(copy.node), "value", copy.node)
        return literal_value(value) is not None and not program.is_assigned_again(copy.variable.name)

    def _grounds_of(self, copy: Copy) -> object:
        """Return all that the claims of COPY depend on."""
        trail = copy.trail
        made = trail.maker and self._makers.made_by(trail.maker)
        calls = trail.calls[:1] if copy.variable.kind == "local" else ()
        return copy.variable, trail.conditions, trail.is_latest, calls, made and (id(made.ids), made.is_complete)

    def _is_stale(self, node: ast.AST) -> bool:
        if node not in self._stale:
            self._stale[node] = hasattr(node, "lineno") and bool(why_stale(node, self._game))
        return self._stale[node]

    def _claim(self, copy: Copy, place: Place) -> Claim:
        """Return how strongly the source suggests that PLACE got its value as COPY describes."""
        if copy.variable.kind == "local":
            return self._claim_on_local(copy)
        if place.instance is None:
            return 1, 0
        distance = self._game.distance(type(place.instance), copy.variable.owner)
        maker = copy.trail.maker
        if distance is None or (maker is not None and distance > 0):
            return NO_CLAIM
        if copy.trail.is_latest:
            return CERTAIN
        fields = fields_of(place.instance) if copy.trail.conditions else {}
        if any(
            is_scalar(fields.get(name, key)) and fields.get(name, key) != key for name, key in copy.trail.conditions
        ):
            return NO_CLAIM
        if maker is None:
            return 1, -distance
        made = self._makers.made_by(maker)
        if id(place.instance) in made.ids:
            return 2, 0
        is_only_maker = len(self._game.program.calls_of(copy.variable.owner.name)) <= 1
        return NO_CLAIM if made.is_complete and not is_only_maker else (1, 0)

    def _claim_on_local(self, copy: Copy) -> Claim:
        """A parameter has the value if the call that passes it is the one that is running."""
        if not copy.trail.calls:
            return 1, 0
        call = copy.trail.calls[0]
        game = self._game
        scope = game.program.scope_of(call)
        frames = (frame for frame in game.stack if game.is_code_of(frame.f_code, scope))
        lines = {game.codebase.current_line(frame.f_code, frame.f_lineno or 0) for frame in frames}
        return (1, 0) if lines.isdisjoint(range(call.lineno, (call.end_lineno or 0) + 1)) else (2, 0)


def _is_stored_alike(one: Copy, other: Copy) -> bool:
    are_attributes = one.variable.kind == other.variable.kind == "instance"
    is_same = one.variable.name == other.variable.name if are_attributes else one.variable == other.variable
    return is_same and one.trail.path == other.trail.path


def _as_stored(value: Any, place: Place, copy: Copy) -> Any:
    """Return VALUE as the game's own code would store it at PLACE."""
    if type(value) not in (int, float):
        return value
    if adapter_of(place.container).shape == "rect" and type(place.read()) is int:
        return int(value)
    return value if copy.trail.conversion is None else copy.trail.conversion(value)


def is_equal(held: Any, value: Any) -> bool:
    """Compare without running the game's code. A bool is not equal to a number."""
    if type(held) in (int, float) and type(value) in (int, float):
        return bool(held == value)
    if type(held) is not type(value):
        return False
    if is_scalar(value):
        return bool(held == value)
    numbers = numbers_in(value)
    return numbers is not None and numbers == numbers_in(held)

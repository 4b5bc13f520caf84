"""Works out which object each of a frame's draw calls was made for, and which variables went into the calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ..draw_report import DrawOwners, Owner, Position, ViewVariable
from ..view_rules import AxisRule, ViewRule
from .bounds import POSITION_NAMES, Box, pair_in, paired_name, positions_of, record_fields
from .camera import is_camera_name, suggests_camera
from .children import Found, walk
from .draw_attribution import CallContext, CameraRule, DrawEvidence, Name, owner_id
from .paths import PathError, parse_path, resolve, stable_path
from .picking import MAX_WALKED, lasting_path
from .scope import Scope, Variables, variables_of
from .type_adapters import adapter_of, as_number, count_of, is_code, is_scalar, items_of, module_of, name_of, numbers_in
from .viewpoint import numbers_of

_MAX_VARIABLES = 300
_MAX_CAMERA_FIELDS = 24
_MAX_CALLS_READ = 8  # of one object, for the variables that they use
_MAX_RECORD_LENGTH = 20
_MAX_SHIFTS = 24
_NEARBY = 32  # pixels; a sprite is often drawn this far from the point that stands for it
_PLAIN_SHAPES = ("rect", "vector", "[]", "()", "{:}", "array")
_NOT_A_PLACE = re.compile(r"size|speed|velocity|vel$|colou?r", re.IGNORECASE)
_LIBRARIES = ("pygame", "numpy", "collections", "pyglet", "arcade", "glm", "pyglm")

# How strongly each kind of evidence says that a call was made for an object.
_GAVE_ITS_RECT = 130
_SUBJECT = 80  # It has a position, and is a loop's variable or a `self`. One that is further out counts for less.
_NAMED = 65  # It has a position, and the calling line names it.
_GIVEN_AS_PLACE = 55  # It is a rect or a vector of its own.
_LOOPED_NUMBERS = 50  # It is a loop's variable, and only numbers.
_PAIR = 48  # It is an x with a matching y, which went straight into the call.
_COMPUTED_FROM = 46  # An earlier line read it.
_NAMED_BY_CALLER = 44
_NUMBERS = 40  # It is only numbers.
_LOOPED_OVER = 35  # It has no position that can be read, as is so for the next two.
_LOOPED_OVER_HERE = 69  # by the innermost loop
_METHOD_OWNER = 30
_HOLDS_IMAGE = 20  # This and the next are added to the others.
_IS_THERE = 20


class _Candidate(NamedTuple):
    """An object that a call may be for."""

    score: float
    found: Found
    needs_proof: bool = False  # whether it counts only if its position fits the call's


class OwnerFinder:
    """Links calls to objects. Create it when the picture is presented, and call `report` at the end of the frame."""

    def __init__(
        self, evidence: Sequence[DrawEvidence], copies: set[int], areas: Sequence[float], scope: Scope
    ) -> None:
        """COPIES are the calls that copy a surface which the frame drew on. AREAS are those of the calls' targets."""
        self._scope = scope
        self._objects: dict[int, Found] = {}
        self._numbers: dict[Name, Found] = {}
        self._loop_names = {name for call in evidence for name in call.held.loop_names}
        self._sprites = [call.sprite for call in evidence if call.sprite is not None]
        self._index(scope)
        self._positions: dict[int, list[tuple[str, Box]]] = {}
        self._variables: list[ViewVariable] = []
        self._variable_indexes: dict[int, int | None] = {}
        self._running = {id(variables_of(names).get("self")) for names in scope.stack}
        self._running |= {id(found.value) for found in self._objects.values() if found.parent is None}
        self._found: list[Found] = []
        self._owners: list[Owner] = []
        self._copy_uses = [(index, self._uses([evidence[index].held], None)) for index in sorted(copies)]
        self._link(evidence, areas)
        cameras = (found for found in (*self._objects.values(), *self._numbers.values()) if _is_of_camera(found))
        indexes = [index for found in cameras if (index := self._variable_index(found)) is not None]
        for owner in self._owners:
            if owner["rule"] is None and evidence[owner["calls"][0]].sprite is not None:
                owner["uses"] = [(index, False) for index in indexes]  # A batch's line does not name its camera.

    def report(self, paths: Sequence[str], scope: Scope) -> DrawOwners:
        """Return the owners by the paths that they have in SCOPE. Those that are gone by now are left out."""
        if scope is not self._scope:
            self._index(scope)
        aliases: dict[Any, list[str]] = {}
        for path in (*paths, *(name for _, name in self._loop_names)):
            with suppress(PathError):
                aliases.setdefault(_key_at(path, scope), []).append(path)
        owners = []
        for found, owner in zip(self._found, self._owners, strict=True):
            key = self._key(found)
            now = self._numbers.get(key) if is_scalar(found.value) else self._objects.get(key)
            if now is not None:
                owner["path"] = lasting_path(now.value, now.path(scope))
                owner["aliases"] = aliases.get(key, [])
                owners.append(owner)
        return {"owners": owners, "variables": self._variables, "copy_uses": self._copy_uses}

    def _index(self, scope: Scope) -> None:
        """Find all the game's objects by their ids, and its numbers by their `Name`s."""
        self._objects = {}
        self._numbers = {}

        def is_loop_variable(namespace: Any, name: Any) -> bool:  # It is another object in each pass.
            return type(namespace) is Variables and (owner_id(namespace, scope), name) in self._loop_names

        for found in walk(scope, MAX_WALKED, lambda name: type(name) is str, skips=is_loop_variable):
            if not is_scalar(found.value):
                self._objects[id(found.value)] = found
            elif as_number(found.value) is not None and found.parent is not None:
                self._numbers[owner_id(found.parent.value, scope), found.step[1]] = found
        for sprite in (reference() for reference in self._sprites):  # A large level has more than a walk reaches.
            if sprite is not None and id(sprite) not in self._objects and (path := stable_path(sprite, "")):
                self._objects[id(sprite)] = Found(sprite, ("name", path), None)

    def _key(self, found: Found) -> Any:
        if is_scalar(found.value) and found.parent is not None:
            return owner_id(found.parent.value, self._scope), found.step[1]
        return id(found.value)

    # Which object a call is for

    def _link(self, evidence: Sequence[DrawEvidence], areas: Sequence[float]) -> None:
        choices = [self._likeliest(call, area) for call, area in zip(evidence, areas, strict=True)]
        # An object that was plainly drawn elsewhere does not also get the calls that are only near it.
        certain = {id(choice.found) for choice in choices if choice and not choice.needs_proof}
        chosen = {
            index: choice.found
            for index, choice in enumerate(choices)
            if choice and not (choice.needs_proof and id(choice.found) in certain)
        }
        managers = self._managers(chosen.values())
        links: list[tuple[bool, int, Found]] = []  # with whether it is the call's second choice
        for index, found in chosen.items():
            if _is_plain(found.value):
                holder = self._holder(found, evidence[index].held, managers)
                comes_second = holder is not None and type(found.value) is not dict  # as a snake's segment does
                links.append((comes_second, index, found))
                if holder is not None:
                    links.append((not comes_second, index, holder))
            elif self._positions_of(found) or evidence[index].sprite is not None or id(found.value) not in managers:
                links.append((False, index, found))
        calls: dict[int, tuple[Found, list[int]]] = {}
        for _, index, found in sorted(links, key=lambda link: link[0]):
            calls.setdefault(id(found), (found, []))[1].append(index)
        for found, indexes in calls.values():
            self._add_owner(found, sorted(indexes), evidence)

    def _managers(self, drawn: Iterable[Found]) -> set[int]:
        """Return the ids of the objects that run the game or hold DRAWN objects, and so have no picture."""
        managers = set(self._running)
        for found in drawn:
            parent = None if _is_plain(found.value) else found.parent
            while parent is not None:
                managers.add(id(parent.value))
                parent = parent.parent
        return managers

    def _holder(self, part: Found, held: CallContext, managers: set[int]) -> Found | None:
        """Return the object that holds PART, if its own method drew that."""
        found = part.parent
        while found is not None and _is_plain(found.value):
            found = found.parent
        is_drawing = found is not None and any(subject is found.value for subject in held.subjects)
        return found if found is not None and is_drawing and id(found.value) not in managers else None

    def _likeliest(self, call: DrawEvidence, area: float) -> _Candidate | None:
        if call.sprite is not None:
            sprite = self._objects.get(id(call.sprite()))
            return None if sprite is None else _Candidate(_GAVE_ITS_RECT, sprite)
        scored: dict[int, _Candidate] = {}
        is_backdrop = call.rect[2] * call.rect[3] > area / 4
        inputs = self._numeric_inputs(call.held)
        rects = [rect for rect in (call.rect, call.rect_from_bottom) if rect is not None]
        for candidate in self._candidates(call):
            score, found, needs_proof = candidate
            if id(found) in scored or _is_of_camera(found) or (needs_proof and is_backdrop):
                continue
            # Among many stray numbers, some would fit by chance.
            is_stray = score < _NUMBERS
            shifts = [
                values
                for other, values in inputs
                if not _is_part_of(other, found) and (not is_stray or _is_of_camera(other))
            ]
            if any(_is_there(box, rect, shifts) for _, box in self._positions_of(found) for rect in rects):
                score += _IS_THERE
            elif needs_proof:
                continue
            if call.images and not is_scalar(found.value):
                fields = record_fields(found.value).values()
                score += _HOLDS_IMAGE * any(field is image for field in fields for image in call.images)
            scored[id(found)] = candidate._replace(score=score)
        return max(scored.values(), key=lambda candidate: candidate.score, default=None)

    def _candidates(self, call: DrawEvidence) -> Iterator[_Candidate]:
        """Yield the objects that CALL may be for. Of two mentions of one object, the first counts."""
        held = call.held
        place = self._objects.get(id(call.place))
        if place is not None and place.parent is not None and _is_position_field(place):
            yield _Candidate(_GAVE_ITS_RECT, place.parent)
        for depth, found in enumerate([*self._records(held), *self._things(held.subjects)]):
            if not self._positions_of(found):
                continue
            if _is_plain(found.value) and numbers_in(found.value) is not None:
                yield _Candidate(_LOOPED_NUMBERS, found, needs_proof=True)
            else:
                yield _Candidate(_SUBJECT - 2 * depth, found)
        if place is not None and type(place.value) is not tuple and not _is_position_field(place):
            yield _Candidate(_GIVEN_AS_PLACE, place)
        for values, score in ((held.near, _NAMED), (held.sources, _COMPUTED_FROM), (held.far, _NAMED_BY_CALLER)):
            for found in filter(self._positions_of, self._things(values)):
                if not _is_plain(found.value):
                    yield _Candidate(score, found, needs_proof=score != _NAMED)
                elif not _is_position_field(found) and _may_be_a_place(found):
                    yield _Candidate(_NUMBERS - (score != _NAMED), found, needs_proof=True)
        for names, score in ((held.names | held.passed_names, _PAIR), (held.source_names, _NUMBERS - 2)):
            for name in sorted(names & self._numbers.keys()):
                if self._positions_of(self._numbers[name]):
                    yield _Candidate(score, self._numbers[name], needs_proof=True)
        for depth, found in enumerate(self._things(held.subjects)):
            is_looped_over = any(value is found.value for value in held.loop_values)
            score = (_LOOPED_OVER if depth else _LOOPED_OVER_HERE) if is_looped_over else _METHOD_OWNER
            if self._is_games_own(found.value):  # Not a library's screen, say.
                yield _Candidate(score, found)
            elif is_looped_over and not _is_plain(found.value) and id(found.value) in self._holders:
                yield _Candidate(score, self._holders[id(found.value)])

    @cached_property
    def _holders(self) -> dict[int, Found]:
        """For each value in a field of one of the game's objects, such as a physics body: that object, by its id."""
        instances = [found for found in self._objects.values() if self._is_games_own(found.value)]
        return {id(field): found for found in instances for field in record_fields(found.value).values()}

    def _is_games_own(self, value: Any) -> bool:
        module = module_of(type(value))
        return module in self._scope.modules or module == "__main__"

    def _things(self, values: Iterable[Any]) -> Iterator[Found]:
        """Yield those of VALUES that have a path, and may be a thing in the game."""
        for value in values:
            found = self._objects.get(id(value))
            if found is not None and not is_code(value) and adapter_of(value).shape in ("", "sprite", *_PLAIN_SHAPES):
                yield found

    def _records(self, held: CallContext) -> Iterator[Found]:
        """Yield the records that the call's loops have unpacked, as `for kind, x, y in things` does."""
        for values in held.unpacked:
            if (found := self._records_by_items.get(tuple(map(id, values)))) is not None:
                yield found

    @cached_property
    def _records_by_items(self) -> dict[tuple[int, ...], Found]:
        return {
            tuple(id(item) for _, item in items_of(found.value, 0, _MAX_RECORD_LENGTH)): found
            for found in self._objects.values()
            if adapter_of(found.value).shape in ("[]", "()") and count_of(found.value) <= _MAX_RECORD_LENGTH
        }

    def _positions_of(self, found: Found) -> list[tuple[str, Box]]:
        if id(found) not in self._positions:
            positions = list(positions_of(found.value))
            is_x = is_scalar(found.value) and paired_name(found.step[1])
            if is_x and found.parent is not None and (pair := pair_in(found.parent.value, found.step[1])):
                positions = [(".", pair)]
            self._positions[id(found)] = [(name, box) for name, box in positions if sum(map(abs, box)) < 1e9]
        return self._positions[id(found)]

    def _numeric_inputs(self, held: CallContext) -> list[tuple[Found, list[float]]]:
        """Return the numbers that went into a call, any of which may be a camera or a zoom."""
        numbers = (
            (found, numbers_of(found.value))
            for found, is_direct in self._inputs(held)
            if is_direct or _is_of_camera(found)
        )
        return [(found, values) for found, values in numbers if values][:_MAX_SHIFTS]

    # What went into an object's calls

    def _add_owner(self, found: Found, calls: list[int], evidence: Sequence[DrawEvidence]) -> None:
        value = found.value
        contexts = [evidence[index].held for index in calls[:_MAX_CALLS_READ]]
        used = {id(part) for held in contexts for part in (*held.near, *held.far, *held.sources)}
        used |= {id(evidence[index].place) for index in calls[:_MAX_CALLS_READ]}
        names = {name for held in contexts for name in held.names | held.passed_names | held.source_names}
        fields = {} if is_scalar(value) else record_fields(value)
        positions: list[Position] = []
        for anchor, box in self._positions_of(found):
            field = fields.get(anchor)
            is_read = (id(value), anchor) in names if is_scalar(field) else id(field) in used
            positions.append({"anchor": anchor, "box": (box.x, box.y, box.width, box.height), "is_read": is_read})
        self._found.append(found)
        self._owners.append(
            {
                "path": "",
                "aliases": [],
                "kind": name_of(type(value)),
                "is_plain": _is_plain(value),
                "calls": calls,
                "positions": positions,
                "uses": self._uses(contexts, found) if positions else [],
                "has_unseen_camera": any(suggests_camera(name[1]) for name in names if name not in self._numbers),
                "rule": self._rule_of(evidence[calls[0]].rule()),
            }
        )

    def _rule_of(self, given: CameraRule | None) -> ViewRule | None:
        """Return a library's rule with whole paths, or None if its camera has no path."""
        if given is None or given.camera is None:
            return given and given.rule
        if (found := self._objects.get(id(given.camera))) is None:
            return None
        path = found.path(self._scope)
        x, y = (
            AxisRule(
                scale=axis["scale"],
                shift=axis["shift"],
                terms=[{**term, "path": path + term["path"]} for term in axis["terms"]],
            )
            for axis in (given.rule["x"], given.rule["y"])
        )
        return {"x": x, "y": y, "zoom": path + given.rule["zoom"]}

    def _uses(self, contexts: list[CallContext], owner: Found | None) -> list[tuple[int, bool]]:
        uses: dict[int, bool] = {}
        for held in contexts:
            for found, is_direct in self._inputs(held):
                if not _is_part_of(found, owner) and (index := self._variable_index(found)) is not None:
                    uses[index] = uses.get(index, False) or is_direct
        return list(uses.items())

    def _inputs(self, held: CallContext) -> Iterator[tuple[Found, bool]]:
        """Yield the variables that went into a call, and whether each did so directly."""
        for names, is_direct in ((held.names | held.passed_names, True), (held.source_names, False)):
            for name in sorted(names & self._numbers.keys()):
                yield self._numbers[name], is_direct
        for values, is_direct in ((held.near, True), (held.far, False), (held.sources, False)):
            for value in values:
                found = self._objects.get(id(value))
                if found is None:
                    continue
                if adapter_of(value).shape in _PLAIN_SHAPES:
                    yield found, is_direct
                elif _is_of_camera(found):  # as in `camera.apply(sprite)`
                    yield from ((part, False) for part in self._parts(value))

    def _parts(self, value: Any) -> Iterator[Found]:
        for name, field in list(record_fields(value).items())[:_MAX_CAMERA_FIELDS]:
            part = self._numbers.get((id(value), name)) if is_scalar(field) else self._objects.get(id(field))
            if part is not None:
                yield part

    def _variable_index(self, found: Found) -> int | None:
        """Return the index of FOUND among the variables, adding it if it is numbers."""
        if id(found) not in self._variable_indexes:
            values = numbers_of(found.value) if found.step[0] == "attr" or type(found.step[1]) is str else None
            is_camera = _is_of_camera(found)
            has_room = len(self._variables) < _MAX_VARIABLES * (2 if is_camera else 1)
            self._variable_indexes[id(found)] = len(self._variables) if values and has_room else None
            if values and has_room:
                path = found.path(self._scope)
                name = str(found.step[1])
                self._variables.append({"path": path, "name": name, "values": values, "suggests_camera": is_camera})
        return self._variable_indexes[id(found)]


def _key_at(path: str, scope: Scope) -> Any:
    """Return what `OwnerFinder._key` gives for the value at PATH."""
    steps = parse_path(path)
    value = resolve(steps, scope)
    if not is_scalar(value):
        return id(value)
    parent = scope.namespace_of(steps[0][1]) if len(steps) == 1 else resolve(steps[:-1], scope)
    return owner_id(parent, scope), steps[-1][1]


def _is_plain(value: Any) -> bool:
    """Return whether VALUE is only numbers or a built-in container, and so no instance of a game's class."""
    if is_scalar(value) or type(value) in (list, tuple, dict):
        return True
    return adapter_of(value).shape in _PLAIN_SHAPES and module_of(type(value)).startswith(_LIBRARIES)


def _may_be_a_place(found: Found) -> bool:
    """Return whether these plain numbers may be a position, and not a colour, a size or a speed."""
    is_color = type(found.value) is tuple and len(found.value) == 3
    return not is_color and not _NOT_A_PLACE.search(str(found.step[1]))


def _is_position_field(found: Found) -> bool:
    parent = found.parent
    is_variable = parent is None or type(parent.value) is Variables
    return not is_variable and type(found.step[1]) is str and found.step[1] in POSITION_NAMES


def _is_of_camera(found: Found) -> bool:
    """Return whether FOUND is named like a camera, or is a number or a vector in an object that is."""
    if is_camera_name(found) or _is_camera_class(found.value):
        return type(found.value) is not Variables
    parent = found.parent
    if parent is None or type(parent.value) is Variables or not _is_plain(found.value):
        return False
    return is_camera_name(parent) or _is_camera_class(parent.value)


def _is_camera_class(value: Any) -> bool:
    return "camera" in name_of(type(value)).lower()


def _is_part_of(found: Found, owner: Found | None) -> bool:
    if owner is None:
        return False
    if is_scalar(owner.value):
        return found.parent is owner.parent and found.step[1] in (owner.step[1], paired_name(owner.step[1]))
    return found is owner or found.parent is owner


def _is_there(box: Box, rect: Sequence[float], shifts: list[list[float]]) -> bool:
    """Return whether an object at BOX could have been drawn at RECT, if one of SHIFTS is a camera or a zoom."""
    zooms = [1, *(values[0] for values in shifts if len(values) == 1 and values[0] > 0)]
    return any(all(_lands(box[axis] * zoom, rect, axis, shifts) for axis in (0, 1)) for zoom in zooms)


def _lands(start: float, rect: Sequence[float], axis: int, shifts: list[list[float]]) -> bool:
    low = rect[axis] - _NEARBY - start
    high = rect[axis] + rect[axis + 2] + _NEARBY - start
    moves = (values[min(axis, len(values) - 1)] for values in shifts)
    return low <= 0 <= high or any(low <= move <= high or low <= -move <= high for move in moves)

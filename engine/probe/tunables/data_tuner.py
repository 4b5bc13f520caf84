"""Gives a new value for a number of a data file to the live objects that have the old one from that file.

The lists and dicts that the parser made are known exactly. Copies that the game has taken from them are found as for
a number in the source, by following the value from the call that loaded it.
"""

from __future__ import annotations

import ast
import heapq
import itertools
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..data.loaded import CallsKey, LoadedData, LoadKey
from ..data.versions import DataVersion
from ..dataflow.dict_flow import DictFlow, call_nodes
from ..dataflow.flow import ANY, Copy, Flow, Trail, Use
from ..dataflow.places import LiveGame, Place
from ..dataflow.program import CONSTRUCTORS, Program
from ..dataflow.reach import CERTAIN, Claim, Mark, Reach, Rivals
from ..dataflow.uses import where
from ..numbers.catalog import Amount, Entry
from ..numbers.numbers import Numbers
from ..numbers.sites import last_name
from ..numbers.slots import Written
from ..numbers.weights import DATA
from ..objects.type_adapters import PathStep, fields_of, is_scalar

_MOST_RANKED = 500
_MOST_RIVALS = 200
_MOST_RIVALS_IN_TABLES = 4


class DataNumber(NamedTuple):
    """One number of a data file."""

    version: DataVersion
    position: int

    @property
    def entry(self) -> Entry:
        return self.version.numbers.catalog["entries"][self.position]

    @property
    def written(self) -> Written:
        return self.version.numbers.written[self.position]


class _Slot(NamedTuple):
    """Where the parser has put a number."""

    holder: dict[Any, Any] | list[Any]
    key: Any
    container: Any  # what the game has: the holder itself, or the object whose attributes it holds


class DataTuner:
    """Finds the numbers of data files, and where they have gone in the running game."""

    def __init__(self, loaded: LoadedData, numbers: Numbers) -> None:
        self._loaded = loaded
        self._numbers = numbers
        self._program: Program | None = None
        self._calls: dict[CallsKey, list[ast.Call]] = {}
        self._flows: dict[tuple[CallsKey, tuple[PathStep, ...]], Flow] = {}

    def named(self, name: str) -> DataNumber | None:
        versions = (version for version in self._loaded.tunable() if name.startswith(version.module))
        version = next((version for version in versions if name in version.numbers.index_of), None)
        return None if version is None else DataNumber(version, version.numbers.index_of[name])

    def drivers_of(self, value: Any, game: LiveGame) -> Iterator[tuple[Entry, bool]]:
        """Yield the numbers that drive the object VALUE, each with whether it holds it or just reads it."""
        versions = self._loaded.tunable()
        numbers = (DataNumber(version, position) for version in versions for position in range(len(version.cells)))
        settings = (number for number in numbers if number.entry.weight != DATA)
        own = {id(value), *map(id, fields_of(value).values())}
        for number in heapq.nlargest(_MOST_RANKED, settings, key=lambda number: number.entry.weight):
            flow = self.flow_of(number, game)
            current = self._numbers.value_of(number.written)
            slots = filter(None, itertools.starmap(self._slot, self._loads_of(number)))
            if any(id(slot.container) in own for slot in slots) or any(
                _holds(value, copy, current, game) for copy in flow.copies
            ):
                yield number.entry, True
            elif any(_is_in_method_of(value, use, game) for use in flow.uses):
                yield number.entry, False

    def plan(self, number: DataNumber, new: Amount, game: LiveGame, rivals: Rivals) -> Reach:
        """Plan the edit of NUMBER for the live objects."""
        slots: list[_Slot] = []
        olds = [self._numbers.value_of(number.written)]
        is_tuned = number.written.setting in self._numbers.tuned
        is_out_of_reach = False
        for key, loaded in self._loads_of(number):
            slot = self._slot(key, loaded)
            slots += filter(None, [slot])
            is_out_of_reach |= bool(loaded.version.cells[loaded.position].keys) and slot is None
            olds += [] if is_tuned else [loaded.written.default]
        marks = self._numbers.marks.get(number.entry.name, ())
        parsed = {id(container) for containers in self._loaded.containers.values() for container in containers}
        reach = _DataReach(slots, parsed, self.flow_of(number, game), game, rivals, olds, new, marks)
        reach.reasons = reach.reasons or list(self._used_while_loading(number, game))
        if reach.reasons and number.entry.weight == DATA:  # The source does not say which cells of a table it reads.
            reach.reasons = ["the game may have used it up when it loaded the file"]
        if is_out_of_reach:
            reach.reasons.append("the game turned it into an object of its own as it loaded the file")
        return reach

    def flow_of(self, number: DataNumber, game: LiveGame) -> Flow:
        """Return the copies and the uses of NUMBER, from all the places that have loaded it."""
        joined = Flow(game.program)
        for key, loaded in self._loads_of(number):
            path = self._path(key, loaded)
            flow = self._flow(key, path, game)
            replaced = self._replaced_since(key, path, game)
            scopes = {game.program.scope_of(call) for call in self._calls[key[1]]}
            joined.copies += (_judged(copy, scopes, game) for copy in flow.copies if copy.node not in replaced)
            joined.uses += flow.uses
        return joined

    def may_lead_to(self, number: DataNumber, place: Place, game: LiveGame) -> bool:
        """Return whether PLACE may be where the parser put NUMBER, or may hold a copy of it."""
        slots = (self._slot(key, loaded) for key, loaded in self._loads_of(number))
        is_parsed = any(slot is not None and _is_at(slot, place) for slot in slots)
        return is_parsed or any(map(place.may_hold, self.flow_of(number, game).copies))

    def rivals(self, name: str, value: Amount, game: LiveGame) -> list[Copy]:
        """Return the copies of the numbers other than NAME that are VALUE. Of tables, only a few like NAME count."""
        ours = self.named(name)
        others = [number for number in self._equal_to(value) if number != ours]
        settings = sorted(
            (number for number in others if number.entry.weight != DATA), key=lambda n: not _is_like(n, ours)
        )
        cells = (number for number in others if number.entry.weight == DATA and _is_like(number, ours))
        chosen = [*settings[:_MOST_RIVALS], *itertools.islice(cells, _MOST_RIVALS_IN_TABLES)]
        return [copy for number in chosen for copy in self.flow_of(number, game).copies]

    def settings_equal_to(self, value: Amount) -> list[DataNumber]:
        """Return the numbers outside tables that are VALUE."""
        return [number for number in self._equal_to(value) if number.entry.weight != DATA][:_MOST_RIVALS]

    def _equal_to(self, value: Amount) -> list[DataNumber]:
        tuned = self._numbers.tuned
        return [
            DataNumber(version, position)
            for version in self._loaded.tunable()
            for position, (setting, default) in enumerate(version.numbers.written)
            if tuned.get(setting, default) == value
        ]

    def _used_while_loading(self, number: DataNumber, game: LiveGame) -> Iterator[str]:
        """Yield a reason for each use of NUMBER in a function that loaded its file, unless it does so all the time."""
        program = game.program
        for key, loaded in self._loads_of(number):
            if self._loaded.loads[key].frame + 1 >= self._loaded.frame():
                continue
            uses = self._flow(key, self._path(key, loaded), game).uses
            scopes = (program.scope_of(call) for call in self._calls[key[1]][:2])
            finished = {
                scope for scope in scopes if not any(game.is_code_of(each.f_code, scope) for each in game.stack)
            }
            used = (use.node for use in uses if program.scope_of(use.node) in finished)
            yield from (f"{where(node, game)} read it when the file was loaded" for node in used)

    def _loads_of(self, number: DataNumber) -> Iterator[tuple[LoadKey, DataNumber]]:
        """Yield each load that had NUMBER, with the number as it was in that version of the file."""
        for key, (version, *_) in list(self._loaded.loads.items()):
            if version.path == number.version.path and (name := version.numbers.names.get(number.written.setting)):
                yield key, DataNumber(version, version.numbers.index_of[name])

    def _slot(self, key: LoadKey, number: DataNumber) -> _Slot | None:
        cell = number.version.cells[number.position]
        container = self._loaded.containers[key][cell.container] if cell.keys else None
        if container is None:
            return None
        holder = vars(container) if type(container) is SimpleNamespace else container
        return _Slot(holder, cell.keys[-1], container)

    def _path(self, key: LoadKey, number: DataNumber) -> tuple[PathStep, ...]:
        """Return the steps from what the parser returned to NUMBER."""
        cell = number.version.cells[number.position]
        steps: list[PathStep] = []
        index = cell.container
        for step in reversed(cell.keys):
            is_item = issubclass(type(self._loaded.containers[key][index]), dict) or type(step) is int
            steps.append(("item" if is_item else "attr", step))
            index = number.version.containers[index].parent
        return tuple(reversed(steps))

    def _flow(self, key: LoadKey, path: tuple[PathStep, ...], game: LiveGame) -> Flow:
        if game.program is not self._program:
            self._program = game.program
            self._calls = {}
            self._flows = {}
        place = key[1]  # The source is the same for any file that is loaded there.
        if place not in self._calls:
            sites = self._loaded.loads[key].calls
            is_direct = sites[0].callee in ("load", "loads")  # A library that parses a file returns what it likes.
            self._calls[place] = call_nodes(sites, game) if is_direct else []
        if (place, path) not in self._flows:
            flow = DictFlow(game.program)
            self._flows[place, path] = flow.from_load(self._calls[place], path) if self._calls[place] else flow
        return self._flows[place, path]

    def _replaced_since(self, key: LoadKey, path: tuple[PathStep, ...], game: LiveGame) -> set[ast.AST]:
        """Return the assignments that have since stored another file's number in one variable, as for a next level."""
        keys = list(self._loaded.loads)
        own = {copy.node for copy in self._flow(key, path, game).copies if _is_overwritable(copy, game)}
        later = {other[1]: other for other in keys[keys.index(key) + 1 :] if own and other[0] != key[0]}
        copies = (copy for other in later.values() for copy in self._flow(other, path, game).copies)
        return {copy.node for copy in copies if copy.node in own and len(game.places(copy.variable, ())) == 1}


class _DataReach(Reach):
    """A `Reach` that changes the parser's own lists and dicts, wherever the game has put them."""

    def __init__(
        self,
        slots: list[_Slot],
        parsed: set[int],
        flow: Flow,
        game: LiveGame,
        rivals: Rivals,
        olds: Sequence[Any],
        new: Amount,
        marks: Sequence[Mark],
    ) -> None:
        """PARSED has the id of every container that is known to come from a file, this number's or another's."""
        self._parsed = parsed
        self._keys = {slot.key for slot in slots}
        self._slots: list[_Slot] = []
        super().__init__(flow, game, rivals, olds, new, marks)
        foreign = {(id(mark.container), mark.steps) for mark in marks if not mark.is_ours}
        for slot in slots:
            held = _read(slot)
            steps = (("item", slot.key),)
            if type(held) in (int, float) and held in olds and (id(slot.container), steps) not in foreign:
                self._slots.append(slot)
            else:
                self.left += game.is_reachable(slot.container)
                if type(held) in (int, float) and held == new:
                    self.marks.append(Mark(slot.container, steps, is_ours=False))

    @property
    def reached(self) -> int:
        return super().reached + sum(self._game.is_reachable(slot.container) for slot in self._slots)

    def claim_on(self, place: Place) -> tuple[Claim, bool]:
        return (CERTAIN, True) if any(_is_at(slot, place) for slot in self._slots) else super().claim_on(place)

    def apply(self) -> None:
        super().apply()
        for slot in self._slots:
            base: Any = dict if issubclass(type(slot.holder), dict) else list
            base.__setitem__(slot.holder, slot.key, self._new)

    def _candidates(self) -> list[Any]:
        return [candidate for candidate in super()._candidates() if not self._is_parsed(candidate.place)]

    def _is_parsed(self, place: Place) -> bool:
        return id(place.container) in self._parsed and (
            place.steps[-1][1] in self._keys or type(place.container) is list
        )


def _is_at(slot: _Slot, place: Place) -> bool:
    return slot.container is place.container and [slot.key] == [key for _, key in place.steps]


def _read(slot: _Slot) -> Any:
    if isinstance(slot.holder, dict):
        return dict.get(slot.holder, slot.key)
    is_there = type(slot.key) is int and slot.key < list.__len__(slot.holder)
    return list.__getitem__(slot.holder, slot.key) if is_there else None


def _is_like(number: DataNumber, other: DataNumber | None) -> bool:
    """Return whether two numbers are under the same key, or are both items of lists."""
    if other is None:
        return False
    keys = [each.version.cells[each.position].keys[-1:] for each in (number, other)]
    return keys[0] == keys[1] or all(int in map(type, each) for each in keys)


def _holds(value: Any, copy: Copy, number: Amount, game: LiveGame) -> bool:
    """Return whether the object VALUE has NUMBER where COPY would have put it."""
    if copy.variable.kind != "instance" or not _may_lead_to(value, copy.variable.owner, copy.trail, game):
        return False
    held = (place.read() for place in game.places_in(value, copy.variable.name, copy.trail.path))
    return any(type(each) in (int, float) and each == number for each in held)


def _is_in_method_of(value: Any, use: Use, game: LiveGame) -> bool:
    """Return whether USE is in the class of VALUE. What it reads from `self` may be another object's."""
    method = game.program.method_around(use.node)
    is_shared = use.trail.maker is None or len(game.program.calls_of(last_name(use.trail.maker.func))) == 1
    return method is not None and is_shared and _may_lead_to(value, use.trail.owner or method[0], use.trail, game)


def _may_lead_to(value: Any, owner: ast.ClassDef, trail: Trail, game: LiveGame) -> bool:
    if game.distance(type(value), owner) is None:
        return False
    found = ((fields_of(value).get(name, key), key) for name, key in trail.conditions)
    return not any(is_scalar(held) and held != key for held, key in found)


def _judged(copy: Copy, scopes: set[ast.AST], game: LiveGame) -> Copy:
    """Mark COPY if one of SCOPES, which loaded the file, stores it in the only object of its class."""
    statement = game.program.parent(copy.node)
    has_run = game.program.parent(statement) in scopes  # It is under no condition.
    is_latest = has_run and copy.variable.kind == "instance" and _is_overwritable(copy, game)
    if is_latest and len(game.instances(copy.variable.owner)) == 1:
        return copy._replace(trail=copy.trail._replace(is_latest=True))
    return copy


def _is_overwritable(copy: Copy, game: LiveGame) -> bool:
    """Return whether running the assignment of COPY again replaces the value, and does not make another object."""
    is_constructed = getattr(game.program.scope_of(copy.node), "name", "") in CONSTRUCTORS
    is_lasting = copy.variable.kind in ("global", "class", "instance")
    return is_lasting and not is_constructed and not isinstance(copy.node, ast.Call) and ANY not in copy.trail.path

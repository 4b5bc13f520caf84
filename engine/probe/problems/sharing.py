"""Checks for two objects that hold one vector or rect by accident."""

from __future__ import annotations

import ast
from collections import Counter
from types import FrameType
from typing import Any

from ..objects.bounds import image_in
from ..objects.type_adapters import adapter_of, bases_of, count_of, fields_of, members_of, name_of
from .census import Census, Held, class_name
from .check import Check
from .observer import Observer, Place
from .rewrite import Site, SourceHooks
from .statements import chain_of, last_name, names_motion, values_along, words_in

# Words in the name of a value that is kept in order to stay as it was, and of one that is meant to be another's.
_KEPT = frozenset(("prev", "previous", "old", "last", "start", "spawn", "origin", "original", "initial", "home"))
_BORROWED = frozenset(("target", "follow", "parent", "owner", "anchor", "camera", "offset", "scroll"))
_DRAWING_METHODS = ("draw", "render", "show", "display")
_MAX_JUDGED = 200  # changes from one census to the next

_Key = tuple[int, int, str]  # the ids of a vector and of its holder, and its name there


class SharedVector(Check):
    """Sees through which holder a shared vector is changed.

    Sharing is often meant: a camera follows a rect, or a component moves its owner's position. So it counts as an
    accident only if something else that has merely been handed the vector changes it.
    """

    kind = "shared vector"
    why = "Both names lead to one object, so a change that is meant for one moves the other too."
    fix = "Store a copy where it is handed over, as in `self.pos = pos.copy()`."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._hooks = hooks
        self._shared: dict[int, list[Held]] = {}
        self._since: dict[_Key, int] = {}  # the frame of the first census that saw it held so
        self._lists: dict[int, Any] = {}  # of the last census
        self._changers: set[_Key] = set()
        self._judged = 0

    def take(self, census: Census) -> None:
        for holders in self._shared.values():
            self._hooks.stop_listening(holders[0].value, self._changed)
        now = self.observer.frame
        self._since = {
            (key := _key_of(held)): self._since.get(key) or (now if self._may_be_new(held) else 1)
            for holders in census.vectors.values()
            for held in holders
        }
        self._lists = {id(held.value): held.value for held in census.containers}
        self._changers &= self._since.keys()
        self._judged = 0
        self._shared = {key: holders for key, holders in census.vectors.items() if len(holders) > 1}
        for holders in self._shared.values():
            self._hooks.listen(holders[0].value, self._changed)

    def _may_be_new(self, held: Held) -> bool:
        """A list that is built anew in each frame only gathers what others own."""
        return held.parent is None or not _is_in_collection(held) or id(held.parent.value) in self._lists

    def _changed(self, vector: Any, site: Site, frame: FrameType) -> None:
        self._judged += 1
        if self._judged > _MAX_JUDGED or site.action not in ("store", "update") or not site.chain:
            return
        if site.action == "update" and not any("__iadd__" in members_of(base) for base in bases_of(type(vector))):
            return  # `+=` makes a new one.
        place = self.observer.line_of(frame)
        holders = self._shared[id(vector)]
        what = f"This line changes one {class_name(vector)} in place, which"
        lists = Counter(_key_of(held) for held in holders if _is_in_collection(held))
        for held in holders:
            if held.parent is not None and lists[_key_of(held)] >= max(2, min(3, count_of(held.parent.value))):
                self.report(place, f"{what} is {lists[_key_of(held)]} of the items of `{held.parent.path}`.")
                return
        if (changer := self._changer(holders, site, frame, place)) is None:
            return
        self._changers.add(_key_of(changer))
        for other in holders:
            if other is not changer and self._is_accident(changer, other):
                given = self._handed_over_at(changer) or self._handed_over_at(other)
                origin = f" It is stored without a copy at {given}." if given else ""
                self.report(place, f"{what} `{changer.path}` shares with `{other.path}`.{origin}")
                return

    def _changer(self, holders: list[Held], site: Site, frame: FrameType, place: Place) -> Held | None:
        """Return the holder through which the line reached the vector, if that can be told."""
        chain = site.chain
        if len(chain) == 1:
            statement = self.observer.statements_of(place.file).at(place.line)
            chain = (statement and statement.source_of(chain[0])) or chain
        values = values_along(chain, frame)
        name = last_name(chain)
        for value in reversed(values):
            inside = [held for held in holders if held.parent is not None and held.parent.value is value]
            if inside:
                return next((held for held in inside if held.name == name), inside[0])
        return next((held for held in holders if held.parent is None and (held.name,) == chain), None)

    def _is_accident(self, changer: Held, other: Held) -> bool:
        if _is_in_collection(other) or (other.parent is not None and issubclass(type(other.parent.value), type)):
            return False
        if _is_kept(other) and not _is_kept(changer):
            return self._is_read_again(other.name)
        is_later = self._since[_key_of(changer)] > self._since[_key_of(other)]
        if changer.parent is None or _is_kept(changer):
            return False
        if _is_in_collection(changer):
            return is_later and (other.parent is not None or self._is_read_again(other.name))
        if not _BORROWED.isdisjoint(words_in(changer.name)):
            return False
        if other.parent is None:
            return is_later and names_motion(changer.name) and self._is_read_again(other.name)
        owner, other_owner = changer.parent.value, other.parent.value
        if owner is other_owner or _holds(other_owner, owner):
            return False
        if type(owner) is type(other_owner) and changer.name == other.name:
            return True
        is_thing = _is_in_collection(changer.parent) or _is_drawable(owner)
        if not (names_motion(changer.name) and (is_thing or not _holds(owner, other_owner))):
            return False
        if self._since[_key_of(changer)] != self._since[_key_of(other)]:
            return is_later
        was_handed, was_other_handed = (self._handed_over_at(held) is not None for held in (changer, other))
        return was_handed if was_handed != was_other_handed else _key_of(other) in self._changers

    def _is_read_again(self, name: str) -> bool:
        """Whether the game reads NAME in more places than the one that hands it over."""
        return sum(len(module.names_read.get(name, ())) for module in self.observer.all_statements()) > 1

    def _handed_over_at(self, held: Held) -> Place | None:
        """Return a line of its holder's class that stores another's value under HELD's name, as it is."""
        if held.parent is None:
            return None
        classes = set(map(name_of, bases_of(type(held.parent.value))))
        for module in self.observer.codebase.modules:
            for statement in self.observer.statements_of(module.file).all:
                if statement.owner in classes and not isinstance(statement.node, ast.AugAssign):
                    for target, value in statement.assignments:
                        if target[1:] == (held.name,) and chain_of(value):
                            return self.observer.place_at(module.file, statement.node.lineno)
        return None


def _key_of(held: Held) -> _Key:
    return id(held.value), 0 if held.parent is None else id(held.parent.value), held.name


def _is_kept(held: Held) -> bool:
    return not _KEPT.isdisjoint(words_in(held.name))


def _is_in_collection(held: Held) -> bool:
    """Whether HELD is one of a container's like items. A record such as `[pos, speed]` is an object of its own."""
    if held.parent is None or held.name:
        return False
    container = held.parent.value
    is_short = type(container) in (list, tuple) and len(container) <= 6
    return not (is_short and held.parent.parent is not None and not held.parent.name and len(container) > 1)


def _holds(owner: Any, other: Any) -> bool:
    return any(field is other for field in fields_of(owner).values())


def _is_drawable(owner: Any) -> bool:
    has_method = any(name in members_of(base) for base in bases_of(type(owner)) for name in _DRAWING_METHODS)
    return has_method or adapter_of(owner).shape == "sprite" or image_in(fields_of(owner)) is not None

"""Matches the parts of an edited file with the parts of its previous version."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Protocol, TypeVar

_MIN_SIMILARITY = 0.5
_MAX_COMPARISONS = 2500


class Part(Protocol):
    """A statement or a definition that can be matched across versions."""

    @property
    def kind(self) -> Hashable:
        """Only parts of the same kind can match."""

    @property
    def label(self) -> Hashable:
        """The part's context, such as the key that a lambda is stored under."""

    @property
    def text(self) -> str:
        """The part's source, without comments or layout."""


P = TypeVar("P", bound=Part)


def pair(old_parts: Sequence[P], new_parts: Sequence[P], may_move: Callable[[P], bool] = lambda _: False) -> dict[P, P]:
    """Map new parts to old ones, the surest matches first.

    A part for which MAY_MOVE is true can match even when both its label and its text have changed.
    """
    matches: dict[P, P] = {}

    def groups(key: Callable[[P], Hashable]) -> Iterator[tuple[list[P], list[P]]]:
        taken = set(matches.values())
        before = _grouped((old for old in old_parts if old not in taken), key)
        for name, after in _grouped((new for new in new_parts if new not in matches), key).items():
            if name in before:
                yield after, before[name]

    for after, before in groups(lambda part: part.label):
        if len(after) == len(before):  # Among parts with the same text, prefer the one at the same position.
            matches.update((new, old) for new, old in zip(after, before, strict=True) if new.text == old.text)
    for after, before in groups(lambda part: (part.label, part.text)):
        matches.update(zip(after, before, strict=False))
    for after, before in groups(lambda part: part.label):
        matches.update(_best_matches(after, before))
    for after, before in groups(lambda part: part.text):
        matches.update(zip(after, before, strict=False))
    for after, before in groups(lambda _: None):
        if may_move(after[0]):
            matches.update(_best_matches(after, before))
    return matches


def _grouped(parts: Iterable[P], key: Callable[[P], Hashable]) -> dict[Hashable, list[P]]:
    groups: dict[Hashable, list[P]] = {}
    for part in parts:
        groups.setdefault((part.kind, key(part)), []).append(part)
    return groups


def _best_matches(new_parts: list[P], old_parts: list[P]) -> dict[P, P]:
    """Match by position if the counts are equal, or else by the similarity of the text."""
    if len(new_parts) == len(old_parts):
        return dict(zip(new_parts, old_parts, strict=True))
    matches: dict[P, P] = {}
    if len(new_parts) * len(old_parts) <= _MAX_COMPARISONS:
        scores = [(_similarity(new.text, old.text), new, old) for new in new_parts for old in old_parts]
        for score, new, old in sorted(scores, key=lambda entry: -entry[0]):
            if score >= _MIN_SIMILARITY and new not in matches and old not in matches.values():
                matches[new] = old
    return matches


def _similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()

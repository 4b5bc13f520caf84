"""Works out which parts of an edited file were there before."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Protocol, TypeVar

_LEAST_LIKENESS = 0.5
_MAX_COMPARISONS = 2500


class Part(Protocol):
    @property
    def kind(self) -> Hashable:
        """Parts of two kinds are never the same part."""

    @property
    def label(self) -> Hashable:
        """What it is there for, such as the key that a lambda is stored under."""

    @property
    def text(self) -> str:
        """What it says, without comments or layout."""


P = TypeVar("P", bound=Part)


def pair(olds: Sequence[P], news: Sequence[P], may_move: Callable[[P], bool] = lambda _: False) -> dict[P, P]:
    """Map new parts to old. One that MAY_MOVE is still itself when both its label and its text have changed."""
    found: dict[P, P] = {}

    def groups(key: Callable[[P], Hashable]) -> Iterator[tuple[list[P], list[P]]]:
        taken = set(found.values())
        before = _grouped((old for old in olds if old not in taken), key)
        for name, after in _grouped((new for new in news if new not in found), key).items():
            if name in before:
                yield after, before[name]

    for after, before in groups(lambda part: part.label):
        if len(after) == len(before):  # Of two that read alike, the one that has kept its place.
            found.update((new, old) for new, old in zip(after, before, strict=True) if new.text == old.text)
    for after, before in groups(lambda part: (part.label, part.text)):
        found.update(zip(after, before, strict=False))
    for after, before in groups(lambda part: part.label):
        found.update(_likeliest(after, before))
    for after, before in groups(lambda part: part.text):
        found.update(zip(after, before, strict=False))
    for after, before in groups(lambda _: None):
        found.update(_likeliest(after, before) if may_move(after[0]) else ())
    return found


def _grouped(parts: Iterable[P], key: Callable[[P], Hashable]) -> dict[Hashable, list[P]]:
    groups: dict[Hashable, list[P]] = {}
    for part in parts:
        groups.setdefault((part.kind, key(part)), []).append(part)
    return groups


def _likeliest(news: list[P], olds: list[P]) -> dict[P, P]:
    if len(news) == len(olds):
        return dict(zip(news, olds, strict=True))
    found: dict[P, P] = {}
    if len(news) * len(olds) <= _MAX_COMPARISONS:
        scores = [(_likeness(new.text, old.text), new, old) for new in news for old in olds]
        for score, new, old in sorted(scores, key=lambda each: -each[0]):
            if score >= _LEAST_LIKENESS and new not in found and old not in found.values():
                found[new] = old
    return found


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()

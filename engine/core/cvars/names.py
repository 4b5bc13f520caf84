"""Finds the cvars that a typed name may mean. Any dotted suffix of a name, in any letter case, can stand for it."""

from collections.abc import Iterable

_MAX_MATCHES_SHOWN = 6


def matching(name: str, known: Iterable[str]) -> list[str]:
    """Return the best matches for NAME: exact case before any case, and a whole name before a dotted suffix."""
    names = list(known)
    for fold in (str, str.lower):
        folded = fold(name)
        whole = [other for other in names if fold(other) == folded]
        found = whole or [other for other in names if fold(other).endswith("." + folded)]
        if found:
            return found
    return []


def ambiguity(name: str, matches: list[str]) -> str:
    """Return the error message for a NAME that has several MATCHES."""
    shown = ", ".join(matches[:_MAX_MATCHES_SHOWN])
    if len(matches) > _MAX_MATCHES_SHOWN:
        shown += f" and {len(matches) - _MAX_MATCHES_SHOWN} more"
    return f"{name} could be {shown}; give more of the name"


def last_part(name: str) -> str:
    """Return what follows the last dot of NAME, in lower case."""
    return name.rpartition(".")[2].lower()


def suffixes(name: str) -> list[str]:
    """Return NAME and each of its dotted suffixes, in lower case: `a.b.c`, `b.c` and `c`."""
    found = [name.lower()]
    while "." in found[-1]:
        found.append(found[-1].partition(".")[2])
    return found


class NameIndex:
    """A set of names, indexed by dotted suffix so that a lookup does not slow down as names are added."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        # The inner dicts are sets that keep their order.
        self._by_suffix: dict[str, dict[str, None]] = {}
        self._by_whole_name: dict[str, dict[str, None]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._by_whole_name.setdefault(name.lower(), {})[name] = None
        for suffix in suffixes(name):
            self._by_suffix.setdefault(suffix, {})[name] = None

    def discard(self, name: str) -> None:
        self._by_whole_name.get(name.lower(), {}).pop(name, None)
        for suffix in suffixes(name):
            self._by_suffix.get(suffix, {}).pop(name, None)

    def equal_to(self, name: str) -> list[str]:
        """Return the names that equal NAME, ignoring case."""
        return list(self._by_whole_name.get(name.lower(), ()))

    def ending_with(self, suffix: str) -> list[str]:
        """Return the names that equal SUFFIX or have it as a dotted suffix, ignoring case."""
        return list(self._by_suffix.get(suffix.lower(), ()))

    def matching(self, name: str) -> list[str]:
        """Return the best matches for NAME."""
        return matching(name, self.ending_with(name))

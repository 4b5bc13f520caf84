"""Finds which cvars a name that a user typed may mean."""

from collections.abc import Iterable


def matching(name: str, known: Iterable[str]) -> list[str]:
    """The best matches: exact case before any case, and a whole name before a dotted suffix."""
    names = list(known)
    for fold in (str, str.lower):
        wanted = fold(name)
        whole = [other for other in names if fold(other) == wanted]
        found = whole or [other for other in names if fold(other).endswith("." + wanted)]
        if found:
            return found
    return []


def ambiguity(name: str, matches: list[str]) -> str:
    more = f" and {len(matches) - 6} more" if len(matches) > 6 else ""
    return f"{name} could be {', '.join(matches[:6])}{more}; give more of the name"


class NameIndex:
    """Names by their last part, so that a config of thousands of lines does not search them all for each."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_last_part: dict[str, dict[str, None]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._by_last_part.setdefault(last_part(name), {})[name] = None

    def discard(self, name: str) -> None:
        self._by_last_part.get(last_part(name), {}).pop(name, None)

    def like(self, name: str) -> list[str]:
        return list(self._by_last_part.get(last_part(name), ()))

    def matching(self, name: str) -> list[str]:
        return matching(name, self.like(name))


def last_part(name: str) -> str:
    return name.rpartition(".")[2].lower()

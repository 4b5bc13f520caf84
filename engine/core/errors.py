"""The failures that have a cause to show. Any other exception in the engine is a bug, and gets a traceback."""

from collections.abc import Callable, Iterable


class CommandError(Exception):
    """A user's mistake. The command fails and the engine goes on."""


class UnknownNameError(CommandError):
    """A script gathers these into one summary, so the search for near matches waits until the text is wanted."""

    def __init__(self, kind: str, name: str, known: Callable[[], Iterable[str]]) -> None:
        self.kind, self.name, self._known = kind, name, known

    def __str__(self) -> str:
        return f"no {self.kind} named {self.name}{near_matches(self.name, self._known())}"


class GameError(Exception):
    """A recoverable error. The frame is abandoned, and the loop goes on."""


class FatalError(Exception):
    """A subsystem cannot run. The engine stops, and the inspector stays up to show why."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """A suffix for an error message, or "" when nothing is close."""
    import difflib

    name = name[:100].lower()
    depth = name.count(".") + 1
    by_tail: dict[str, list[str]] = {}
    for candidate in known:
        by_tail.setdefault(".".join(candidate.lower().split(".")[-depth:]), []).append(candidate)
    close = [match for tail in difflib.get_close_matches(name, by_tail, n=3, cutoff=0.7) for match in by_tail[tail]]
    return f"; did you mean {' or '.join(close[:3])}?" if close else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(text: str) -> str:
    """A user's text as it should appear in a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")

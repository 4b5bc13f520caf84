"""The failures that have a cause to show. Any other exception in the engine is a bug, and gets a traceback."""

from collections.abc import Callable, Iterable


class CommandError(Exception):
    """A user's mistake. The command fails and the engine goes on."""


class UnknownNameError(CommandError):
    """No command or cvar has that name.

    A script gathers many of these into one summary, so near matches are looked for only when the text is wanted.
    """

    def __init__(self, kind: str, name: str, known: Callable[[], Iterable[str]]) -> None:
        self.kind = kind
        self.name = name
        self._known = known

    def __str__(self) -> str:
        return f"no {self.kind} named {self.name}{near_matches(self.name, self._known())}"


class GameError(Exception):
    """A recoverable error. The frame is abandoned, and the loop goes on."""


class FatalError(Exception):
    """A subsystem cannot run. The engine stops, and the inspector stays up to show why."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the KNOWN names that are close to NAME, or "" if none is."""
    import difflib

    name = name[:100].lower()
    depth = name.count(".") + 1
    by_tail: dict[str, list[str]] = {}
    for candidate in known:
        by_tail.setdefault(".".join(candidate.lower().split(".")[-depth:]), []).append(candidate)
    close = [match for tail in difflib.get_close_matches(name, by_tail, n=3, cutoff=0.7) for match in by_tail[tail]]
    return f"; did you mean {' or '.join(close[:3])}?" if close else ""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 frame" or "1,200 frames"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted(text: str) -> str:
    """Return a user's text, quoted and shortened for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")

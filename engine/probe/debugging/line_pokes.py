"""Repeats the pokes that were made at a line, when a replay of their frame comes to that line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import FrameType

from ..errors import summarise
from ..line_request import LinePoke
from ..objects.paths import PathError
from ..reload.codebase import Codebase
from ..source.anchors import anchored_line, lines_in

_NOT_REACHED = "the frame did not come to its line"


class LinePokes:
    """Holds the pokes of one frame. Whichever tracer follows that frame tells it of their lines."""

    def __init__(self, codebase: Codebase, write: Callable[[LinePoke, FrameType], None]) -> None:
        """WRITE applies a poke among the variables of a running function."""
        self.modules: set[str] = set()  # the names of those that have a poke
        self._codebase = codebase
        self._write = write
        self._pokes: list[LinePoke] = []
        self._errors: list[str] = []
        self._by_file: dict[str, dict[int, list[int]]] = {}  # the pokes' indexes, by file and then by line

    def begin(self, pokes: list[LinePoke]) -> None:
        self.modules = {poke["at"]["module"] for poke in pokes}
        self._pokes = pokes
        self._errors = [_NOT_REACHED] * len(pokes)
        self._by_file = {}

    def lines_of(self, file: str) -> dict[int, list[int]]:
        """Return the indexes of the pokes at each line of FILE, which the game has imported."""
        if file not in self._by_file:
            lines = self._by_file[file] = {}
            for module in self._codebase.modules if self._pokes else ():
                for index, poke in enumerate(self._pokes):
                    at = poke["at"]
                    if module.file == file and module.name == at["module"]:
                        line = anchored_line(at["line"], at["anchor"], lines_in(module.source))
                        lines.setdefault(line, []).append(index)
        return self._by_file[file]

    def apply(self, frame: FrameType, file: str, line: int, hit: int) -> Iterator[LinePoke]:
        """Apply the pokes that come before the HITth run of a line, and yield each that works before the next."""
        for index in self.lines_of(file).get(line, ()):
            poke = self._pokes[index]
            if poke["at"]["hit"] != hit:
                continue
            try:
                self._write(poke, frame)
            except Exception as error:  # It must not reach the game.
                self._errors[index] = str(error) if isinstance(error, PathError) else summarise(error)
            else:
                self._errors[index] = ""
                yield poke

    def errors(self) -> list[tuple[str, str]]:
        """Return each poke's path, and why it failed or else ""."""
        return [(poke["path"], error) for poke, error in zip(self._pokes, self._errors, strict=True)]

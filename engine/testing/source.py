"""Writes the Python source of a saved test."""

import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .checks import Check, as_python

_LINE_LENGTH = 100


@dataclass(frozen=True)
class SavedTest:
    """A test that replays a recording to a frame, and checks some values there."""

    path: Path
    command_line: Sequence[str | Path]  # for `launch`
    frame: int
    checks: Sequence[Check]
    crash: str  # how the next frame failed, if it did
    notes: Sequence[str]

    def source(self) -> str:
        """Return the text of the test's file."""
        lines = ['"""Replays recorded input on the game as it is now, and checks what comes of it."""', ""]
        lines += ["from pathlib import Path", ""]
        if any(check.is_approximate for check in self.checks):
            lines.append("import pytest")
        lines += ["from framescope.app.testing import launch", "", "HERE = Path(__file__).parent", "", ""]
        lines.append(f"def {self._function_name()}():")
        lines += [f"    {line}" for note in self.notes for line in _comment(note)]
        lines += self._with_statement()
        body = [f"game.seek({self.frame})", *(check.as_assertion() for check in self.checks)]
        if self.crash:
            body += [*_comment(f"When this was recorded, the next frame failed with {self.crash}"), "game.step()"]
        return "\n".join([*lines, *(f"        {line}" for line in body), ""])

    def _function_name(self) -> str:
        name = re.sub(r"\W", "_", self.path.stem.removeprefix("test_").removesuffix("_test"), flags=re.ASCII)
        return f"test_{name}"

    def _with_statement(self) -> list[str]:
        arguments = [self._argument(word) for word in self.command_line]
        one_line = f"    with launch({', '.join(arguments)}) as game:"
        if len(one_line) <= _LINE_LENGTH:
            return [one_line]
        lines = ["    with launch("]
        for word, argument in zip(self.command_line, arguments, strict=True):
            if len(lines) == 1 or (isinstance(word, str) and word.startswith(("-", "+"))):
                lines.append(" " * 7)  # An option shares its line with its values.
            lines[-1] += f" {argument},"
        return [*lines, "    ) as game:"]

    def _argument(self, word: str | Path) -> str:
        """Return WORD as Python. A path is given from the test's folder, so that the project can be moved."""
        if isinstance(word, str):
            return as_python(word)
        folder = self.path.parent
        word = word.parent.resolve() / word.name  # Not the last part, since an environment's Python is a link.
        if word.anchor != folder.anchor or os.path.commonpath([word, folder]) == word.anchor:
            return as_python(str(word))
        relative = Path(os.path.relpath(word, folder)).as_posix()
        return "HERE" if relative == "." else f"HERE / {as_python(relative)}"


def _comment(text: str) -> list[str]:
    """Return TEXT as the lines of a comment, whatever characters it has."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _LINE_LENGTH - 10, max_lines=6)]

"""Reads and writes the archive: the config that stores a user's binds and a standalone game's archive cvars.

It holds only changes, so that a default which the game's author alters later still reaches the player.
"""

import os
import re
from pathlib import Path

from ...core.commands import parser
from ...core.cvars.number_file import NumberPlace
from ...core.errors import CommandError
from ...core.log import Log
from ..input.binds import bind_lines, bindable_key
from ..storage.file_io import read_text, reason, set_aside, write_atomically

FORMAT_VERSION = 1

_HEADING = f"// Framescope archive, version {FORMAT_VERSION}. It is rewritten: put your own lines in autoexec.cfg."
_VERSION = re.compile(r"// Framescope archive, version (\d{1,9})")

Setting = tuple[str, NumberPlace | None]  # A cvar's text, and its place if it is a number in the source.


def set_line(verb: str, name: str, text: str, place: NumberPlace | None) -> str:
    """Return the line that sets a cvar with VERB, or by its PLACE if an edit could give its name to another number."""
    setting = f"{parser.quote(name)} {parser.quote(text, always=True)}"
    if place is None or place.fingerprint.is_named:
        return f"{verb} {setting}"
    return f"setNumber {setting} {parser.join(place.words())}"


def config_text(heading: str, clears_binds: bool, binds: dict[str, str], values: dict[str, Setting]) -> bytes:
    """Return the contents of a config file that sets BINDS and VALUES."""
    lines = [heading]
    if clears_binds:
        lines.append("unbindall")
    lines += bind_lines(binds)
    lines += [set_line("seta", name, *setting) for name, setting in values.items()]
    return ("\n".join(lines) + "\n").encode()


class ConfigArchive:
    """Collects changes to binds and cvars, and merges them into the archive file."""

    def __init__(self, path: Path, log: Log) -> None:
        self.path = path
        self.problem = ""
        self._log = log
        self._writable = True
        self._clears_binds = False
        self._binds: dict[str, str] = {}
        self._values: dict[str, Setting | None] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._values or self._binds or self._clears_binds)

    def read(self) -> str:
        """Return the file's text. Return "" if it is missing, or if it is unusable, with the reason in `problem`."""
        if not os.path.exists(self.path):
            return ""
        try:
            text = read_text(self.path, parser.LONGEST_SCRIPT)
        except CommandError as error:
            try:
                self.problem = f"{error}; it is kept as {set_aside(self.path).name}"
            except OSError:
                self._writable = False
                self.problem = str(error)
            return ""
        if (found := _VERSION.match(text)) and int(found[1]) > FORMAT_VERSION:
            self._writable = False
            self.problem = f"{self.path} is from a newer Framescope, so it is neither used nor changed"
            return ""
        return text

    def names(self) -> list[str]:
        """Return the names of the cvars that are stored or about to be."""
        _, _, stored = self._stored()
        return [*stored, *self._values]

    def keep_value(self, name: str, text: str | None, place: NumberPlace | None = None) -> None:
        """Store TEXT for NAME at the next flush. None removes NAME."""
        self._values[name] = None if text is None else (text, place)

    def keep_bind(self, key: str | None, text: str) -> None:
        """Store a bind at the next flush. A KEY of None clears every bind."""
        if key is None:
            self._clears_binds = True
            self._binds = {}
        else:
            self._binds[key] = text

    def flush(self) -> None:
        """Write the pending changes. The file is read first, since another copy of the game may have written it."""
        if not self.has_changes:
            return
        clears_binds, binds, values = self._stored()
        changed = {name.lower() for name in self._values}
        values = {name: each for name, each in values.items() if name.lower() not in changed or name in self._values}
        merged = {name: each for name, each in (values | self._values).items() if each is not None}
        binds = self._binds if self._clears_binds else binds | self._binds
        data = config_text(_HEADING, clears_binds or self._clears_binds, binds, merged)
        self._clears_binds = False
        self._binds = {}
        self._values = {}
        previous_problem = self.problem
        try:
            if len(data) > parser.LONGEST_SCRIPT:
                raise OSError(f"it would be larger than the limit of {parser.LONGEST_SCRIPT:,} bytes")
            if self._writable:
                write_atomically(self.path, data)
        except OSError as error:
            self.problem = f"cannot write {self.path}: {reason(error)}"
        if self.problem != previous_problem:
            self._log.warning(f"this change will not be kept: {self.problem}")

    def _stored(self) -> tuple[bool, dict[str, str], dict[str, Setting]]:
        """Parse the file. Return whether it clears the binds, its binds and its cvars."""
        clears_binds = False
        binds: dict[str, str] = {}
        values: dict[str, Setting] = {}
        for statement in parser.parse(self.read(), lambda _: None):
            verb, *words = statement.words or ("",)
            try:
                if verb.lower() == "unbindall":
                    clears_binds = True
                    binds = {}
                elif verb.lower() in ("bind", "unbind") and words:
                    binds[bindable_key(words[0])] = " ".join(words[1:])
                elif verb.lower() in ("set", "seta") and words and not statement.error:
                    values[words[0]] = " ".join(words[1:]), None
                elif verb.lower() == "setnumber" and len(words) > 1:
                    values[words[0]] = words[1], NumberPlace.from_words(words[2:])
            except (CommandError, ValueError):
                continue
        return clears_binds, binds, values

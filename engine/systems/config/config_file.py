"""The config that the engine writes: the binds that a user changed and, for a standalone game, its archive cvars.

It holds only changes, so that a default which the game's author alters later still reaches the player.
"""

import os
import re
from pathlib import Path

from ...core.commands import parser
from ...core.errors import CommandError
from ...core.log import Log
from ..input.binds import bind_lines, bindable_key
from ..storage.file_io import read_text, reason, set_aside, write_atomically

FORMAT_VERSION = 1

_HEADING = f"// Framescope archive, version {FORMAT_VERSION}. It is rewritten: put your own lines in autoexec.cfg."
_VERSION = re.compile(r"// Framescope archive, version (\d{1,9})")


def config_text(heading: str, clears_binds: bool, binds: dict[str, str], values: dict[str, str]) -> bytes:
    sets = [f"seta {parser.quote(name)} {parser.quote(text, True)}" for name, text in values.items()]
    return "\n".join([heading, *["unbindall"] * clears_binds, *bind_lines(binds), *sets, ""]).encode()


class ConfigArchive:
    def __init__(self, path: Path, log: Log) -> None:
        self.path = path
        self.problem = ""
        self._log = log
        self._writable = True
        self._clears_binds = False
        self._binds: dict[str, str] = {}
        self._values: dict[str, str | None] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._values or self._binds or self._clears_binds)

    def read(self) -> str:
        """The script, or "" with the reason in `problem` if there is none to be had."""
        if not os.path.exists(self.path):
            return ""
        try:
            text = read_text(self.path, parser.LONGEST_SCRIPT)
        except CommandError as error:
            try:
                self.problem = f"{error}; it is kept as {set_aside(self.path).name}"
            except OSError:
                self._writable, self.problem = False, str(error)
            return ""
        if (found := _VERSION.match(text)) and int(found[1]) > FORMAT_VERSION:
            self._writable = False
            self.problem = f"{self.path} is from a newer Framescope, so it is neither used nor changed"
            return ""
        return text

    def names(self) -> list[str]:
        return [*self._stored()[2], *self._values]

    def keep_value(self, name: str, text: str | None) -> None:
        """None forgets NAME."""
        self._values[name] = text

    def keep_bind(self, key: str | None, text: str) -> None:
        """A KEY of None is every key."""
        if key is None:
            self._clears_binds, self._binds = True, {}
        else:
            self._binds[key] = text

    def flush(self) -> None:
        """The file is read again first, since another copy of the game may have written it."""
        if not self.has_changes:
            return
        clears_binds, binds, values = self._stored()
        changed = {name.lower() for name in self._values}
        values = {name: text for name, text in values.items() if name.lower() not in changed or name in self._values}
        kept = {name: text for name, text in (values | self._values).items() if text is not None}
        binds = self._binds if self._clears_binds else binds | self._binds
        data = config_text(_HEADING, clears_binds or self._clears_binds, binds, kept)
        self._clears_binds, self._binds, self._values = False, {}, {}
        known = self.problem
        try:
            if len(data) > parser.LONGEST_SCRIPT:
                raise OSError(f"it would be larger than the limit of {parser.LONGEST_SCRIPT:,} bytes")
            if self._writable:
                write_atomically(self.path, data)
        except OSError as error:
            self.problem = f"cannot write {self.path}: {reason(error)}"
        if self.problem != known:
            self._log.warning(f"this change will not be kept: {self.problem}")

    def _stored(self) -> tuple[bool, dict[str, str], dict[str, str]]:
        clears_binds, binds, values = False, dict[str, str](), dict[str, str]()
        for statement in parser.parse(self.read(), lambda _: False):
            verb, *words = statement.words or ("",)
            try:
                if verb.lower() == "unbindall":
                    clears_binds, binds = True, {}
                elif verb.lower() in ("bind", "unbind") and words:
                    binds[bindable_key(words[0])] = " ".join(words[1:])
                elif verb.lower() in ("set", "seta") and words and not statement.error:
                    values[words[0]] = " ".join(words[1:])
            except CommandError:
                continue
        return clears_binds, binds, values

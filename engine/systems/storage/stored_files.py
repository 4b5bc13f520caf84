"""Finds the folders that Framescope stores things in, and reads and writes its versioned JSON files."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from framescope import resources

from ...core.errors import CommandError
from ...core.spec import GameSpec
from ...probe.ownership import is_installed
from .file_io import read_text, reason, set_aside, write_atomically

_MAX_FILE_BYTES = 16 << 20


def home_folder() -> Path:
    """Return FRAMESCOPE_HOME if it is set, or else the user's config folder for Framescope."""
    if chosen := os.environ.get("FRAMESCOPE_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_config_path("framescope", appauthor=False)


def game_identity(spec: GameSpec) -> str:
    """Return the text that identifies a game: its entry file, or its name if it is installed or bundled.

    The name lets an installed game's settings survive a reinstall.
    """
    file = spec.archive or spec.entry_file
    if file is not None and file.resolve().is_relative_to(resources.FOLDER):
        return "bundled:" + file.resolve().relative_to(resources.FOLDER).as_posix()
    if spec.module and (file is None or is_installed(str(file))):
        return " ".join(["module:" + spec.module, *(word for word in spec.arguments if word.endswith(".py"))])
    return str(file.resolve() if file else spec.name)


def game_folder(home: Path, spec: GameSpec) -> Path:
    """Return the folder for everything that is stored about one game."""
    digest = hashlib.sha256(os.fsencode(game_identity(spec))).hexdigest()[:12]
    return home / "games" / f"{re.sub(r'[^A-Za-z0-9_-]', '_', spec.name)[:40]}-{digest}"


def conforms_to(schema: type) -> Callable[[dict[str, Any]], bool]:
    """Return a check, for `StoredFile`, that a file's contents fit SCHEMA. Fields that it does not name are allowed.

    With a `TypedDict` as the schema, msgspec is not imported until there is a file to check.
    """

    def is_valid(contents: dict[str, Any]) -> bool:
        import msgspec

        try:
            msgspec.convert(contents, schema)
        except (msgspec.ValidationError, UnicodeError):
            return False
        return True

    return is_valid


class StoredFile:
    """A JSON object with a `version`. One that is damaged is set aside, and one that is newer is left alone."""

    def __init__(self, path: Path, version: int, is_valid: Callable[[dict[str, Any]], bool]) -> None:
        self.path = path
        self.problem = ""
        self._version = version
        self._is_valid = is_valid
        self._writable = True

    def read(self) -> dict[str, Any]:
        """Return the contents. Return {} if the file is missing, or if it is unusable, with the reason in `problem`."""
        if not os.path.exists(self.path):
            return {}
        try:
            contents = json.loads(read_text(self.path, _MAX_FILE_BYTES))
        except (CommandError, ValueError, RecursionError) as error:
            return self._set_aside(str(error))
        version = contents.get("version") if isinstance(contents, dict) else None
        if isinstance(version, int) and version > self._version:
            self._writable = False
            self.problem = f"{self.path} is from a newer Framescope, so it is neither used nor changed"
            return {}
        if version != self._version or not self._is_valid(contents):
            return self._set_aside("it does not hold what is expected")
        return dict(contents)

    def write(self, contents: dict[str, Any]) -> bool:
        """Replace the file with CONTENTS. Return whether that worked, with the reason in `problem` if not."""
        if not self._writable:
            return False
        try:
            write_atomically(self.path, json.dumps({**contents, "version": self._version}, indent=2).encode() + b"\n")
        except OSError as error:
            self.problem = f"cannot write {self.path}: {reason(error)}"
            return False
        return True

    def _set_aside(self, why: str) -> dict[str, Any]:
        try:
            renamed = set_aside(self.path)
            self.problem = f"{self.path} could not be read ({why}); it is kept as {renamed.name}"
        except OSError:
            self._writable = False
            self.problem = f"{self.path} could not be read ({why})"
        return {}

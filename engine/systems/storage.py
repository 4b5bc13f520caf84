"""Where Framescope keeps things, and the versioned JSON files that it keeps them in."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.errors import CommandError
from .files import read_text, reason, write_atomically

_LARGEST_FILE = 16 << 20


def home_folder() -> Path:
    if chosen := os.environ.get("FRAMESCOPE_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_config_path("framescope", appauthor=False)


class StoredFile:
    """A JSON object with a `version`. One that is damaged is set aside, and one that is newer is left alone."""

    def __init__(self, path: Path, version: int, is_sound: Callable[[dict[str, Any]], bool]) -> None:
        self.path = path
        self.problem = ""
        self._version = version
        self._is_sound = is_sound
        self._writable = True

    def read(self) -> dict[str, Any]:
        """The contents, or {} with the reason in `problem` if there are none to be had."""
        if not os.path.exists(self.path):
            return {}
        try:
            contents = json.loads(read_text(self.path, _LARGEST_FILE))
        except (CommandError, ValueError, RecursionError) as error:
            return self._set_aside(str(error))
        version = contents.get("version") if isinstance(contents, dict) else None
        if isinstance(version, int) and version > self._version:
            self._writable = False
            self.problem = f"{self.path} is from a newer Framescope, so it is neither used nor changed"
            return {}
        if version != self._version or not self._is_sound(contents):
            return self._set_aside("it does not hold what is expected")
        return dict(contents)

    def write(self, contents: dict[str, Any]) -> bool:
        """Say whether it worked, with the reason in `problem` if not."""
        if not self._writable:
            return False
        try:
            write_atomically(self.path, json.dumps({**contents, "version": self._version}, indent=2).encode() + b"\n")
        except OSError as error:
            self.problem = f"cannot write {self.path}: {reason(error)}"
            return False
        return True

    def _set_aside(self, why: str) -> dict[str, Any]:
        number = 1
        while (kept := self.path.with_name(f"{self.path.name}.damaged-{number}")).exists():
            number += 1
        try:
            self.path.rename(kept)
            self.problem = f"{self.path} could not be read ({why}); it is kept as {kept.name}"
        except OSError:
            self._writable = False
            self.problem = f"{self.path} could not be read ({why})"
        return {}

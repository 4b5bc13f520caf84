"""How the files that a game overwrote go into a recording, and come out of one.

A game may unpickle or evaluate what it reads. So a recording holds only contents that cannot be code. Others stay in a
folder on the machine that made it, and it holds their hash.
"""

import contextlib
import hashlib
import json
import os
import re
from pathlib import Path

from ..core.errors import CommandError
from ..probe.shadow import ABSENT, FOLDER, LARGEST_KEPT, decoded, encoded
from ..systems.files import read_bytes, write_atomically

_LARGEST_INSIDE = 1 << 20
_MOST_STORED = 50
_INERT_TEXT = re.compile(rb"[\w\s.,:;=+\-/#\[\]{}<>|!?'\"]*")  # Without brackets, neither Python nor pickle can call.
_HASH = re.compile(r"#[0-9a-f]{64}")


def is_inert(path: str, data: bytes) -> bool:
    if len(data) > _LARGEST_INSIDE or path.lower().endswith((".py", ".pyw", ".pyc", ".sh", ".yaml", ".yml")):
        return False
    try:
        return bool(_INERT_TEXT.fullmatch(data)) or (json.loads(data) is not None and b"py/" not in data)
    except (ValueError, RecursionError):
        return False


class Originals:
    def __init__(self, game_folder: Path, working_folder: Path, store: Path) -> None:
        """Paths below the game's folder, its working one or the user's home mean the same on another machine."""
        self._store = store
        roots = {"<game>": game_folder, "<cwd>": working_folder, "~": Path(os.path.expanduser("~"))}
        self._roots = {name: os.path.realpath(root) for name, root in roots.items()}

    def for_recording(self, path: str, state: str) -> tuple[str, str]:
        if state not in (ABSENT, FOLDER) and not is_inert(path, data := decoded(state)):
            state = "#" + hashlib.sha256(data).hexdigest()
            with contextlib.suppress(OSError):
                write_atomically(self._store / state[1:], data)
                for old in sorted(self._store.iterdir(), key=os.path.getmtime)[:-_MOST_STORED]:
                    old.unlink()
        for name, root in self._roots.items():
            if path.startswith(root + os.sep):
                return name + path[len(root) :].replace(os.sep, "/"), state
        return path, state

    def from_recording(self, notes: dict[str, str]) -> tuple[dict[str, str], list[str]]:
        """Return those that can be had, and the paths of the others."""
        found, missing = {}, []
        for name, state in notes.items():
            root, _, rest = name.partition("/")
            path = os.path.abspath(os.path.join(self._roots[root], rest) if root in self._roots else name)
            if (usable := self._usable(path, state)) is None:
                missing.append(path)
            else:
                found[path] = usable
        return found, missing

    def _usable(self, path: str, state: str) -> str | None:
        if state in (ABSENT, FOLDER):
            return state
        if not _HASH.fullmatch(state):
            with contextlib.suppress(ValueError):
                return state if state.startswith("=") and is_inert(path, decoded(state)) else None
            return None
        for candidate in (self._store / state[1:], Path(path)):
            with contextlib.suppress(CommandError):
                if hashlib.sha256(data := read_bytes(candidate, LARGEST_KEPT)).hexdigest() == state[1:]:
                    return encoded(data)
        return None

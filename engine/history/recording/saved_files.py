"""How the files that a game overwrote go into a recording, and come out of one.

A game may unpickle or evaluate what it reads. So a recording holds only contents that cannot be code. Others stay in a
private folder on the machine that made it, and it holds their hash.
"""

import base64
import contextlib
import hashlib
import json
import os
import re
import shutil
from pathlib import Path

from ...probe.sandbox.file_states import FileState, describe, require_room
from ...probe.sandbox.spellings import remember
from ...probe.sandbox.system import paths
from ...systems.storage.file_io import keep_newest, make_private_folder, write_atomically
from ...systems.storage.run_store import RunStore

_LARGEST_INSIDE = 1 << 20
_MAX_STORED = 50
_MAX_BYTES_STORED = 1 << 30
_INERT_TEXT = re.compile(rb"[\w\s.,:;=+\-/#\[\]{}<>|!?'\"]*")  # Without brackets, neither Python nor pickle can call.
_HASH = re.compile(r"#[0-9a-f]{64}")


def is_inert(path: str, data: bytes) -> bool:
    """Return whether DATA is small, and could do nothing if the game unpickled or evaluated it."""
    if len(data) > _LARGEST_INSIDE or path.lower().endswith((".py", ".pyw", ".pyc", ".sh", ".yaml", ".yml")):
        return False
    try:
        return bool(_INERT_TEXT.fullmatch(data)) or (json.loads(data) is not None and b"py/" not in data)
    except (ValueError, RecursionError):
        return False


class OriginalFiles:
    """Converts between the ledger's record of the files as they first were, and a recording's notes on them."""

    def __init__(self, game_folder: Path, working_folder: Path, store: Path, run: RunStore) -> None:
        """Paths below the game's folder, its working folder or the user's home are stored relative to those."""
        self._store = store
        self._run = run
        roots = {"<game>": game_folder, "<cwd>": working_folder, "~": Path(os.path.expanduser("~"))}
        self._roots = {name: paths.resolve_links(str(root)).rstrip(os.sep) for name, root in roots.items()}

    def for_recording(self, path: str, state: str) -> tuple[str, str]:
        """Return the portable name of PATH, and either its contents or their hash."""
        if _HASH.fullmatch(state):
            copy = Path(self._run.ledger.scratch, state[1:])
            with contextlib.suppress(OSError):
                if copy.stat().st_size <= _LARGEST_INSIDE and is_inert(path, data := copy.read_bytes()):
                    state = "=" + base64.b64encode(data).decode()
                else:
                    self._keep(copy)
        for name, root in self._roots.items():
            if root and paths.fold(path[: len(root) + 1]) == paths.fold(root + os.sep):
                return name + path[len(root) :].replace(os.sep, "/"), state
        return path, state

    def from_recording(self, notes: dict[str, str]) -> tuple[dict[str, str], list[str]]:
        """Give the run's ledger a recording's files. Return their notes by full path, and those that are missing."""
        by_path = {}
        missing = []
        for name, note in notes.items():
            root, _, rest = name.partition("/")
            if root not in self._roots and not Path(name).root:  # Such as C:\saves on Linux, where it is no path.
                continue
            path = remember(os.path.abspath(self._roots[root] + os.sep + rest if root in self._roots else name))
            if (state := self._state(path, note)) is None:
                missing.append(path)
                # The replay may read what is there now, but not build on it.
                state = describe(path)
                if state.kind == "file":
                    why = f"{path} is not as it was when this was recorded"
                    self._run.ledger.add_original(path, state._replace(kind="unknown", copy=path, detail=why))
                by_path[path] = note if _HASH.fullmatch(note) else "unknown"
            else:
                self._run.ledger.add_original(path, state)
                by_path[path] = f"#{os.path.basename(state.copy)}" if state.kind == "file" else state.kind
        return by_path, missing

    def _keep(self, copy: Path) -> None:
        make_private_folder(self._store)
        stored = self._store / copy.name
        if not stored.exists():
            try:
                os.link(copy, stored)
            except OSError:  # They are on different disks.
                require_room(str(self._store), copy.stat().st_size)
                shutil.copy(copy, stored)
        stored.touch()
        keep_newest(self._store, _MAX_STORED, _MAX_BYTES_STORED)

    def _state(self, path: str, note: str) -> FileState | None:
        ledger = self._run.ledger
        if note == "absent":
            return FileState("absent")
        if note == "folder":
            return FileState("folder")
        if note.startswith("="):
            with contextlib.suppress(ValueError, OSError):
                if is_inert(path, data := base64.b64decode(note[1:])):
                    write_atomically(copy := Path(ledger.scratch, hashlib.sha256(data).hexdigest()), data)
                    return FileState("file", size=len(data), copy=str(copy))
        for candidate in (os.path.realpath(self._store / note[1:]), path) if _HASH.fullmatch(note) else ():
            if os.path.basename((state := ledger.capture(candidate)).copy) == note[1:]:
                return state
        return None

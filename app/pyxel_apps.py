"""Opens `.pyxapp` files, which are pyxel games in a zip archive.

An app is unpacked afresh for each run, as pyxel itself does, but into a folder that is the same each time, so that its
breakpoints last. A second run of the same app at the same time gets another folder.
"""

import contextlib
import itertools
import sqlite3
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from framescope.engine.core.spec import GameSpec
from framescope.engine.probe.sandbox.file_states import remove_tree
from framescope.engine.systems.storage.file_io import make_private_folder, reason
from framescope.engine.systems.storage.stored_files import game_folder, home_folder
from framescope.engine.systems.storage.unpacked_files import UnpackedFiles

from .arguments import UsageError

_STARTUP_FILE = ".pyxapp_startup_script"
_MAX_FILES = 20_000
_MAX_BYTES = 1 << 30
_MAX_NAME_BYTES = 4096
# All that reading a damaged, encrypted or unusually compressed archive may raise.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)

_locks: list[sqlite3.Connection] = []  # Each keeps a folder ours until this process ends.


def check_app(archive: Path) -> None:
    """Raise `UsageError` unless ARCHIVE is a pyxel app that can be unpacked safely."""
    with _opened(archive) as app:
        _startup_script(app)


def unpack_app(spec: GameSpec, archive: Path) -> GameSpec:
    """Unpack ARCHIVE, and return SPEC with the app's startup script as its entry file."""
    with _opened(archive) as app:
        script = _startup_script(app)
        folder = _claim_folder(game_folder(home_folder(), spec) / "unpacked")
        _clear(folder)
        UnpackedFiles(folder).forget()
        checksums = {}
        for name, member in _files_in(app).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(app.read(member))
            checksums[name] = member.CRC
        UnpackedFiles(folder).record(checksums)
    return spec._replace(script=folder / script, entry_file=folder / script, unpacked_in=folder)


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as app:
            yield app
    except _ZIP_ERRORS as error:
        raise UsageError(f"{archive} is not a pyxel app that can be opened: {error}.") from None
    except (OSError, sqlite3.Error) as error:
        raise UsageError(f"cannot unpack {archive}: {reason(error)}.") from None


def _files_in(app: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the files of APP by their paths. Raise `ValueError` if it is too large, or one would lie outside it."""
    members = app.infolist()
    if len(members) > _MAX_FILES or sum(member.file_size for member in members) > _MAX_BYTES:
        raise ValueError(f"it holds more than {_MAX_FILES:,} files or {_MAX_BYTES >> 30} GB")
    return {_safe_path(member.filename): member for member in members if not member.is_dir()}


def _safe_path(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    # Windows drops the dots and spaces at the end of a name, and takes a colon for a drive or a stream.
    if path.is_absolute() or not path.parts or any(not part.rstrip(". ") or ":" in part for part in path.parts):
        raise ValueError(f"the path {name[:200]!r} leads outside it")
    return str(path)


def _startup_script(app: zipfile.ZipFile) -> str:
    """Return the path in APP of the script that starts the game."""
    files = _files_in(app)
    marker = next((name for name in sorted(files) if name.split("/")[1:] == [_STARTUP_FILE]), None)
    if marker is None:
        raise ValueError(f"it has no {_STARTUP_FILE}, which `pyxel package` writes")
    with app.open(files[marker]) as file:
        named = file.read(_MAX_NAME_BYTES).decode().strip()
    script = f"{marker.partition('/')[0]}/{_safe_path(named)}" if named else ""
    if script not in files:
        raise ValueError(f"its startup script, {named[:200]!r}, is not in it")
    return script


def _claim_folder(parent: Path) -> Path:
    """Return the first folder in PARENT that no other run is using."""
    make_private_folder(parent)
    for number in itertools.count(1):
        # SQLite's lock works on every system, and ends with the process.
        lock = sqlite3.connect(parent / f"{number}.lock", timeout=0, isolation_level=None)
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            lock.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        else:
            _locks.append(lock)
            break
    return (parent / str(number)).resolve()


def _clear(folder: Path) -> None:
    """Remove what an earlier run has left in FOLDER. If that has been edited, it is moved aside."""
    if not folder.exists():
        return
    if UnpackedFiles(folder).is_edited():
        names = (folder.with_name(f"edited-{number}") for number in itertools.count(1))
        kept = folder.rename(next(name for name in names if not name.exists()))
        print(f"framescope: the app's files were edited in an earlier run. They are now in {kept}.", file=sys.stderr)
    else:
        remove_tree(str(folder))

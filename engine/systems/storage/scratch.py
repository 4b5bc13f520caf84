"""Makes the private folder for one run's temporary files, and removes those that dead runs have left."""

import contextlib
import os
import re
import stat
import tempfile
from pathlib import Path

import psutil

from ...probe.sandbox.file_states import remove_tree
from .file_io import make_private_folder

_NAME = re.compile(r"framescope-(\d+)-(\d+)-\w+")  # with its process's id, and when that began


def _parents() -> list[Path]:
    """Return the preferred place and the fallback. The system's temporary folder is often small, or in memory."""
    import platformdirs

    chosen = os.environ.get("FRAMESCOPE_HOME")
    cache = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("framescope", appauthor=False)
    return [cache.absolute() / "scratch", Path(tempfile.gettempdir())]


def new_scratch_folder() -> Path:
    """Clear away what dead runs have left, and make a folder for this one. Raise `OSError` if there is no place."""
    preferred, fallback = _parents()
    _remove_abandoned(fallback)
    try:
        make_private_folder(preferred)
        return new_folder_in(preferred)
    except OSError:
        return new_folder_in(fallback)


def new_folder_in(parent: Path) -> Path:
    """Make a folder in PARENT that counts as abandoned once this process is dead, and remove those that are."""
    _remove_abandoned(parent)
    prefix = f"framescope-{os.getpid()}-{_start_time(os.getpid())}-"
    return Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()


def _remove_abandoned(parent: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in filter(_is_abandoned, list(parent.iterdir())):
            remove_tree(str(folder))


def _is_abandoned(path: Path) -> bool:
    if not (found := _NAME.fullmatch(path.name)):
        return False
    status = path.lstat()
    is_ours = stat.S_ISDIR(status.st_mode) and (os.name != "posix" or status.st_uid == os.getuid())
    return is_ours and _start_time(int(found[1])) != int(found[2])


def _start_time(pid: int) -> int | None:
    """Return when a process began, which tells it from a later one with the same id. Return None if it is dead."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # On Linux `create_time` moves when the clock is set. The time since boot does not.
        origin = psutil.boot_time() if psutil.LINUX else 0
        return round((process.create_time() - origin) * 100)
    except (psutil.Error, OverflowError):
        return None

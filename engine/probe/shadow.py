"""A private copy of some files, which stands in for the real ones. A path is either wholly in it or not at all."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import stat
from collections.abc import Iterator

# A file's state is text, so that it fits in a message: one of these two, or "=" and its bytes in base 64.
ABSENT, FOLDER = "absent", "folder"
LARGEST_KEPT = 16 << 20

Stamp = tuple[int, int, int] | None


def encoded(data: bytes) -> str:
    return "=" + base64.b64encode(data).decode()


def decoded(state: str) -> bytes:
    return base64.b64decode(state[1:])


def stamp(path: str) -> Stamp:
    """It differs once the file has changed."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_special(path: str) -> bool:
    """As /dev/null is."""
    try:
        return stat.S_IFMT(os.stat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR)
    except (OSError, ValueError):
        return False


def states(path: str) -> Iterator[tuple[str, str]]:
    """Of PATH and all below it, each with what follows PATH in its name. Raise `OSError` if there is too much."""
    room, waiting = LARGEST_KEPT, [""]
    while waiting:
        rest = waiting.pop()
        if os.path.isdir(path + rest):
            waiting += [rest + os.sep + name for name in os.listdir(path + rest)]
            room -= 4096
            yield rest, FOLDER
        elif not os.path.isfile(path + rest):
            yield rest, ABSENT
        elif (room := room - os.path.getsize(path + rest)) >= 0:
            with open(path + rest, "rb") as file:
                yield rest, encoded(file.read())
        if room < 0:
            raise OSError(f"{path} is larger than {LARGEST_KEPT >> 20} MiB")


def is_among(path: str, paths: set[str]) -> bool:
    """Whether PATH is one of PATHS, or below one."""
    while paths and path not in paths:
        path, earlier = os.path.dirname(path), path
        if path == earlier:
            return False
    return bool(paths)


class Shadow:
    def __init__(self, folder: str, contents: dict[str, str]) -> None:
        """FOLDER is made when it is first needed."""
        self.folder = folder
        self.paths: set[str] = set()
        for path, state in sorted(contents.items()):
            self.paths.add(path)
            with contextlib.suppress(OSError, ValueError):
                if state != ABSENT:
                    self._make_parents(path)
                if state == FOLDER:
                    os.makedirs(self.place(path), exist_ok=True)
                elif state != ABSENT:
                    with open(self.place(path), "wb") as file:
                        file.write(decoded(state))

    def __contains__(self, path: str) -> bool:
        return is_among(path, self.paths)

    def place(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        return os.path.join(self.folder, drive.strip(":\\/"), rest.lstrip(os.sep))

    def where(self, path: str) -> str:
        return self.place(path) if path in self else path

    def real_path(self, path: str) -> str:
        """The one that PATH stands in for, if it is one of ours."""
        is_ours = self.folder and path.startswith(self.folder + os.sep) and os.sep == "/"
        return path[len(self.folder) :] if is_ours else path

    def take_in(self, path: str) -> str:
        """Return the place where PATH may be changed."""
        if os.path.isdir(self.where(os.path.dirname(path))):
            self._make_parents(path)
        if path not in self:
            if os.path.isdir(path):
                shutil.copytree(path, self.place(path), ignore=self._known, dirs_exist_ok=True)
            elif os.path.isfile(path):
                shutil.copy2(path, self.place(path))
            self.paths.add(path)
        return self.place(path)

    def children(self, folder: str) -> set[str]:
        """The names in a real FOLDER that are ours, whether or not they exist."""
        return {os.path.basename(path) for path in self.paths if os.path.dirname(path) == folder}

    def write_through(self, path: str) -> None:
        """Make the real PATH as it is here. Nothing else that a real folder holds is ever removed."""
        place = self.place(path)
        if os.path.isdir(place):
            os.makedirs(path, exist_ok=True)
        elif os.path.isfile(place):
            os.makedirs(os.path.dirname(real := os.path.realpath(path)), exist_ok=True)
            shutil.copyfile(place, scratch := f"{real}.{os.getpid()}.tmp")
            shutil.copymode(real if os.path.exists(real) else place, scratch)
            os.replace(scratch, real)
        elif os.path.isfile(path):
            os.remove(path)
        elif os.path.isdir(path) and not os.listdir(path):
            os.rmdir(path)

    def _make_parents(self, path: str) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(self.place(path)), exist_ok=True)

    def _known(self, folder: str, names: list[str]) -> list[str]:
        return [name for name in names if os.path.join(folder, name) in self.paths]

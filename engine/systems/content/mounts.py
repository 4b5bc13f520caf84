"""The two kinds of place on the search path: a folder of loose files, and a .pk4 archive.

Names match in any letter case and with either slash, so that a game made on Windows runs elsewhere.
"""

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import CommandError, quoted
from ...probe.sandbox.file_states import reading
from ..storage.file_io import read_bytes, reason

LARGEST_FILE = 64 << 20
MAX_IN_AN_ARCHIVE = 1 << 30
MAX_FILES = 50_000

_CLOCK_TICK_NS = 50_000_000


class Copy(NamedTuple):
    """One place's version of a file."""

    name: str  # in lower case, with forward slashes
    place: "Folder | Archive"
    spelling: str
    size: int
    stamp: int  # changes when the contents do

    @property
    def where(self) -> str:
        return os.path.join(self.place.path, self.spelling.replace("/", os.sep))

    def read(self, max_bytes: int = LARGEST_FILE) -> bytes:
        return self.place.read(self, max_bytes)


def asset_name(text: str) -> str:
    """Return a file's name in its normal form. Raise `CommandError` if it could leave the search path."""
    name = text.replace("\\", "/").removeprefix("/")
    parts = name.split("/")
    if ".." in parts or ":" in name or name.startswith("/") or "\0" in name:
        raise CommandError(f"{quoted(text)} leaves the search path")
    return "/".join(part for part in parts if part not in ("", ".")).lower()


class Folder:
    """A folder of loose files on the search path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listings: dict[str, tuple[int, dict[str, str]]] = {}

    def find(self, name: str) -> Copy | None:
        """Return the file with the normalised NAME, or None."""
        spelling = self._spell(name)
        return self._copy(spelling) if spelling else None

    def under(self, folder: str) -> Iterator[Copy]:
        """Yield the files in FOLDER and below it."""
        start = self._spell(folder)
        if start is None:
            return
        visited: set[str] = set()
        count = 0
        for parent, folders, files in os.walk(self.path / start, followlinks=True):
            if (real := os.path.realpath(parent)) in visited:  # A link leads round in a circle.
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            inside = Path(parent).relative_to(self.path).as_posix()
            for file in sorted(files):
                # Editors keep swap and lock files, such as .#items.def, beside the real ones.
                if not file.startswith(".") and (copy := self._copy(f"{inside}/{file}".removeprefix("./"))):
                    yield copy
                count += 1
                if count >= MAX_FILES:
                    return

    def read(self, copy: Copy, max_bytes: int) -> bytes:
        return read_bytes(self.path / copy.spelling, max_bytes)

    def close(self) -> None:
        pass

    def _spell(self, name: str) -> str | None:
        """Return NAME in the letter case that it has on disk, or None if it is not there."""
        spelling = ""
        for part in filter(None, name.split("/")):
            if (found := self._entries(spelling).get(part)) is None:
                return None
            spelling = f"{spelling}/{found}" if spelling else found
        return spelling

    def _entries(self, folder: str) -> dict[str, str]:
        """Return a folder's entries by their names in lower case. They are cached until the folder changes."""
        path = os.path.join(self.path, folder)
        try:
            changed_at = os.stat(path).st_mtime_ns
            cached = self._listings.get(folder)
            if cached is None or cached[0] != changed_at:
                # A second change in the same tick of the file system's clock would leave the time as it is.
                is_settled = abs(time.time_ns() - changed_at) > _CLOCK_TICK_NS
                entries = {entry.lower(): entry for entry in sorted(os.listdir(path), reverse=True)}
                cached = (changed_at if is_settled else -1, entries)
                self._listings[folder] = cached
        except OSError:
            return {}
        return cached[1]

    def _copy(self, spelling: str) -> Copy | None:
        try:
            status = os.stat(os.path.join(self.path, spelling))
        except OSError:
            return None
        is_file = stat.S_ISREG(status.st_mode)
        return Copy(spelling.lower(), self, spelling, status.st_size, status.st_mtime_ns) if is_file else None


class Archive:
    """A .pk4 (zip) file on the search path. Creating one raises `CommandError` if the file is unusable."""

    def __init__(self, path: Path) -> None:
        import zipfile

        self.path = path
        self.refused: list[str] = []
        self._copies: dict[str, Copy] = {}
        self._opened = contextlib.ExitStack()
        try:
            # On Windows, a file from `open` could not be renamed or removed for as long as the game runs.
            self._zip = zipfile.ZipFile(self._opened.enter_context(reading(str(path))))
        except Exception as error:  # A damaged archive raises many kinds.
            self._opened.close()
            raise CommandError(f"{path} is not a readable zip archive ({reason(error)})") from None
        entries = [entry for entry in self._zip.infolist() if not entry.filename.endswith(("/", "\\"))]
        if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_IN_AN_ARCHIVE:
            self.close()
            raise CommandError(
                f"{path} inflates past the limit of {MAX_IN_AN_ARCHIVE >> 20} MiB or {MAX_FILES:,} files"
            )
        for entry in entries:
            try:
                name = asset_name(entry.filename)
                if entry.filename.startswith(("/", "\\")):
                    raise CommandError(f"{quoted(entry.filename)} leaves the search path")
                if entry.file_size > LARGEST_FILE:
                    raise CommandError(f"{quoted(entry.filename)} inflates past the limit of {LARGEST_FILE >> 20} MiB")
                # The other methods cannot be stopped part of the way through what they inflate.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                    raise CommandError(f"{quoted(entry.filename)} is encrypted, or not compressed with deflate")
            except CommandError as error:
                self.refused.append(str(error))
                continue
            if not any(part.startswith(".") for part in name.split("/")):  # Such as macOS's ._items.def.
                self._copies[name] = Copy(name, self, entry.filename, entry.file_size, entry.CRC)

    def find(self, name: str) -> Copy | None:
        return self._copies.get(name)

    def under(self, folder: str) -> Iterator[Copy]:
        return (copy for name, copy in self._copies.items() if not folder or name.startswith(folder + "/"))

    def read(self, copy: Copy, max_bytes: int) -> bytes:
        if copy.size > max_bytes:
            raise CommandError(f"{copy.where} is larger than the limit of {max_bytes:,} bytes")
        try:
            with self._zip.open(copy.spelling) as file:
                return file.read(copy.size)  # If it lied about its size, the checksum fails.
        except Exception as error:
            raise CommandError(f"cannot read {copy.where}: {reason(error)}") from None

    def close(self) -> None:
        self._zip.close()
        self._opened.close()

"""Reads the text files that people write, and writes files atomically so that a kill cannot leave half of one."""

import contextlib
import json
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import CommandError
from ...probe.sandbox.system import paths

if TYPE_CHECKING:  # The command line imports this file before a native game's interpreter starts again.
    from ...core.commands.registry import Call


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Return the contents of an ordinary file. Raise `CommandError` if it is unreadable or too large."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would block the engine.
            raise CommandError(f"{path} is not an ordinary file")
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(max_bytes + 1) if size <= max_bytes else b""
    except (OSError, ValueError) as error:
        raise CommandError(f"cannot read {path}: {reason(error)}") from None
    if max(size, len(data)) > max_bytes:
        raise CommandError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of an ordinary file. Raise `CommandError` if it is unreadable, too large or not text."""
    return as_text(read_bytes(path, max_bytes), str(path))


def as_text(data: bytes, name: str) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or cp1252. Every line of the result ends in LF."""
    import logging

    from bs4.dammit import UnicodeDammit  # It is slow to import, and many runs read no text file.

    logging.getLogger("bs4.dammit").disabled = True  # It warns of lost characters in an empty file.
    # Latin-1 accepts any bytes, so bs4 never looks for a declaration in the text, or asks a statistical detector.
    text = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252", "latin-1"]).unicode_markup or ""
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise CommandError(f"{name} is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def user_path(folder: Path, text: str) -> Path:
    """Return the path that a user typed, relative to FOLDER whatever the current directory has become."""
    if not text or "\0" in text:
        raise CommandError(f"{text!r} is not a file name")
    return folder / os.path.expanduser(text)


def file_argument(call: "Call", start_folder: Path, text: str) -> Path:
    """Return the path for a command's FILE. That of an attached inspector on this machine is relative to its folder."""
    if call.client is not None and call.client.folder is not None:
        return user_path(call.client.folder, text)
    return user_path(start_folder, text)


def write_for_user(path: Path, data: bytes, is_private: bool = False) -> str:
    """Write a file that a command asked for, and return its path."""
    if path.suffix.lower() in (".py", ".pyw"):  # Completing a name may well pick the game's own file.
        raise CommandError(f"{path} is named like Python source, so it is not written")
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced, and may block.
            raise CommandError(f"cannot write {path}: it is not an ordinary file")
        write_atomically(Path(os.path.realpath(path)), data, is_private=is_private)
    except (OSError, ValueError) as error:
        raise CommandError(f"cannot write {path}: {reason(error)}") from None
    return str(path)


def set_aside(path: Path) -> Path:
    """Rename a damaged file, so that the next write does not destroy what may be saved from it."""
    number = 1
    while (renamed := path.with_name(f"{path.name}.damaged-{number}")).exists():
        number += 1
    return paths.when_free(lambda: path.rename(renamed))


def write_atomically(
    path: Path,
    data: bytes,
    durably: bool = False,
    before_replacing: Callable[[Path], None] = lambda new: None,
    is_private: bool = True,
) -> None:
    """Write DATA to a temporary file, and rename that to PATH. Only the user can read a file that IS_PRIVATE."""
    if is_private and not path.parent.exists():
        make_private_folder(path.parent)
    elif not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[:50]}.{os.getpid()}.tmp")
    try:
        with open(temporary, "wb", opener=private_opener if is_private else None) as file:
            file.write(data)
            if durably:  # It can take tens of milliseconds, so only for what cannot be made again.
                file.flush()
                os.fsync(file.fileno())
        before_replacing(temporary)
        _replace(temporary, path)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _replace(new: Path, path: Path) -> None:
    """Rename NEW to PATH. Windows refuses that while a program has PATH open, so then PATH is written over."""
    try:
        paths.when_free(lambda: new.replace(path))
    except PermissionError:
        if paths.REPLACES_OPEN_FILES or not path.is_file():
            raise
        from ...probe.sandbox.file_states import overwrite

        overwrite(str(new), str(path))


def private_opener(path: str, flags: int) -> int:
    """Open a file for `open`, so that a new one can be read by the user alone."""
    return os.open(path, flags, 0o600)


def make_private_folder(path: Path) -> None:
    """Make PATH if need be, and close it to other users."""
    path.mkdir(0o700, parents=True, exist_ok=True)
    paths.make_private(str(path))


def keep_newest(folder: Path, max_files: int, max_bytes: int) -> None:
    """Remove the oldest files in FOLDER, until it is within both limits."""
    with contextlib.suppress(OSError):
        newest_first = sorted(folder.iterdir(), key=os.path.getmtime, reverse=True)
        for count, path in enumerate(newest_first, 1):
            max_bytes -= path.stat().st_size
            if count > max_files or max_bytes < 0:
                remove_if_free(path)


def remove_if_free(path: Path) -> None:
    """Remove the file PATH, unless that fails. On Windows it does while another program has the file open."""
    with contextlib.suppress(OSError):
        paths.unlink(str(path))


def reason(error: Exception) -> str:
    """Return the message of a file system error, without its number and path."""
    return getattr(error, "strerror", None) or str(error)

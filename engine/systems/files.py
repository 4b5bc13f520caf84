"""Reads the text files that people write, and writes ours so that a kill cannot leave half of one."""

import codecs
import os
import stat
from pathlib import Path

from ..core.errors import CommandError


def read_text(path: Path, most_bytes: int) -> str:
    """Read UTF-8, UTF-16, UTF-32 or cp1252, whichever it is."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would block the engine.
            raise CommandError(f"{path} is not an ordinary file")
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise CommandError(f"cannot read {path}: {reason(error)}") from None
    if len(data) > most_bytes:
        raise CommandError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        raise CommandError(f"{path} is not a text file that can be read, from byte {error.start} on") from None
    if "\0" in text.rstrip("\0"):
        raise CommandError(f"{path} is not a text file")
    return text


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        scratch.write_bytes(data)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def reason(error: Exception) -> str:
    """An error from the file system, without its number and path."""
    return getattr(error, "strerror", None) or str(error)


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    if len(data) >= 2 and 0 in data[:2]:  # UTF-16 with no mark: a script begins with an ASCII character.
        return data.decode("utf-16-le" if data[0] else "utf-16-be")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252")

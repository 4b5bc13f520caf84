"""Tells whether the user has edited the files of a game that was unpacked from an archive, by their checksums."""

import contextlib
import json
import zlib
from pathlib import Path

from ...probe.sandbox.file_states import stamp
from ...probe.sandbox.ledger import Ledger


class UnpackedFiles:
    """The checksums of the files in one folder. They are kept beside it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder.with_name(f"{folder.name}.json")

    def record(self, checksums: dict[str, int]) -> None:
        """Store CHECKSUMS, which are CRC-32s by path."""
        self._file.write_text(json.dumps(checksums))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def is_edited(self) -> bool:
        """Return whether one of the files has changed, or a script has been added."""
        try:
            checksums = json.loads(self._file.read_text())
        except FileNotFoundError:  # Unpacking was cut short.
            return False
        except ValueError:
            return True
        files = {self._name_of(file): file for file in self._folder.rglob("*") if file.is_file()}
        return any(
            _checksum(file) != checksums[name] if name in checksums else name.endswith(".py")
            for name, file in files.items()
        )

    def accept_games_writes(self, ledger: Ledger) -> None:
        """Take as unedited the files that the game alone has changed, in the run that LEDGER is of."""
        with contextlib.suppress(OSError, ValueError):  # They then count as edited, which loses nothing.
            ledger.refresh()
            checksums = json.loads(self._file.read_text())
            for path, original in ledger.originals.items():
                file = Path(path)
                if file.is_relative_to(self._folder) and file.is_file() and _is_as_game_left_it(path, ledger):
                    name = self._name_of(file)
                    was_unedited = original.kind == "file" and _checksum(Path(original.copy)) == checksums.get(name)
                    if was_unedited or original.kind == "absent":
                        checksums[name] = _checksum(file)
            self.record(checksums)

    def _name_of(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()


def _is_as_game_left_it(path: str, ledger: Ledger) -> bool:
    if ledger.external_changes.get(path):
        return False
    if ledger.last_writes is None:  # Its process died without saying.
        return not ledger.has_changed_since_last_write(path)
    return path in ledger.last_writes and ledger.last_writes[path].fingerprint.stamp == stamp(path)


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())

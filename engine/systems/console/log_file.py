"""What happens to the log from the first line of boot: its copy in a file, and the summary of boot's warnings."""

import os
import platform
from pathlib import Path
from typing import TextIO, cast

from ...core.boot import Step
from ...core.cvars.variable import CvarFlag, CvarGroup
from ...core.errors import counted
from ...core.log import KEPT_LINES, Log, LogLine
from ..content.search_path import SearchPath
from ..storage.file_io import private_opener, reason

VERSION = "0.1.0"  # Asking the installed metadata would add 25 ms to every start.
MAX_WARNINGS = 256

_MARKS = {"warning": "warning: ", "error": "error: ", "command": "] "}


def plain_text(line: LogLine) -> str:
    return _MARKS.get(line.channel, "") + line.text


class EarlyConsole:
    def __init__(self, log: Log, files: SearchPath) -> None:
        self.warnings: set[str] = set()  # since boot began
        self._log = log
        self._files = files
        self._file: TextIO | None = None
        self._path: Path | None = None
        self._written: dict[Path, int] = {}  # the last line in each file of this run
        self._has_files = False
        self._is_summed_up = False
        self.cvars = cvars = CvarGroup("Engine")
        self._mode = cvars.add(
            "logFile", 0, "Copy the log to logFileName: 1 in blocks, 2 line by line.", limits=(0, 2),
            flags=CvarFlag.TEMPORARY, on_change=lambda _: self._follow_cvars(),
        )  # fmt: skip
        self._name = cvars.add(
            "logFileName", "qconsole.log", "A relative name is in the save folder.",
            on_change=lambda _: self._follow_cvars(),
        )  # fmt: skip
        self.on_terminal = cvars.add(
            "win_viewlog", False, "Print all of the log on the terminal, not only warnings and the game's output."
        )

    def start(self, step: Step) -> None:
        self._log.sinks.append(self._hear)
        step.cleanup.callback(self._close_file)
        self._log.info(f"Framescope {VERSION} on Python {platform.python_version()}")
        step.detail = f"the early console: keeps the last {KEPT_LINES:,} lines"

    def boot_began(self, is_first: bool) -> None:
        self.warnings, self._is_summed_up = self.warnings if is_first else set(), False

    def files_are_known(self) -> None:
        """The command line has had its say on where the save folder is, so the log file can open."""
        self._has_files = True
        self._follow_cvars()

    def sum_up(self) -> None:
        if self.warnings and not self._is_summed_up:
            self._log.info(
                "\n  ".join([f"{counted(len(self.warnings), 'warning')} during boot:", *sorted(self.warnings)])
            )
        self._is_summed_up = True

    def _hear(self, line: LogLine) -> None:
        if line.channel == "warning" and len(self.warnings) < MAX_WARNINGS:
            self.warnings.add(line.text)
        if self._file is None or self._path is None:
            return
        try:
            self._file.write(plain_text(line) + "\n")
            self._written[self._path] = line.serial
            if self._mode.value == 2 or line.channel == "error":
                self._file.flush()
        except OSError as error:
            self._give_up(self._path, error)

    def _follow_cvars(self) -> None:
        wanted = self._has_files and self._mode.value
        path = self._files.save_folder / os.path.expanduser(self._name.value) if wanted else None
        if path == self._path:
            return
        self._close_file()
        if path is None:
            return
        try:
            if os.path.basename(self._name.value) in ("", ".", ".."):
                raise OSError("logFileName names no file")
            if path.exists() and not path.is_file():
                raise OSError("it is not an ordinary file")
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            mode = "a" if path in self._written else "w"
            self._file = cast(
                TextIO,
                open(path, mode, encoding="utf-8", errors="backslashreplace", opener=private_opener),  # noqa: SIM115
            )
        except (OSError, ValueError) as error:
            self._give_up(path, error)
            return
        self._path = path
        for line in self._log.since(self._written.get(path, 0)):
            self._hear(line._replace(channel="info", text=plain_text(line)))
        self._log.info(f"The log is copied to {path}")

    def _give_up(self, path: Path, error: Exception) -> None:
        self._close_file()
        self._log.warning(f"the log cannot be copied to {path}: {reason(error)}")

    def _close_file(self) -> None:
        file, self._file, self._path = self._file, None, None
        if file is not None:
            try:
                file.close()
            except OSError as error:
                self._log.warning(f"the end of the log was not written: {reason(error)}")

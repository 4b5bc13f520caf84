"""Copies the log to a file, and sums up the warnings that were logged during boot."""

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

_PREFIXES = {"warning": "warning: ", "error": "error: ", "command": "] "}


def plain_text(line: LogLine) -> str:
    """Return a log line as text, with a prefix that shows its channel."""
    return _PREFIXES.get(line.channel, "") + line.text


class EarlyConsole:
    """Listens to the log from the first line of boot, to collect warnings and write the log file."""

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
            "logFile",
            0,
            "Copy the log to logFileName: 1 in blocks, 2 line by line.",
            limits=(0, 2),
            flags=CvarFlag.TEMPORARY,
            on_change=lambda _: self._update_file(),
        )
        self._name = cvars.add(
            "logFileName",
            "qconsole.log",
            "A relative name is in the save folder.",
            on_change=lambda _: self._update_file(),
        )
        self.on_terminal = cvars.add(
            "win_viewlog", False, "Print all of the log on the terminal, not only warnings and the game's output."
        )

    def start(self, step: Step) -> None:
        self._log.sinks.append(self._on_log_line)
        step.cleanup.callback(self._close_file)
        self._log.info(f"Framescope {VERSION} on Python {platform.python_version()}")
        step.detail = f"the early console: keeps the last {KEPT_LINES:,} lines"

    def boot_began(self, is_first: bool) -> None:
        """Start a new list of warnings. The first boot keeps those that were logged before it."""
        if not is_first:
            self.warnings = set()
        self._is_summed_up = False

    def files_are_known(self) -> None:
        """Let the log file open. Call it once the command line has set the save folder."""
        self._has_files = True
        self._update_file()

    def sum_up(self) -> None:
        """Log boot's warnings as one list, once for each boot."""
        if self.warnings and not self._is_summed_up:
            self._log.info(
                "\n  ".join([f"{counted(len(self.warnings), 'warning')} during boot:", *sorted(self.warnings)])
            )
        self._is_summed_up = True

    def _on_log_line(self, line: LogLine) -> None:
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
            self._stop_after_error(self._path, error)

    def _update_file(self) -> None:
        is_enabled = self._has_files and self._mode.value
        path = self._files.save_folder / os.path.expanduser(self._name.value) if is_enabled else None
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
            self._stop_after_error(path, error)
            return
        self._path = path
        for line in self._log.since(self._written.get(path, 0)):
            self._on_log_line(line._replace(channel="info", text=plain_text(line)))
        self._log.info(f"The log is copied to {path}")

    def _stop_after_error(self, path: Path, error: Exception) -> None:
        self._close_file()
        self._log.warning(f"the log cannot be copied to {path}: {reason(error)}")

    def _close_file(self) -> None:
        file = self._file
        self._file = None
        self._path = None
        if file is not None:
            try:
                file.close()
            except OSError as error:
                self._log.warning(f"the end of the log was not written: {reason(error)}")

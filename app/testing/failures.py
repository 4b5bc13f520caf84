"""Tells of a failed test's game: its frame and its output, with a picture and a recording to look at."""

import contextlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from collections import defaultdict
from pathlib import Path

from framescope.engine.core.errors import CommandError
from framescope.engine.core.spec import GameSpec

from ..clients.scripted import Script, line_text

FOLDER_VARIABLE = "FRAMESCOPE_FAILURES"

_DEFAULT_FOLDER = "framescope-failures"
_PICTURE, _RECORDING, _DIFF = "picture.png", "recording.fsrec", "diff.png"
_SAVE_TIMEOUT_SECONDS = 20  # The failure may be that the game does not answer.
_SHOWN_LINES = 20

open_reports: list["FailureReport"] = []  # one for each game that is running, for the pytest plugin
_folder_numbers: "defaultdict[str, itertools.count[int]]" = defaultdict(lambda: itertools.count(1))  # by test


def is_failure(error: BaseException) -> bool:
    """Return whether ERROR fails a test, unlike a skip or Ctrl+C. It goes by names, so as to import no test runner."""
    name = type(error).__name__
    return name != "SkipTest" if isinstance(error, Exception) else name == "Failed"


class FailureReport:
    """Saves what one game looks like, and how it got there, when a test fails."""

    def __init__(self, script: Script, spec: GameSpec, running_recording: Path) -> None:
        self._script = script
        self._spec = spec
        self._running_recording = running_recording
        self._root = Path(os.environ.get(FOLDER_VARIABLE) or _DEFAULT_FOLDER).absolute()
        self._folders: dict[str, Path] = {}  # by test, since a fixture's game may serve several

    def diff_path(self) -> Path:
        """Return where to put the diff of two pictures."""
        return self._folder() / _DIFF

    def add_to(self, error: BaseException) -> None:
        """Save the picture and the recording, and add a note about them to ERROR."""
        script = self._script
        usual_timeout, script.timeout = script.timeout, _SAVE_TIMEOUT_SECONDS
        try:
            files = self._save_files()
        except OSError as problem:
            files = [f"  Nothing could be saved: {problem}"]
        finally:
            script.timeout = usual_timeout
        status = script.status
        lines = [f"{self._spec.name} was at frame {status.frame} ({status.state}), with seed {status.seed}.", *files]
        if status.failure is not None and status.failure.text:
            lines.append(status.failure.text.rstrip())
        if script.lines:
            lines.append("Its last output, by frame:")
            lines += [f"  {line_text(line)}" for line in list(script.lines)[-_SHOWN_LINES:]]
        error.add_note("\n".join(lines))

    def _save_files(self) -> list[str]:
        folder = self._folder()
        picture, recording = folder / _PICTURE, folder / _RECORDING
        why_no_picture = self._try("screenshot", picture)
        lines = [f"  Picture:   {f'none, because {why_no_picture}' if why_no_picture else picture}"]
        if self._try("saveRecording", recording):
            if not self._running_recording.is_file():
                return lines
            shutil.copy(self._running_recording, recording)
        words = ["framescope", *map(str, self._spec.command_line("--replay", recording, *self._seek_words()))]
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        return [*lines, f"  Recording: {recording}", f"  To see it: {join(words)}"]

    def _seek_words(self) -> list[str]:
        status = self._script.status
        return ["+seek", str(status.frame)] if status.frame < status.newest else []

    def _try(self, *words: object) -> str:
        """Run a command, and return the first line of its error, or ""."""
        try:
            self._script.send(*words)
        except (CommandError, TimeoutError) as error:
            return str(error).partition("\n")[0]
        return ""

    def _folder(self) -> Path:
        """Return the running test's folder. On first use, make it, and clear it of an earlier run's files."""
        test = os.environ.get("PYTEST_CURRENT_TEST", self._spec.name).rpartition(" (")[0] or self._spec.name
        if test not in self._folders:
            name = re.sub(r"[^\w-]+", "_", test.partition("::")[2] or test, flags=re.ASCII)[:60].strip("_")
            number = next(_folder_numbers[test])
            folder = self._root / f"{name}-{zlib.crc32(os.fsencode(test)):08x}{f'-{number}' if number > 1 else ''}"
            with contextlib.suppress(FileExistsError):
                self._root.mkdir(parents=True)
                (self._root / ".gitignore").write_text("*\n")
            folder.mkdir(exist_ok=True)
            for file in (_PICTURE, _RECORDING, _DIFF):
                (folder / file).unlink(missing_ok=True)
            self._folders[test] = folder
        return self._folders[test]

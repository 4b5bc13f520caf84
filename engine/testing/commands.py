"""The commands that a game's own tests use, and those that write such a test."""

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from framescope import resources

from ..core.commands.registry import Call, Expression, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted
from ..core.jobs import Job
from ..core.journal.journal import Journal
from ..core.spec import GameSpec
from ..debugger.debugger import Debugger
from ..debugger.samples import as_plain, checked, error_in
from ..history.history import History
from ..history.recording.private_parts import private_parts
from ..history.recording.writer import ENDING, LARGEST, whole_recording
from ..probe.frame_request import FrameRequest
from ..probe.ownership import is_installed
from ..systems.storage.file_io import file_argument, reason, write_for_user
from .checks import as_python, parse_checks
from .queries import NO_CHECKS
from .source import SavedTest

# The engine's cvars that change what a game does. A recording holds only the game's own.
_CVARS_FOR_LAUNCH = ("fs_game", "fs_game_base", "fs_searchAddons", "sys_lang")
_FOLDER_CVARS = ("fs_basepath", "fs_cdpath", "fs_devpath")
_FOUND_BY_PYTEST = re.compile(r"test_[^.]*|[^.]*_test")
_MAX_NAMES_IN_A_NOTE = 5


def _draft_text(draft: dict[str, Any]) -> str:
    checks = [
        f"{row['expression']}: {row['error']}" if row["error"] else f"{row['expression']} == {row['value']}"
        for row in draft["checks"]
    ]
    crash = [f"the next frame must not fail, as it did with {draft['crash']}"] if draft["crash"] else []
    return "\n".join([f"at frame {draft['frame']}", *checks, *crash, *draft["notes"]])


def _difference_text(difference: dict[str, Any]) -> str:
    return f"{counted(difference['pixels'], 'pixel')} beyond the tolerance"


class TestingCommands:
    """Provides `valueOf`, `comparePicture`, `draftTest` and `saveTest`."""

    def __init__(
        self, engine: Engine, history: History, debugger: Debugger, spec: GameSpec, start_folder: Path
    ) -> None:
        self._engine = engine
        self._history = history
        self._debugger = debugger
        self._spec = spec
        self._start_folder = start_folder

    @command("valueOf", at_line=True, show=as_python)
    def value_of(self, expression: Expression) -> Job[Any]:
        """Evaluate EXPRESSION as a watch does, and give all of its value as data. A rect or a vector is a list."""
        request: FrameRequest = {
            "samples": [("exact", checked(expression))],
            "seconds": self._debugger.sampler.seconds_allowed,
        }
        game = self._engine.require_game()
        observed = yield from game.answer_to({"kind": "observe", "frame": self._engine.frame, "request": request})
        (result,) = observed["samples"]
        if error := error_in(result):
            raise CommandError(error)
        return as_plain(result)

    @command("comparePicture", at_line=True, show=_difference_text)
    def compare_picture(
        self, call: Call, file: FileName, tolerance: int = 0, pixels: int = 0, diff: FileName = ""
    ) -> dict[str, Any]:
        """Fail if more than PIXELS pixels differ from FILE's by over TOLERANCE levels, and then draw them in DIFF."""
        from PIL import Image

        from .pictures import Difference, read_picture

        if not 0 <= tolerance < 255 or pixels < 0:
            raise CommandError(f"expected a tolerance from 0 to 254 and 0 or more pixels, got {tolerance} and {pixels}")
        path = file_argument(call, self._start_folder, file)
        diff_path = file_argument(call, self._start_folder, diff) if diff else None
        if diff_path is not None and (diff_path.suffix.lower() != ".png" or diff_path.resolve() == path.resolve()):
            raise CommandError(f"DIFF must be a .png file other than FILE, got {diff}")
        stored = read_picture(path)
        width, height, data = self._engine.require_game().read_pixels()
        difference = Difference(stored, Image.frombytes("RGB", (width, height), data), tolerance)
        if stored.size != (width, height):
            problem = f"the picture is {width}x{height}, but {path} is {stored.width}x{stored.height}"
        elif difference.pixels > pixels:
            problem = (
                f"the picture differs from {path} in {counted(difference.pixels, 'pixel')}, "
                f"by up to {difference.largest} of 255, within the rect {difference.rect}"
            )
        else:
            return {"pixels": difference.pixels, "largest": difference.largest, "rect": difference.rect}
        if diff_path is not None:
            problem += f". The stored picture, this one and the diff: {write_for_user(diff_path, difference.as_png())}"
        raise CommandError(problem)

    @command("draftTest", at_line=True, show=_draft_text)
    def draft_test(self) -> Job[dict[str, Any]]:
        """Pause, finish a frame that is stopped at a line, and show what `saveTest` would check there."""
        transport = self._history.transport
        if self._engine.stop is not None and self._engine.control.has_open_frame:  # The test must run that line.
            with contextlib.suppress(CommandError):  # If the frame crashes, the test ends by running it.
                yield from transport.seek(self._engine.frame + 1)
        yield from transport.seek(self._engine.frame)
        checks = []
        for expression in [watch.expression for watch in self._debugger.watches]:
            row = {"expression": expression, "value": "", "error": ""}
            try:
                row["value"] = as_python((yield from self.value_of(expression)))
            except CommandError as error:
                row["error"] = str(error)
            checks.append(row)
        return {
            "frame": self._engine.frame,
            "checks": checks,
            "crash": self._next_crash(),
            "notes": self._notes(self._journal_for_test()),
            "file": str(self._suggested_path()),
        }

    @command("saveTest", at_line=True, show=lambda path: f"Saved {path}. Run it with pytest.")
    def save_test(self, call: Call, file: FileName, *check: str) -> Job[str]:
        """Write a pytest file that replays the input up to here, and asserts the watches, or each CHECK: `x < 5`."""
        path = self._new_test_path(call, file)
        words = [] if check == (NO_CHECKS,) else list(check)
        draft = yield from self.draft_test()
        for row in () if check else draft["checks"]:
            if row["error"]:
                self._engine.log.warning(f"{row['expression']} is left out of the test: {row['error']}")
            else:
                words += [row["expression"], "==", row["value"]]
        checks = parse_checks(words)
        recording = whole_recording(self._journal_for_test(), self._history.originals)
        if len(recording) > LARGEST:
            raise CommandError(f"the recording would be larger than the limit of {LARGEST >> 20} MiB")
        recording_path = _unused(path.with_suffix(ENDING))
        command_line = self._command_line(recording_path)
        test = SavedTest(path, command_line, draft["frame"], checks, draft["crash"], draft["notes"])
        _create(path, test.source())
        try:
            write_for_user(recording_path, recording, is_private=True)
        except CommandError:
            path.unlink()
            raise
        return str(path)

    def _new_test_path(self, call: Call, file: str) -> Path:
        path = file_argument(call, self._start_folder, file)
        path = path.parent.resolve() / (path.name if path.suffix else f"{path.name}.py")
        if path.suffix != ".py" or not _FOUND_BY_PYTEST.fullmatch(path.stem):
            raise CommandError(f"pytest would not find {path.name}; give it a name such as test_jump.py")
        if os.path.lexists(path):
            raise CommandError(f"{path} is there already, and is not written over; choose another name")
        return path

    def _suggested_path(self) -> Path:
        """Return an unused name in the game's folder or its `tests`. For an installed game, use the start folder."""
        spec = self._spec
        is_users = not (is_installed(str(spec.folder)) or spec.folder.resolve().is_relative_to(resources.FOLDER))
        folder = spec.folder if is_users else self._start_folder
        if (folder / "tests").is_dir():
            folder /= "tests"
        name = re.sub(r"\W", "_", spec.name, flags=re.ASCII)
        return _unused(folder / f"test_{name}_{self._engine.frame}.py")

    def _next_crash(self) -> str:
        """Return how the frame after the cursor's has failed, or ""."""
        journal = self._engine.journal
        ending = journal.ending
        is_next = ending is not None and ending.frame == self._engine.frame + 1 <= len(journal)
        return ending.summary or ending.state if ending and is_next and ending.state in ("crashed", "hung") else ""

    def _journal_for_test(self) -> Journal:
        """Return the history up to the cursor, with the frame after it if that one failed.

        The hashes are left out. The test's assertions are to judge the game, and its pictures may well differ after a
        fix or on another machine. But only a frame with a hash gets what workers and entropy gave it the first time.
        """
        self._engine.replay.flush_hash()
        journal = self._engine.journal.copy()
        journal.cut(self._engine.frame + bool(self._next_crash()))
        if not journal.tables["answers"]:
            journal.forget(0)
            journal.tables["states"].clear()
        return journal

    def _command_line(self, recording: Path) -> list[str | Path]:
        """Return the arguments of `launch` that open this game, as it is set up now, on RECORDING."""
        spec = self._spec
        environment = next(filter(Path.is_dir, (spec.folder / ".venv", spec.folder / "venv")), None)
        if spec.script and environment and spec.python.is_relative_to(environment):
            spec = spec._replace(python=Path(sys.executable))  # It is found unasked, and another machine may lack it.
        words: list[str | Path] = ["--replay", recording]
        for name in (*_CVARS_FOR_LAUNCH, *_FOLDER_CVARS):
            variable = self._engine.cvars.require(f"framescope.{name}")
            if variable.value != variable.default:
                words += ["+set", name, self._start_folder / variable.text if name in _FOLDER_CVARS else variable.text]
        return spec.command_line(*words)

    def _notes(self, journal: Journal) -> list[str]:
        """Return what someone who reads the test would not expect of its recording."""
        edits = [edit for edits in journal.edits.values() for edit in edits if not edit.by_game]
        notes = []
        if changed := [*journal.tables["starting"], *(edit.name for edit in edits if edit.kind in ("set", "poke"))]:
            notes.append(f"The recording sets {_some_of(changed)}, whatever the source says.")
        if any(edit.kind in ("reload", "asset") for edit in edits):
            notes.append(
                "Files were reloaded on the way here. The test has the new ones from frame 0, so it may differ."
            )
        if any((self._history.folder / part).is_file() for part in private_parts(journal)):
            notes.append(
                "The recording needs replies, entropy or saves that are kept only on the machine that made it."
            )
        return notes


def _some_of(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    left_out = len(unique) - _MAX_NAMES_IN_A_NOTE
    return ", ".join(unique[:_MAX_NAMES_IN_A_NOTE]) + (f" and {left_out} more" if left_out > 0 else "")


def _unused(path: Path) -> Path:
    """Return PATH, with a number added to its name if it is taken."""
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


def _create(path: Path, text: str) -> None:
    """Write a new file, and never replace one: it could be the game's source, or a test that has been edited."""
    try:
        with contextlib.suppress(FileExistsError):
            path.parent.mkdir(parents=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except (OSError, ValueError) as error:
        raise CommandError(f"cannot write {path}: {reason(error)}") from None

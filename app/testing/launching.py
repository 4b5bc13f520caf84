"""Starts a game for a test, apart from the user's stored files, and ends it with the test."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from framescope.engine.core.errors import CommandError
from framescope.engine.history.recording.private_parts import private_parts
from framescope.engine.history.recording.reader import read_recording
from framescope.engine.probe.sandbox.file_states import remove_tree
from framescope.engine.systems.storage.file_io import user_path
from framescope.engine.systems.storage.scratch import new_folder_in
from framescope.engine.systems.storage.stored_files import game_folder, home_folder

from ..arguments import UsageError, parse_arguments
from ..clients import connection
from ..clients.scripted import Script, with_ready_signal
from ..locate import locate
from .failures import FailureReport, is_failure, open_reports
from .running_game import RunningGame


@contextlib.contextmanager
def launch(
    game: str | os.PathLike[str], *options: str | int | os.PathLike[str], stdin: str = "", timeout: float = 600
) -> Iterator[RunningGame]:
    """Run GAME with no window, paused at frame 0, for the length of a `with` block.

    OPTIONS are the rest of Framescope's command line, such as `"--seed", 7` or `"--replay", FILE`. STDIN is what the
    game reads with `input()`. A command that takes over TIMEOUT seconds fails. If the block fails, the exception gets a
    note that names the frame, a picture of it and a recording of the run.
    """
    __tracebackhide__ = True
    given = [str(word) if isinstance(word, int) else os.fspath(word) for word in (game, *options)]
    with contextlib.ExitStack() as resources:
        home = new_folder_in(Path(tempfile.gettempdir()))
        resources.callback(remove_tree, str(home))
        try:
            arguments = parse_arguments(["--headless", *given])
            spec = locate(arguments)
            if arguments.replay is not None:
                _copy_private_parts(arguments.replay, game_folder(home_folder(), spec), game_folder(home, spec))
            # It is written as the game runs, so that there is one even after a segfault.
            recording = user_path(Path.cwd(), arguments.record) if arguments.record else home / "run.fsrec"
            words = with_ready_signal(["--headless", "--record", str(recording), *given])
            launched = connection.launch(words, home=home, stdin=stdin, scratch=str(home))
            script = Script(resources.enter_context(launched), timeout)
        except (UsageError, CommandError) as error:
            raise AssertionError(f"cannot launch the game: {error}") from None
        report = FailureReport(script, spec, recording)
        open_reports.append(report)
        resources.callback(open_reports.remove, report)
        try:
            _wait_until_loaded(script)
            yield RunningGame(script, report)
        except BaseException as error:
            if is_failure(error):
                report.add_to(error)
            raise


def _wait_until_loaded(script: Script) -> None:
    __tracebackhide__ = True
    try:
        script.wait_until_ready()
    except (CommandError, TimeoutError) as error:
        raise AssertionError(f"the game did not start: {error}") from None
    if (failure := script.status.failure) is not None:
        raise AssertionError(f"the game did not start: {failure.headline}")


def _copy_private_parts(recording: str, users_folder: Path, tests_folder: Path) -> None:
    """Copy the replies and saves that RECORDING needs, but does not contain, if the user has them."""
    for part in private_parts(read_recording(user_path(Path.cwd(), recording))):
        original = users_folder / "recordings" / part
        if original.is_file():
            copy = tests_folder / "recordings" / part
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)

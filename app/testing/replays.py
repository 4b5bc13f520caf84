"""Turns a recording of a crash into a regression test."""

import json
import os
import subprocess
import sys


def assert_replays(
    game: str | os.PathLike[str],
    recording: str | os.PathLike[str],
    *options: str,
    timeout: float = 600,
    accept: bool = False,
) -> None:
    """Raise `AssertionError` unless GAME gets through all of RECORDING. OPTIONS are Framescope's, such as --python.

    A replay that diverges from the recording before the frame that crashed fails too, unless ACCEPT is true.
    """
    __tracebackhide__ = True
    separator = options.index("--") if "--" in options else len(options)
    own_options = options[:separator]
    game_arguments = options[separator:]
    verify = "+verify accept" if accept else "+verify"
    replay = ["--headless", "--json", "--replay", os.fspath(recording)]
    words = [os.fspath(game), *own_options, *replay, verify, *game_arguments]
    # In a process of its own, because a native game's segfault would end the test run.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "framescope.app", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding=sys.getfilesystemencoding(),
        errors="replace",
        timeout=timeout,
    )
    if done.returncode:
        errors = [json.loads(line).get("error") for line in done.stdout.splitlines()]
        why = "; ".join(filter(None, errors)) or f"Framescope exited with status {done.returncode}"
        raise AssertionError(f"{os.fspath(recording)}: {why}\n{done.stderr}".rstrip())

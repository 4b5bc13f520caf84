"""For a game's own tests: turns a recording of a bug into a regression test."""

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

    A replay that parts from the recording before the frame that crashed fails too, unless ACCEPT is true.
    """
    __tracebackhide__ = True
    ours, theirs = (
        (options[: options.index("--")], options[options.index("--") :]) if "--" in options else (options, ())
    )
    verify = "+verify accept" if accept else "+verify"
    words = [os.fspath(game), *ours, "--headless", "--json", "--replay", os.fspath(recording), verify, *theirs]
    # In a process of its own, since a native game's segfault would take the test run with it.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "framescope.app", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    if done.returncode:
        errors = [json.loads(line).get("error") for line in done.stdout.splitlines()]
        why = "; ".join(filter(None, errors)) or f"Framescope exited with status {done.returncode}"
        raise AssertionError(f"{os.fspath(recording)}: {why}\n{done.stderr}".rstrip())

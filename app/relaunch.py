"""Replaces this process with a new Framescope."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn


def start_again(words: Sequence[str], **variables: str) -> NoReturn:
    """Replace this process with Framescope run with WORDS, and with these environment variables added."""
    environment = {**os.environ, **variables}
    # -P keeps the working directory off sys.path, where a game's own random.py would be taken for Python's.
    command = [sys.executable, "-P", "-m", "framescope.app", *words]
    if sys.platform == "win32":  # On Windows, exec would return to the shell's prompt at once.
        import subprocess

        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)

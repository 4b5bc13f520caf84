"""Replaces this process with a new Framescope.

Windows cannot replace a process: its `exec` would give the shell its prompt back at once. There the first process stays
as a launcher. It runs each later one as its child, so that however many games are opened, only one process waits.
"""

import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

_MAILBOX_VARIABLE = "FRAMESCOPE_NEXT_START"
_MAILBOX_BYTES = 4 << 20
# The name of the shared memory in which our launcher, if we have one, looks for the next command line.
_mailbox_name = os.environ.pop(_MAILBOX_VARIABLE, "")  # A game must not inherit it.


def start_again(words: Sequence[str], **variables: str) -> NoReturn:
    """Replace this process with Framescope run with WORDS, and with these environment variables added."""
    environment = {**os.environ, **variables}
    # -P keeps the working directory off sys.path, where a game's own random.py would be taken for Python's.
    command = [sys.executable, "-P", "-m", "framescope.app", *words]
    if sys.platform != "win32":
        os.execve(sys.executable, command, environment)
    else:
        import mmap

        request = json.dumps([command, environment, os.getcwd()]).encode()
        if _mailbox_name:
            mmap.mmap(-1, _MAILBOX_BYTES, _mailbox_name).write(request)
        # Like `exec`, this waits for none of a native game's threads.
        os._exit(0 if _mailbox_name else _launch(request))


if sys.platform == "win32":

    def _launch(request: bytes) -> int:
        """Run Framescope as REQUEST says, and again whenever it asks for that. Return the last exit status."""
        import ctypes
        import mmap
        import subprocess

        from framescope.engine.hosted.process.windows.job import JobObject

        from .quit_requests import on_quit_request

        on_quit_request(lambda: None)  # The child shares our console, and so gets its own Ctrl+C.
        job = JobObject(holds_descendants=False)  # The child dies with us, but an editor that it has opened does not.
        name = f"framescope-{os.urandom(16).hex()}"
        mailbox = mmap.mmap(-1, _MAILBOX_BYTES, name)
        status = 0
        while request:
            command, environment, folder = json.loads(request)
            child = subprocess.Popen(command, env={**environment, _MAILBOX_VARIABLE: name}, cwd=folder)
            job.add(child.pid)
            status = child.wait()
            request = mailbox[: mailbox.find(b"\0", 0)]
            mailbox[: len(request)] = bytes(len(request))
        return ctypes.c_int32(status).value  # The status of a crash is too large for `os._exit` if it is unsigned.

"""A private X display, for the tests and for Wine."""

import contextlib
import os
import subprocess
from collections.abc import Iterator


@contextlib.contextmanager
def private_display(*options: str) -> Iterator[str]:
    """Start an Xvfb, and yield its name."""
    read_end, write_end = os.pipe()
    server = subprocess.Popen(
        [*f"Xvfb -displayfd {write_end} -screen 0 1920x1200x24 -nolisten tcp -noreset".split(), *options],
        pass_fds=[write_end],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.close(write_end)
    try:
        with os.fdopen(read_end) as pipe:
            number = pipe.readline().strip()
        if not number:
            raise RuntimeError("Xvfb did not start")
        yield f":{number}"
    finally:
        server.terminate()
        server.wait()

"""The main program of a Framescope that was started for a client. It ends when that client does."""

import _thread
import faulthandler
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import BinaryIO, NoReturn

from framescope.engine.probe.host.shutdown import finish_up
from framescope.engine.probe.sandbox.file_states import remove_tree
from framescope.engine.session.settings import Owner

from ..arguments import UsageError, parse_arguments
from ..locate import locate, unpack
from ..runners.qt_start import refuse
from .child import QUIT_TIMEOUT_SECONDS, Order
from .streams import take_standard_streams

# No thread of ours can run while a native game holds the GIL. So this shell waits for the client to end too.
_KILLER = ("/bin/sh", "-c", f"read _; sleep {QUIT_TIMEOUT_SECONDS + 1}; kill -s KILL 0")


def main() -> NoReturn:
    faulthandler.enable()
    from_client, to_client = take_standard_streams()
    order = Order(*json.loads(from_client.readline()))
    if order.stdin:
        with tempfile.TemporaryFile() as typed:
            typed.write(order.stdin.encode(errors="replace"))
            typed.seek(0)
            os.dup2(typed.fileno(), 0)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        subprocess.Popen(_KILLER, stdin=from_client, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    has_left = threading.Event()
    watching = from_client, has_left, order.scratch
    threading.Thread(target=_quit_with_client, args=watching, name="client watcher", daemon=True).start()

    def announce(port: int, token: str) -> None:
        with to_client:
            to_client.write(f"{port} {token}\n".encode())

    try:
        _run(order, Owner(announce, order.real_time, order.configures))
    except UsageError as error:
        refuse(str(error))
    finish_up()
    _exit(order.scratch if has_left.is_set() else "")  # A client that is still there may want the recording in it.


def _run(order: Order, owner: Owner) -> int:
    try:
        os.environ.update(order.variables)
    except (ValueError, OSError) as error:
        raise UsageError(f"cannot set the game's environment: {error}") from None
    sys.path += filter(None, order.variables.get("PYTHONPATH", "").split(os.pathsep))  # For a native game, and -m.
    arguments = parse_arguments(order.words)
    spec = unpack(locate(arguments))
    if arguments.headless:
        from ..runners.headless import run_headless

        return run_headless(arguments, spec, order.seed, Path.cwd(), owner)
    from ..runners.windowed import run_in_window

    return run_in_window(arguments, spec, order.seed, Path.cwd(), owner)


def _quit_with_client(from_client: BinaryIO, has_left: threading.Event, scratch: str) -> None:
    """Ask to quit once the client has ended, even if it was killed, and exit if the game keeps us from it."""
    while os.read(from_client.fileno(), 1024):
        pass
    has_left.set()
    _thread.interrupt_main(signal.SIGTERM)  # This does nothing until there is a handler.
    time.sleep(QUIT_TIMEOUT_SECONDS)
    _exit(scratch)


def _exit(scratch: str) -> NoReturn:
    """Remove the folder SCRATCH, and exit with the programs that a native game has started, and without its threads."""
    if scratch:
        remove_tree(scratch)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():  # On Windows the client's job object does that.
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main()

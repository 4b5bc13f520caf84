"""Exempts the local sockets between `multiprocessing` and the game's workers, which are real in a replay too."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from ..patching.patches import Patches
from .context import Context

_MAX_FOLDER_LENGTH = 70  # A socket's whole path must fit in about 100 bytes.
_WORKERS_PREFIXES = ("\0listener-", "\\\\.\\pipe\\pyc-")  # of an abstract socket on Linux, and a named pipe on Windows


def watch_worker_sockets(context: Context, scratch: str, patches: Patches) -> None:
    """Keep the folder of those sockets out of the overlay, where a socket could not be bound."""

    def watch_util(util: Any) -> None:
        real_get_temp_dir = util.get_temp_dir
        real_finalize = util.Finalize.__call__

        def get_temp_dir() -> str:
            if not context.is_watching:
                return str(real_get_temp_dir())
            with context.unwatched():
                _use_run_folder(util.process.current_process()._config, scratch)
                return str(real_get_temp_dir())

        def finalize(finalizer: Any, *arguments: Any) -> Any:
            if getattr(finalizer._callback, "__name__", "") not in ("unlink", "_remove_temp_dir"):
                return real_finalize(finalizer, *arguments)
            with context.unwatched():
                return real_finalize(finalizer, *arguments)

        patches.attribute(util, "get_temp_dir", get_temp_dir)
        patches.attribute(util.Finalize, "__call__", finalize)

    def watch_fork_server(module: Any) -> None:
        real = module.ForkServer.ensure_running

        def ensure_running(server: Any) -> None:
            sys.modules["multiprocessing.util"].get_temp_dir()
            with context.unwatched():
                real(server)

        patches.attribute(module.ForkServer, "ensure_running", functools.wraps(real)(ensure_running))

    patches.after_import("multiprocessing.util", watch_util)
    patches.after_import("multiprocessing.forkserver", watch_fork_server)


def _use_run_folder(settings: dict[str, Any], scratch: str) -> None:
    """Put that folder in the run's scratch folder. A replay's process is killed, so it cannot clean up itself."""
    import tempfile  # Only now, as most games never need it.

    if not os.path.isdir(settings.get("tempdir") or ""):
        fits = len(os.fsencode(scratch)) <= _MAX_FOLDER_LENGTH
        settings["tempdir"] = tempfile.mkdtemp(prefix="pymp-", dir=scratch) if fits else None


def is_workers_address(address: Any) -> bool:
    """Return whether `multiprocessing` generated ADDRESS. Any other address may lead outside the game."""
    if not isinstance(address, str):
        return False
    return address.startswith(_WORKERS_PREFIXES) or os.path.basename(os.path.dirname(address)).startswith("pymp-")

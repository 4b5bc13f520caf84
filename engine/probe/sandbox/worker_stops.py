"""Tells the engine that a worker process has come to a call that a replay must not make.

A worker has no connection to the engine, and its parent may be waiting for it, so it writes to a scratch file.
"""

from __future__ import annotations

import contextlib
import os
from typing import NoReturn

from .records import RecordFile

_STOPS = "stopped-workers"
_CURRENT_REPLAY = "current-replay"


def note_replay(scratch: str, overlay_folder: str) -> None:
    """Record which replay is the current one, by its overlay. An earlier replay's workers may still be running."""
    forget_replay(scratch)
    with contextlib.suppress(OSError):
        RecordFile(os.path.join(scratch, _CURRENT_REPLAY)).append(overlay_folder)


def forget_replay(scratch: str) -> None:
    """Delete the record of the current replay, and of its stopped workers."""
    for name in (_STOPS, _CURRENT_REPLAY):
        with contextlib.suppress(OSError):
            os.remove(os.path.join(scratch, name))


def stop_worker(scratch: str, overlay_folder: str, why: str) -> NoReturn:
    """Record WHY this worker stops the replay, and exit."""
    with contextlib.suppress(OSError):
        RecordFile(os.path.join(scratch, _STOPS)).append(overlay_folder, why)
    os._exit(1)


def why_worker_stopped(scratch: str) -> str:
    """Return why a worker stopped the current replay, or "" if none did."""
    if not (stops := RecordFile(os.path.join(scratch, _STOPS)).read_new()):
        return ""
    current = RecordFile(os.path.join(scratch, _CURRENT_REPLAY)).read_new()
    return next((str(why) for folder, why in stops if (folder,) in current), "")

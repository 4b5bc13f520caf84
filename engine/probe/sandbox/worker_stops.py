"""Tells the engine that a worker process has come to a call that a replay must not make.

A worker has no channel to the engine, and its parent may be waiting for it, so it leaves a note in the run's folder.
"""

from __future__ import annotations

import contextlib
import os
from typing import NoReturn

from .records import RecordFile

_STOPS, _CURRENT_REPLAY = "stopped-workers", "current-replay"


def note_replay(scratch: str, overlay_folder: str) -> None:
    """A replay begins. The workers of an earlier one may still be running, and are known by another folder."""
    forget_replay(scratch)
    with contextlib.suppress(OSError):
        RecordFile(os.path.join(scratch, _CURRENT_REPLAY)).append(overlay_folder)


def forget_replay(scratch: str) -> None:
    for name in (_STOPS, _CURRENT_REPLAY):
        with contextlib.suppress(OSError):
            os.remove(os.path.join(scratch, name))


def stop_worker(scratch: str, overlay_folder: str, why: str) -> NoReturn:
    with contextlib.suppress(OSError):
        RecordFile(os.path.join(scratch, _STOPS)).append(overlay_folder, why)
    os._exit(1)


def why_worker_stopped(scratch: str) -> str:
    """Empty unless a worker of the current replay has stopped."""
    if not (stops := RecordFile(os.path.join(scratch, _STOPS)).read_new()):
        return ""
    current = RecordFile(os.path.join(scratch, _CURRENT_REPLAY)).read_new()
    return next((str(why) for folder, why in stops if (folder,) in current), "")

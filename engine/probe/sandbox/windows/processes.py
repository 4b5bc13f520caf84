"""Asks about the processes that the game has started."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi

KILLED = 1  # as `Popen.kill` leaves it
KILLED_STATUS = KILLED << 8


def is_alive(pid: int) -> bool:
    try:
        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except OSError:
        return False
    try:
        return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(process)


def is_running_child(pid: int) -> bool:
    return False  # Windows does not tell a child from any other process.


def is_harmless_signal(number: int) -> bool:
    return False  # 0 is CTRL_C_EVENT.

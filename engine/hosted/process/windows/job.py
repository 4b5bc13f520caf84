"""A job object, which holds a process and all its descendants, and ends them when its handle closes."""

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import time
from ctypes import wintypes

import psutil

CREATE_SUSPENDED = 0x4

_BASIC_ACCOUNTING_INFORMATION = 1
_EXTENDED_LIMIT_INFORMATION = 9
_DIE_ON_UNHANDLED_EXCEPTION = 0x400  # A crash then shows no dialog, which would keep the process alive.
_SILENT_BREAKAWAY_OK = 0x1000
_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x0101
_END_TIMEOUT_SECONDS = 2

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("PerProcessUserTimeLimit", ctypes.c_int64),
        ("PerJobUserTimeLimit", ctypes.c_int64),
        ("LimitFlags", wintypes.DWORD),
        ("MinimumWorkingSetSize", ctypes.c_size_t),
        ("MaximumWorkingSetSize", ctypes.c_size_t),
        ("ActiveProcessLimit", wintypes.DWORD),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", wintypes.DWORD),
        ("SchedulingClass", wintypes.DWORD),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("BasicLimitInformation", _BasicLimits),
        ("IoInfo", ctypes.c_uint64 * 6),
        ("MemoryLimitsAndPeaks", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("Times", ctypes.c_int64 * 4),
        ("TotalPageFaultCount", wintypes.DWORD),
        ("TotalProcesses", wintypes.DWORD),
        ("ActiveProcesses", wintypes.DWORD),
        ("TotalTerminatedProcesses", wintypes.DWORD),
    )


class JobObject:
    """Ends its processes at `close`, or when this process dies, however that happens."""

    def __init__(self, holds_descendants: bool = True) -> None:
        self._handle = wintypes.HANDLE(_checked(_kernel32.CreateJobObjectW(None, None)))
        limits = _ExtendedLimits()
        limits.BasicLimitInformation.LimitFlags = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION
        if not holds_descendants:
            limits.BasicLimitInformation.LimitFlags |= _SILENT_BREAKAWAY_OK
        _checked(
            _kernel32.SetInformationJobObject(
                self._handle, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
        )

    def add(self, pid: int) -> None:
        """Take in the process PID, and the processes that it starts from now on."""
        process = _winapi.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid)
        try:
            _checked(_kernel32.AssignProcessToJobObject(self._handle, wintypes.HANDLE(process)))
        finally:
            _winapi.CloseHandle(process)

    def add_and_resume(self, pid: int) -> None:
        """Take in the process PID, which was started with `CREATE_SUSPENDED`, and let it run.

        One that was running might have started another already, as a virtual environment's python.exe does at once.
        """
        self.add(pid)
        psutil.Process(pid).resume()

    def close(self) -> None:
        """End the processes, and wait until they are gone. Until then the files that they hold cannot be removed."""
        _kernel32.TerminateJobObject(self._handle, 1)
        deadline = time.perf_counter() + _END_TIMEOUT_SECONDS
        while self._count_processes() and time.perf_counter() < deadline:
            time.sleep(0.001)
        _kernel32.CloseHandle(self._handle)

    def _count_processes(self) -> int:
        accounting = _Accounting()
        _kernel32.QueryInformationJobObject(
            self._handle, _BASIC_ACCOUNTING_INFORMATION, ctypes.byref(accounting), ctypes.sizeof(accounting), None
        )
        return int(accounting.ActiveProcesses)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result

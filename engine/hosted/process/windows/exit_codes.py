"""Puts the exit code of a Windows process into words."""

import re

_FIRST_ERROR = 0xC0000000  # From here up, a code is the status of the exception that ended the process.
_LAST_ERROR = 0xEFFFFFFF  # Those above it are small negative numbers, as from `os._exit(-1)`.
_ABORTED = 3

_MEANINGS = {
    0x80000003: "a breakpoint in native code",
    0xC0000005: "an access violation",
    0xC0000006: "a mapped file could not be read",
    0xC0000017: "out of memory",
    0xC000001D: "an illegal instruction",
    0xC000007B: "a DLL is damaged, or is for another kind of processor",
    0xC0000094: "an integer division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a DLL was not found",
    0xC0000139: "a DLL lacks a function",
    0xC000013A: "Ctrl+C, or its console was closed",
    0xC0000142: "a DLL failed to start",
    0xC0000374: "a corrupted heap",
    0xC0000409: "it aborted",
    0xE06D7363: "an uncaught C++ exception",
}

_DUMP_START = re.compile(r"^(?=Fatal Python error: |Windows fatal exception: )", re.MULTILINE)


def describe_exit_code(code: int, dumps: str) -> tuple[str, str]:
    """Return words such as "exited with status 1", and the one of the `faulthandler` DUMPS that shows the crash."""
    # `faulthandler` also reports exceptions that native code goes on to handle, so only the last can be the crash.
    dump = _DUMP_START.split(dumps)[-1]
    if code in _MEANINGS:
        return f"crashed with status 0x{code:08X} ({_MEANINGS[code]})", dump
    if _FIRST_ERROR <= code <= _LAST_ERROR:
        return f"crashed with status 0x{code:08X}", dump
    if code == _ABORTED and dump.startswith("Fatal Python error: "):
        return f"crashed with status {code} (it aborted)", dump
    return f"exited with status {code - (1 << 32) if code > _LAST_ERROR else code}", ""

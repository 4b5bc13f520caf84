"""Reads pipes and standard input without blocking. Windows cannot wait on either, so they are polled."""

import sys

assert sys.platform == "win32"

import _winapi
import msvcrt
import os
import queue
import threading

from ..channels import CHUNK_BYTES, TextPipe

STANDARD_INPUT = 0
INPUT_DESCRIPTORS: tuple[int, ...] = ()


class WindowsPipe(TextPipe):
    def __init__(self) -> None:
        super().__init__(*(msvcrt.open_osfhandle(end, os.O_NOINHERIT) for end in _winapi.CreatePipe(None, CHUNK_BYTES)))

    def _read_bytes(self) -> bytes | None:
        return _read_pipe(self.descriptor, CHUNK_BYTES)


def _read_pipe(descriptor: int, size: int) -> bytes | None:
    """Read up to SIZE bytes. Return None if there are none, and b"" at the end."""
    handle = msvcrt.get_osfhandle(descriptor)
    try:
        waiting = int(_winapi.PeekNamedPipe(handle)[0])
        return bytes(_winapi.ReadFile(handle, min(size, waiting))[0]) if waiting else None
    except BrokenPipeError:
        return b""


def read_input_byte() -> bytes | None:
    """Read one byte of the engine's standard input. Return None if there is none, and b"" at its end."""
    try:
        if _winapi.GetFileType(msvcrt.get_osfhandle(STANDARD_INPUT)) == _winapi.FILE_TYPE_PIPE:
            return _read_pipe(STANDARD_INPUT, 1)
        return _console.read_byte() if os.isatty(STANDARD_INPUT) else os.read(STANDARD_INPUT, 1)
    except OSError:  # There is none, as under pythonw.exe.
        return b""


class _Console:
    """Reads lines in a thread, because a console lets the user edit a line only while a read is waiting for it."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._is_reading = False
        self._unread = b""

    def read_byte(self) -> bytes | None:
        if not self._unread:
            if not self._is_reading:
                self._is_reading = True
                threading.Thread(target=self._read_line, daemon=True).start()
            if self._lines.empty():
                return None
            self._unread = self._lines.get()
            self._is_reading = False
        byte = self._unread[:1]
        self._unread = self._unread[1:]
        return byte

    def _read_line(self) -> None:
        try:
            with open(STANDARD_INPUT, "rb", buffering=0, closefd=False) as console:  # It gives UTF-8.
                self._lines.put(console.readline())
        except OSError:
            self._lines.put(b"")


_console = _Console()

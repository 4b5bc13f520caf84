"""Hears the system's requests to quit: Ctrl+C, a signal, or a terminal that closes."""

import signal
import sys
from collections.abc import Callable


def on_quit_request(handler: Callable[[], object]) -> None:
    """Call HANDLER for each request. It runs in the main thread, but perhaps in the middle of a frame."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        _hear_the_console()
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is ignored under `nohup`.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: handler())


if sys.platform == "win32":
    import _thread
    import ctypes

    _CTRL_C = 0
    _CTRL_BREAK = 1
    _GRACE_MS = 20_000  # Longer than Windows waits.

    _kernel32 = ctypes.WinDLL("kernel32")

    def _on_console_event(event: int) -> bool:
        """Turn Ctrl+Break and the console's closing into SIGTERM. Windows calls this in a thread of its own."""
        if event == _CTRL_C:
            return False  # Python makes SIGINT of it.
        _thread.interrupt_main(signal.SIGTERM)
        if event != _CTRL_BREAK:
            _kernel32.Sleep(_GRACE_MS)  # Once this returns, Windows ends the process.
        return True

    _console_handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(_on_console_event)

    def _hear_the_console() -> None:
        _kernel32.SetConsoleCtrlHandler(_console_handler, True)

"""Real input through the X server."""

import shutil
import signal

import pytest
from support import xdotool


def _send(*words, check=True):
    if not shutil.which("xdotool"):
        pytest.skip("real input needs X11's xdotool, or Windows")
    return xdotool(*words, check=check)


def key_down(*names):
    _send("keydown", *names)


def key_up(*names):
    _send("keyup", *names)


def type_text(text):
    _send("type", text)


def move_pointer(x, y):
    _send("mousemove", x, y)


def move_pointer_by(right, down):
    _send("mousemove_relative", right, down)


def click(*points):
    _send(*(word for x, y in points for word in ("mousemove", x, y, "click", 1)))


def find_window(pattern):
    """Return a visible window whose title matches PATTERN, or None."""
    return next(iter(_send("search", "--onlyvisible", "--name", pattern, check=False).decode().split()), None)


def focus_window(window):
    _send("windowfocus", window)


def move_window(window, left, top):
    _send("windowmove", window, left, top)


def title_bar_height(window):
    return 0  # There is no window manager.


def resize_window(window, width, height):
    _send("windowsize", window, width, height)


def interrupt(process):
    """Do what Ctrl+C in its terminal does."""
    process.send_signal(signal.SIGINT)


def ask_to_end(process):
    process.terminate()

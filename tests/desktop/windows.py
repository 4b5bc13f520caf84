"""Real input through Windows' input queue."""

import ctypes
import re
import subprocess
import sys
from ctypes import wintypes

from marks import IS_WINE

_user32 = ctypes.WinDLL("user32")
_user32.VkKeyScanW.restype = ctypes.c_short
_EXTENDED_KEY = 1
_KEY_UP = 2
_MOVE_TO = 0x8001
_LEFT_DOWN = 2
_LEFT_UP = 4
_KEEP_SIZE = 0x1
_KEEP_POSITION = 0x2
_KEEP_ORDER = 0x4
_CTRL_C = 0
_CTRL_BREAK = 1

# The virtual key and the scan code, which is over 0xFF for an extended key.
_KEYS = {
    "Return": (0x0D, 0x1C), "Tab": (0x09, 0x0F), "grave": (0xC0, 0x29), "Right": (0x27, 0xE04D),
    "shift": (0xA0, 0x2A), "Shift_R": (0xA1, 0x36), "ctrl": (0xA2, 0x1D), "Control_R": (0xA3, 0xE01D),
    "alt": (0xA4, 0x38), "Alt_L": (0xA4, 0x38), "Alt_R": (0xA5, 0xE038), "KP_Home": (0x24, 0x47),
    "Caps_Lock": (0x14, 0x3A),
    **{f"F{number}": (0x6F + number, 0x3A + number) for number in range(1, 11)},
}  # fmt: skip
# Only a process that is attached to a console can send it an event.
_SEND_TO_CONSOLE = """
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
assert kernel32.AttachConsole(int(sys.argv[1]))
survive = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(lambda event: True)
kernel32.SetConsoleCtrlHandler(survive, True)
assert kernel32.GenerateConsoleCtrlEvent(int(sys.argv[2]), 0)
kernel32.Sleep(200)
"""


def _send_key(name, flags):
    if name in _KEYS:
        virtual_key, scan_code = _KEYS[name]
    else:
        virtual_key = _user32.VkKeyScanW(ord(name)) & 0xFF
        scan_code = _user32.MapVirtualKeyW(virtual_key, 0)
    _user32.keybd_event(virtual_key, scan_code & 0xFF, flags | (_EXTENDED_KEY if scan_code > 0xFF else 0), None)


def key_down(*names):
    for name in names:
        _send_key(name, 0)


def key_up(*names):
    for name in names:
        _send_key(name, _KEY_UP)


def type_text(text):
    for character in str(text):
        shift = ["shift"] if _user32.VkKeyScanW(ord(character)) & 0x100 else []
        key_down(*shift, character)
        key_up(character, *shift)


def move_pointer(x, y, buttons=0):
    width, height = map(_user32.GetSystemMetrics, (0, 1))
    fractions = (round((x + 0.5) * 0x10000 / width), round((y + 0.5) * 0x10000 / height))
    _user32.mouse_event(_MOVE_TO | buttons, *fractions, 0, None)


def move_pointer_by(right, down):
    point = wintypes.POINT()  # A relative event would be accelerated.
    _user32.GetCursorPos(ctypes.byref(point))
    move_pointer(point.x + right, point.y + down)


def click(*points):
    for point in points:
        for buttons in (0, _LEFT_DOWN, _LEFT_UP):
            move_pointer(*point, buttons)


def find_window(pattern):
    """Return a visible window whose title matches PATTERN, or None."""
    found = []

    @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
    def visit(handle, _):
        window = wintypes.HWND(handle)
        title = ctypes.create_unicode_buffer(512)
        _user32.GetWindowTextW(window, title, len(title))
        if _user32.IsWindowVisible(window) and re.search(pattern, title.value):
            found.append(window)
        return True

    _user32.EnumWindows(visit, 0)
    return next(iter(found), None)


def focus_window(window):
    _user32.SetForegroundWindow(window)


def move_window(window, left, top):
    """Move the corner of the frame that can be seen, as Qt counts it. Windows' side borders are invisible."""
    side_border, _ = _frame_margins(window)
    _user32.SetWindowPos(window, None, left - side_border, top, 0, 0, _KEEP_SIZE | _KEEP_ORDER)


def title_bar_height(window):
    return _frame_margins(window)[1]


def _frame_margins(window):
    """Return the width of the window's frame at the left and at the top."""
    outer = wintypes.RECT()
    inner = wintypes.POINT()
    _user32.GetWindowRect(window, ctypes.byref(outer))
    _user32.ClientToScreen(window, ctypes.byref(inner))
    return inner.x - outer.left, inner.y - outer.top


def resize_window(window, width, height):
    """Set the size inside the window's frame."""
    outer = wintypes.RECT()
    inner = wintypes.RECT()
    _user32.GetWindowRect(window, ctypes.byref(outer))
    _user32.GetClientRect(window, ctypes.byref(inner))
    width += outer.right - outer.left - inner.right
    height += outer.bottom - outer.top - inner.bottom
    _user32.SetWindowPos(window, None, 0, 0, width, height, _KEEP_POSITION | _KEEP_ORDER)


def interrupt(process):
    """Press Ctrl+C in the console of a process from `launched`."""
    subprocess.run([sys.executable, "-c", _SEND_TO_CONSOLE, str(process.pid), str(_CTRL_C)], check=True)


def ask_to_end(process):
    """Press Ctrl+Break there, since Windows has no SIGTERM. Wine 8 can send only Ctrl+C."""
    event = _CTRL_C if IS_WINE else _CTRL_BREAK
    subprocess.run([sys.executable, "-c", _SEND_TO_CONSOLE, str(process.pid), str(event)], check=True)

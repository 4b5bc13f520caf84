"""Reads the machine's gamepads with no thread and no library, for a toolkit that cannot lend its own code for that.

Each has the controls of an Xbox pad as SDL numbers them: the axes are the left stick, the left trigger, the right stick
and the right trigger, and the buttons are A, B, X, Y, the shoulders, Back, Start, the sticks and Guide.
"""

from __future__ import annotations

import ctypes
import glob
import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from time import monotonic
from typing import Any, ClassVar, Protocol

from ..frame_report import PadEvent

_SEARCH_SECONDS = 2  # between looks for new gamepads
_FULL_SCALE = 32767

PadState = dict[tuple[str, int], float]  # by "axis", "button" or "hat" and number. Hat 0 is x, and 1 is y, upwards.


class Reader(Protocol):
    def read(self) -> PadState | None:
        """Return the state of the controls, or None if the gamepad has gone."""


class RealPads:
    """Numbers the gamepads from FIRST_NUMBER, and turns their changes into events."""

    def __init__(self, first_number: int, find: Callable[[], dict[str, Callable[[], Reader]]] | None = None) -> None:
        """FIND returns a function that opens each gamepad that may be there, by a name for it."""
        self._first_number = first_number
        self._find = find or _find
        self._open: dict[str, tuple[int, Reader, PadState]] = {}
        self._changes: list[PadEvent] = []
        self._search()

    @property
    def numbers(self) -> list[int]:
        return [number for number, _, _ in self._open.values()]

    def take_changes(self) -> list[PadEvent]:
        """Return what has happened since the last call."""
        if monotonic() > self._next_search:
            self._search()
        changes, self._changes = self._changes, []
        for name, (number, reader, before) in list(self._open.items()):
            if (now := reader.read()) is None:
                del self._open[name]
                changes.append({"kind": "padremoved", "pad": number})
                continue
            self._open[name] = number, reader, now
            changed = [control for control, value in now.items() if value != before.get(control, 0)]
            for kind, index in changed:
                if kind != "hat":
                    name_of_kind: Any = f"pad{kind}"
                    changes.append({"kind": name_of_kind, "pad": number, "control": index, "value": now[kind, index]})
            if any(kind == "hat" for kind, _ in changed):
                x, y = (round(now.get(("hat", index), 0)) for index in (0, 1))
                changes.append({"kind": "padhat", "pad": number, "control": 0, "x": x, "y": y})
        return changes

    def _search(self) -> None:
        self._next_search = monotonic() + _SEARCH_SECONDS
        for name, open_reader in self._find().items():
            if name not in self._open:
                with suppress(OSError):
                    reader = open_reader()
                    free = set(range(self._first_number, self._first_number + len(self._open) + 1)) - {*self.numbers}
                    self._open[name] = min(free), reader, {}
                    self._changes.append({"kind": "padadded", "pad": min(free)})


class JoystickFile:
    """One of Linux's /dev/input/js files."""

    _EVENT = struct.Struct("IhBB")  # a time, a value, a type and the control's number
    _GET_AXIS_CODES, _GET_BUTTON_CODES = 0x80406A32, 0x84006A34
    # By the kernel's codes. An Xbox pad has them in this order.
    _AXES: ClassVar = {**{code: ("axis", code) for code in range(6)}, 0x10: ("hat", 0), 0x11: ("hat", 1)}
    _BUTTONS: ClassVar = {
        0x130: 0, 0x131: 1, 0x133: 2, 0x134: 3, 0x136: 4, 0x137: 5, 0x13A: 6, 0x13B: 7, 0x13C: 10, 0x13D: 8, 0x13E: 9,
    }  # fmt: skip
    _DIRECTIONS: ClassVar = {0x220: (1, 1), 0x221: (1, -1), 0x222: (0, -1), 0x223: (0, 1)}

    def __init__(self, path: str) -> None:
        assert sys.platform != "win32"
        import fcntl

        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self._state: PadState = {}
        self._axis_codes, self._button_codes = list(self._AXES), list(self._BUTTONS)
        with suppress(OSError):
            self._axis_codes = list(fcntl.ioctl(self._descriptor, self._GET_AXIS_CODES, bytes(64)))
            buttons = fcntl.ioctl(self._descriptor, self._GET_BUTTON_CODES, bytes(1024))
            self._button_codes = list(memoryview(buttons).cast("H"))

    def read(self) -> PadState | None:
        try:
            data = os.read(self._descriptor, 256 * self._EVENT.size)
        except BlockingIOError:
            return self._state.copy()
        except OSError:
            data = b""
        if not data:
            os.close(self._descriptor)
            return None
        for _, value, kind, number in self._EVENT.iter_unpack(data):
            if kind & 1 and number < len(self._button_codes):
                self._set_button(self._button_codes[number], number, value)
            elif kind & 2 and number < len(self._axis_codes) and (axis := self._AXES.get(self._axis_codes[number])):
                self._state[axis] = _scaled(-value if axis == ("hat", 1) else value)
        return self._state.copy()

    def _set_button(self, code: int, number: int, value: int) -> None:
        if code in self._DIRECTIONS:
            index, sign = self._DIRECTIONS[code]
            self._state["hat", index] = sign * value
        elif code in self._BUTTONS:
            self._state["button", self._BUTTONS[code]] = float(value)
        elif code < min(self._BUTTONS):  # A joystick's buttons have no roles, and keep their order.
            self._state["button", number] = float(value)


class XInputPad:
    """One of the four gamepads of Windows."""

    _STATE = struct.Struct("IHBBhhhh")  # a count of changes, the buttons, two triggers and two sticks
    _BUTTON_BITS = (0x1000, 0x2000, 0x4000, 0x8000, 0x100, 0x200, 0x20, 0x10, 0x40, 0x80)

    def __init__(self, get_state: Callable[[int, Any], int], index: int) -> None:
        self._get_state = get_state
        self._index = index
        if self.read() is None:
            raise OSError("it is not connected")

    def read(self) -> PadState | None:
        data = ctypes.create_string_buffer(self._STATE.size)
        if self._get_state(self._index, data):
            return None
        _, bits, left, right, left_x, left_y, right_x, right_y = self._STATE.unpack(data.raw)
        axes = (
            _scaled(left_x),
            _scaled(-left_y),
            left / 127.5 - 1,
            _scaled(right_x),
            _scaled(-right_y),
            right / 127.5 - 1,
        )
        state: PadState = {("axis", index): value for index, value in enumerate(axes)}
        state |= {("button", index): float(bits & bit != 0) for index, bit in enumerate(self._BUTTON_BITS)}
        return state | {("hat", 0): (bits >> 3 & 1) - (bits >> 2 & 1), ("hat", 1): (bits & 1) - (bits >> 1 & 1)}


def _scaled(value: int) -> float:
    return max(-1.0, min(value / _FULL_SCALE, 1.0))


def _find() -> dict[str, Callable[[], Reader]]:
    if (get_state := _xinput()) is not None:
        return {str(index): partial(XInputPad, get_state, index) for index in range(4)}
    return {path: partial(JoystickFile, path) for path in sorted(glob.glob("/dev/input/js*"))}


@cache
def _xinput() -> Any:
    if sys.platform == "win32":
        with suppress(OSError):
            return ctypes.WinDLL("xinput1_4").XInputGetState
    return None

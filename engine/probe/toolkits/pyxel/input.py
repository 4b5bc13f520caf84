"""Stands in for pyxel's input: `btn` and its kin, and variables such as `mouse_x` and `frame_count`."""

from __future__ import annotations

from typing import Any

import pyxel

from ...frame_report import Disposition, EventId, FrameReport
from ...frame_request import InputEvent
from ...protocol import RunFrame
from .patching import replace, rounded, wrap

_RENAMED_KEYS = {"lmeta": "lgui", "rmeta": "rgui", "numlock": "numlockclear", "menu": "application"}
_EITHER_SIDE = {
    getattr(pyxel, f"KEY_{side}{name}"): getattr(pyxel, f"KEY_{name}")
    for side in "LR"
    for name in ("SHIFT", "CTRL", "ALT", "GUI")
}
MOUSE_BUTTONS = {
    "left": pyxel.MOUSE_BUTTON_LEFT,
    "middle": pyxel.MOUSE_BUTTON_MIDDLE,
    "right": pyxel.MOUSE_BUTTON_RIGHT,
    "back": pyxel.MOUSE_BUTTON_X1,
    "forward": pyxel.MOUSE_BUTTON_X2,
}
# By the engine's numbers, which are those of an Xbox pad.
_PAD_AXES = [
    getattr(pyxel, f"GAMEPAD1_AXIS_{name}")
    for name in ("LEFTX", "LEFTY", "TRIGGERLEFT", "RIGHTX", "RIGHTY", "TRIGGERRIGHT")
]
_PAD_BUTTONS = [
    getattr(pyxel, f"GAMEPAD1_BUTTON_{name}")
    for name in (*"ABXY", "LEFTSHOULDER", "RIGHTSHOULDER", "BACK", "START", "LEFTSTICK", "RIGHTSTICK", "GUIDE")
]
_TRIGGERS = (pyxel.GAMEPAD1_AXIS_TRIGGERLEFT, pyxel.GAMEPAD1_AXIS_TRIGGERRIGHT)
_PAD_STRIDE = pyxel.GAMEPAD2_BUTTON_A - pyxel.GAMEPAD1_BUTTON_A
_HAT = {
    pyxel.GAMEPAD1_BUTTON_DPAD_LEFT: ("x", -1),
    pyxel.GAMEPAD1_BUTTON_DPAD_RIGHT: ("x", 1),
    pyxel.GAMEPAD1_BUTTON_DPAD_UP: ("y", 1),
    pyxel.GAMEPAD1_BUTTON_DPAD_DOWN: ("y", -1),
}
_VALUE_NAMES = {pyxel.MOUSE_POS_X: "mouse_x", pyxel.MOUSE_POS_Y: "mouse_y", pyxel.MOUSE_WHEEL_Y: "mouse_wheel"}


def key_code(name: str) -> int:
    """Return pyxel's code for the key that the engine calls NAME."""
    if len(name) == 1:
        return ord(name)
    return int(getattr(pyxel, f"KEY_{_RENAMED_KEYS.get(name, name).upper()}", pyxel.KEY_UNKNOWN))


class Input:
    """Holds the state of the keys, the mouse and the gamepads. Events change it only as a pyxel frame begins."""

    def __init__(self) -> None:
        self._pending: list[tuple[EventId, InputEvent]] = []
        self._dispositions: list[tuple[EventId, Disposition]] = []
        self._warp: tuple[int, int] | None = None
        self._real_getattr = pyxel.__getattr__
        self.reset()
        vars(pyxel)["__getattr__"] = self._variable
        for name in ("btn", "btnp", "btnr", "btnv", "set_mouse_pos"):
            wrap(pyxel, name, getattr(self, f"_{name}"))
        replace(self, "set_btn set_btnv set_input_text set_dropped_files")

    def reset(self) -> None:
        """Begin as a new process would."""
        self.variables: dict[str, Any] = {"frame_count": 0, "mouse_x": 0, "mouse_y": 0}
        self.wants_to_quit = False
        # By key: the frame of its last change, whether it is down, and whether it changed both ways in that frame.
        self._keys: dict[int, tuple[int, bool, bool]] = {}
        self._values: dict[int, int] = {}
        self._clear_frames_input()

    def expect(self, frame: RunFrame) -> None:
        """Hold FRAME's events until `begin_frame`."""
        self._pending += [((frame["number"], index), event) for index, event in enumerate(frame["events"])]

    def begin_frame(self) -> None:
        """Apply the events that have come."""
        self._clear_frames_input()
        for event_id, event in self._pending:
            self._dispositions.append((event_id, "read" if self._apply(event) else "dropped"))
        self._pending = []

    def take_press(self, key: int) -> bool:
        """Return whether KEY has just been pressed. If so, the game does not see that."""
        return self._is_pressed(key) and self._keys.pop(key) is not None

    def is_down(self, key: int) -> bool:
        frame, is_down, went_both_ways = self._keys.get(key, (-1, False, False))
        return is_down or (went_both_ways and frame == self.variables["frame_count"])

    def report(self, report: FrameReport) -> None:
        """Add to REPORT what has become of each event, and where the game has moved the pointer."""
        if self._dispositions:
            report["dispositions"], self._dispositions = self._dispositions, []
        if self._warp is not None:
            report["warp"], self._warp = self._warp, None

    def set_btn(self, key: int, state: bool) -> None:
        now = self.variables["frame_count"]
        frame, was_down, went_both_ways = self._keys.get(key, (-1, False, False))
        self._keys[key] = now, bool(state), frame == now and (went_both_ways or was_down != state)
        if state and key < pyxel.MOUSE_POS_X:
            self.variables["input_keys"].append(key)

    def set_btnv(self, key: int, val: int) -> None:
        self._values[key] = val
        if key in _VALUE_NAMES:
            self.variables[_VALUE_NAMES[key]] = val

    def set_input_text(self, text: str) -> None:
        self.variables["input_text"] = text

    def set_dropped_files(self, files: list[str]) -> None:
        self.variables["dropped_files"] = list(files)

    def _variable(self, name: str) -> Any:
        value = self.variables.get(name)
        if value is None:
            return self._real_getattr(name)
        return value.copy() if type(value) is list else value

    # Each of these calls pyxel's own function only to have its arguments checked.

    def _btn(self, real: Any, /, key: int) -> bool:
        real(key)
        return key in self._keys and self.is_down(key)

    def _btnp(self, real: Any, /, key: int, hold: int | None = None, repeat: int | None = None) -> bool:
        real(key, hold, repeat)
        if key not in self._keys:
            return False
        frame, is_down, _ = self._keys[key]
        held_for = self.variables["frame_count"] - frame - (hold or 0)
        return self._is_pressed(key) or bool(is_down and repeat and held_for >= 0 and held_for % repeat == 0)

    def _btnr(self, real: Any, /, key: int) -> bool:
        real(key)
        frame, is_down, went_both_ways = self._keys.get(key, (-1, False, False))
        return bool(frame == self.variables["frame_count"] and (went_both_ways or not is_down))

    def _btnv(self, real: Any, /, key: int) -> int:
        real(key)
        return self._values.get(key, 0)

    def _set_mouse_pos(self, real: Any, /, x: float, y: float) -> None:
        real(x, y)
        self._warp = rounded(x), rounded(y)
        self._move_mouse(*self._warp)

    def _is_pressed(self, key: int) -> bool:
        return key in self._keys and self._keys[key][0] == self.variables["frame_count"] and self.is_down(key)

    def _clear_frames_input(self) -> None:
        self.variables.update(mouse_wheel=0, input_keys=[], input_text="", dropped_files=[])
        self._values[pyxel.MOUSE_WHEEL_X] = self._values[pyxel.MOUSE_WHEEL_Y] = 0

    def _move_mouse(self, x: int, y: int) -> None:
        self.set_btnv(pyxel.MOUSE_POS_X, x)
        self.set_btnv(pyxel.MOUSE_POS_Y, y)

    def _apply(self, event: InputEvent) -> bool:
        """Apply EVENT, and return whether pyxel has a use for it."""
        match event["kind"]:
            case "keydown" | "keyup":
                self._apply_key(event)
            case "text":
                self.variables["input_text"] += event["text"]
            case "mousemove":
                self._move_mouse(event["x"], event["y"])
            case "mousedown" | "mouseup":
                self._move_mouse(event["x"], event["y"])
                self.set_btn(MOUSE_BUTTONS[event["button"]], event["kind"] == "mousedown")
            case "wheel":
                self.set_btnv(pyxel.MOUSE_WHEEL_X, event.get("wheel_x", 0))
                self.set_btnv(pyxel.MOUSE_WHEEL_Y, event["wheel"])
            case "padbutton" | "padaxis" | "padhat":
                return self._apply_pad(event)
            case "padadded" | "padremoved":
                self._centre_pad(event["pad"] * _PAD_STRIDE)
            case "quit":
                self.wants_to_quit = True
            case _:
                return False
        return True

    def _apply_key(self, event: InputEvent) -> None:
        key = key_code(event["key"])
        if not event.get("repeat"):
            for each in (key, _EITHER_SIDE[key]) if key in _EITHER_SIDE else (key,):
                self.set_btn(each, event["kind"] == "keydown")
        text = event.get("text", "")
        is_shortcut = self.is_down(pyxel.KEY_CTRL) and not self.is_down(pyxel.KEY_ALT)
        if text and text[0] >= " " and text != "\x7f" and not is_shortcut:
            self.variables["input_text"] += text

    def _apply_pad(self, event: InputEvent) -> bool:
        offset = event["pad"] * _PAD_STRIDE
        control = event["control"]
        if event["kind"] == "padhat":
            for button, (axis, direction) in _HAT.items():
                self._set_if_changed(button + offset, event.get(axis) == direction)
        elif event["kind"] == "padbutton" and control < len(_PAD_BUTTONS):
            self._set_if_changed(_PAD_BUTTONS[control] + offset, bool(event["value"]))
        elif event["kind"] == "padaxis" and control < len(_PAD_AXES):
            value = (event["value"] + 1) / 2 if _PAD_AXES[control] in _TRIGGERS else event["value"]
            self.set_btnv(_PAD_AXES[control] + offset, min(round(value * 32768), 32767))
        else:
            return False
        return True

    def _centre_pad(self, offset: int) -> None:
        for button in (*_PAD_BUTTONS, *_HAT):
            self._set_if_changed(button + offset, False)
        for axis in _PAD_AXES:
            self._values.pop(axis + offset, None)

    def _set_if_changed(self, key: int, is_down: bool) -> None:
        if is_down != (key in self._keys and self._keys[key][1]):
            self.set_btn(key, is_down)

"""A `pyglet.input.Device` with the controls of an Xbox gamepad, in the order in which SDL numbers them."""

from __future__ import annotations

from typing import Any

from pyglet.input.base import AbsoluteAxis, Button, Controller, Device
from pyglet.input.controller import Relation

_NAME = "Framescope gamepad"
_GUID = "0" * 32
# As a `Joystick` and as a `Controller` name them.
_AXES = {"x": "leftx", "y": "lefty", "z": "lefttrigger", "rx": "rightx", "ry": "righty", "rz": "righttrigger"}
_BUTTONS = ("a", "b", "x", "y", "leftshoulder", "rightshoulder", "back", "start", "leftstick", "rightstick", "guide")
_HAT_BITS = {"dpup": 1, "dpright": 2, "dpdown": 4, "dpleft": 8}


class PadDevice(Device):  # type: ignore[misc]
    """One view of a gamepad. Each `Controller` or `Joystick` needs its own, because it takes over the controls."""

    id_product = None

    def __init__(self, open_devices: list[PadDevice]) -> None:
        """It is in OPEN_DEVICES while it is open."""
        super().__init__(None, _NAME)
        self.connected = True
        self._open_devices = open_devices
        self._axes = [AbsoluteAxis(name, 0 if "trigger" in role else -1, 1) for name, role in _AXES.items()]
        self._buttons = [Button(name) for name in _BUTTONS]
        self._hat = [AbsoluteAxis(name, -1, 1) for name in ("hat_x", "hat_y")]
        for control in self.get_controls():
            control._value = 0

    def get_controls(self) -> list[Any]:
        return [*self._axes, *self._buttons, *self._hat]

    def get_guid(self) -> str:
        return _GUID

    def open(self, window: Any = None, exclusive: bool = False) -> None:
        super().open(window, exclusive)
        self._open_devices.append(self)

    def close(self) -> None:
        super().close()
        if self in self._open_devices:
            self._open_devices.remove(self)

    def unplug(self) -> None:
        self.connected = False
        self.close()

    def as_controller(self) -> Any:
        mapping: dict[str, Any] = {"name": _NAME, "guid": _GUID}
        mapping |= {name: Relation("axis", index) for index, name in enumerate(_AXES.values())}
        mapping |= {name: Relation("button", index) for index, name in enumerate(_BUTTONS)}
        mapping |= {name: Relation("hat0", bit) for name, bit in _HAT_BITS.items()}
        return Controller(self, mapping)

    def apply(self, event: dict[str, Any]) -> None:
        """Set the control that one of the engine's events is about, if there is one. pyglet dispatches the rest."""
        kind, index = event["kind"], event["control"]
        if kind == "padbutton" and index < len(self._buttons):
            self._buttons[index].value = int(event["value"])
        elif kind == "padaxis" and index < len(self._axes):
            axis = self._axes[index]
            axis.value = event["value"] if axis.min else (event["value"] + 1) / 2  # A trigger rests at -1, as in SDL.
        elif kind == "padhat" and index == 0:
            self._hat[0].value, self._hat[1].value = event["x"], event["y"]

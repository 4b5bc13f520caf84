"""Replaces the platform's part of `pyglet.input` with gamepads that the engine's input drives.

The game gets pyglet's own `Controller` and `Joystick` objects. A real gamepad's changes go to the engine and come back
as input, so that they are in the journal too.
"""

from __future__ import annotations

import os
import sys
import weakref
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ...frame_report import FrameReport
from ...host.real_pads import RealPads
from ...patching.imports import after_import

if TYPE_CHECKING:
    from .pad_devices import PadDevice


class Pads:
    """Has the gamepads that are connected, by number, each with the devices that the game has opened on it."""

    def __init__(self, virtual_count: int, uses_real: bool) -> None:
        self._connected: dict[int, list[PadDevice]] = {number: [] for number in range(virtual_count)}
        self._uses_real = uses_real
        self._real: RealPads | None = None  # until the game looks for gamepads
        self._managers: list[weakref.ref[Any]] = []
        after_import("pyglet.input.base", self._replace_platform)

    def apply(self, event: dict[str, Any]) -> bool:
        """Apply one of the engine's gamepad events, and return whether the game could see it."""
        kind, number = event["kind"], event["pad"]
        managers = [manager for reference in self._managers if (manager := reference()) is not None]
        if kind == "padremoved":
            for device in self._connected.pop(number, []).copy():
                device.unplug()
            for manager in managers:
                if (controller := manager._controllers.pop(number, None)) is not None:
                    manager.dispatch_event("on_disconnect", controller)
            return bool(managers)
        if number not in self._connected:
            self._connected[number] = []
            for manager in managers:
                manager._controllers[number] = self._controller(number)
                manager.dispatch_event("on_connect", manager._controllers[number])
        if kind == "padadded":
            return bool(managers)
        for device in self._connected[number].copy():
            device.apply(event)
        return bool(self._connected[number])

    def report(self, report: FrameReport) -> None:
        """Add the changes in the real gamepads to REPORT."""
        if self._real is not None and (changes := self._real.take_changes()):
            report["pads"] = changes

    def _numbers(self) -> list[int]:
        if self._uses_real and self._real is None:  # Most games look only once, so these cannot wait for the journal.
            self._real = RealPads(first_number=max(self._connected, default=-1) + 1)
            self._connected.update({number: [] for number in self._real.numbers})
        return sorted(self._connected)

    def _device(self, number: int) -> PadDevice:
        from .pad_devices import PadDevice

        return PadDevice(self._connected[number])

    def _controller(self, number: int) -> Any:
        return self._device(number).as_controller()

    def _replace_platform(self, base: Any) -> None:
        """Stand in for the platform's package before pyglet imports it. That would start a thread, or need X11."""
        pads = self

        class ControllerManager(base.ControllerManager):  # type: ignore[misc]
            def __init__(self, display: Any = None) -> None:
                super().__init__()
                self._controllers = {number: pads._controller(number) for number in pads._numbers()}
                pads._managers = [*(each for each in pads._managers if each() is not None), weakref.ref(self)]

            def get_controllers(self) -> list[Any]:
                return list(self._controllers.values())

        def get_devices(display: Any = None) -> list[Any]:
            return [self._device(number) for number in self._numbers()]

        members = {
            "get_devices": get_devices,
            "get_joysticks": lambda display=None: [base.Joystick(device) for device in get_devices()],
            "get_controllers": lambda display=None: [device.as_controller() for device in get_devices()],
            "get_tablets": lambda display=None: [],
            "get_apple_remote": lambda display=None: None,
            "ControllerManager": ControllerManager,
            "Win32ControllerManager": ControllerManager,
        }
        for platform in ("linux", "win32", "macos"):
            package = sys.modules[f"pyglet.input.{platform}"] = ModuleType(f"pyglet.input.{platform}")
            vars(package).update(members, __path__=[os.path.join(os.path.dirname(base.__file__), platform)])

"""Replaces `pygame.joystick`.

A real gamepad's changes go to the engine and come back as input, so that they are in the journal too.
"""

from __future__ import annotations

import operator
from array import array
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pygame
from pygame.event import Event

from ...frame_report import FrameReport, PadEvent
from ...host.lockstep import Lockstep
from .checks import c_int
from .events import EventQueue
from .patching import replace

_DEFAULT_COUNTS = (6, 11, 1)  # axes, buttons and hats, as on an Xbox pad


@dataclass
class _Pad:
    """The state of one gamepad, real or virtual."""

    number: int
    name: str = "Framescope gamepad"
    counts: tuple[int, ...] = _DEFAULT_COUNTS
    guid: str = "0" * 32
    real: Any = None  # SDL's Joystick, or None for a virtual pad
    handle: Any = None  # the game's Joystick, once it has opened the pad
    is_open: bool = False
    state: dict[tuple[str, int], Any] = field(default_factory=dict)  # by event kind and control number


class Pads:
    """Stands in for `pygame.joystick`, with both real and virtual gamepads."""

    kinds = ("padadded", "padremoved", "padbutton", "padaxis", "padhat")

    def __init__(self, lockstep: Lockstep, queue: EventQueue, virtual_count: int, uses_real: bool) -> None:
        self.lockstep = lockstep
        self.connected = {number: _Pad(number) for number in range(virtual_count)}
        self._queue = queue
        self._uses_real = uses_real
        self._is_started = False
        self._real: dict[int, _Pad] = {}  # by SDL's instance id
        self._changes: list[PadEvent] = []
        self._unannounced: list[int] = []  # the virtual pads whose "padadded" is still to be reported
        self._sdl_count = pygame.joystick.get_count
        self._sdl_open = pygame.joystick.Joystick
        self._sdl_init = pygame.joystick.init
        self._sdl_quit = pygame.joystick.quit
        queue.on_sdl_event = self._take_sdl_event
        replace(pygame.joystick, self, "init quit get_count")
        members = {"_pads": self, "__slots__": (), "__module__": "pygame.joystick"}
        joystick_type = type("Joystick", (_Joystick,), members)
        vars(pygame.joystick).update(Joystick=joystick_type, JoystickType=joystick_type)
        if hasattr(pygame, "Joystick"):
            vars(pygame)["Joystick"] = joystick_type

    def init(self) -> None:
        self._sdl_init()
        if self._is_started and all(pad.real.get_init() for pad in self._real.values()):
            return
        self._is_started = True
        self._real = {}
        self.connected = {number: pad for number, pad in self.connected.items() if pad.real is None}
        if self._uses_real:
            for index in range(self._sdl_count()):
                if pad := self._open_real(index):
                    self.connected[pad.number] = pad
                    self._changes.append({"kind": "padadded", "pad": pad.number})
        self._unannounced = [number for number, pad in self.connected.items() if pad.real is None]

    def quit(self) -> None:
        self.close_all()
        self._sdl_quit()

    def close_all(self) -> None:
        for pad in self.connected.values():
            pad.is_open = False

    def get_count(self) -> int:
        self._sdl_count()  # It raises if the module has not been started.
        return len(self.connected)

    def report(self, report: FrameReport) -> None:
        """Add the changes in the gamepads to REPORT."""
        if self._real and pygame.display.get_init():
            self._queue.drain_sdl_queue()
        if self._changes or self._unannounced:
            for number in self._unannounced:
                self._changes.append({"kind": "padadded", "pad": number})
            report["pads"] = self._changes
            self._changes = []
            self._unannounced = []

    def translate(self, event: dict[str, Any]) -> list[Event]:
        """Apply one of the engine's gamepad events, and return the pygame events for it."""
        kind = event["kind"]
        number = event["pad"]
        if kind == "padremoved":
            return [Event(pygame.JOYDEVICEREMOVED, instance_id=number)] if self.connected.pop(number, None) else []
        events = []
        if kind == "padadded" or number not in self.connected:
            known = next((pad for pad in self._real.values() if pad.number == number), None)
            pad = self.connected.setdefault(number, known or _Pad(number))
            events.append(Event(pygame.JOYDEVICEADDED, device_index=list(self.connected).index(number), guid=pad.guid))
        if kind == "padadded":
            return events
        pad = self.connected[number]
        control = event["control"]
        value = (event["x"], event["y"]) if kind == "padhat" else event["value"]
        pad.state[kind, control] = value
        if not pad.is_open:
            return events

        identity = {"joy": number, "instance_id": number}
        if kind == "padbutton":
            return [Event(pygame.JOYBUTTONDOWN if value else pygame.JOYBUTTONUP, **identity, button=control)]
        if kind == "padaxis":
            return [Event(pygame.JOYAXISMOTION, **identity, axis=control, value=value)]
        return [Event(pygame.JOYHATMOTION, **identity, hat=control, value=value)]

    def _open_real(self, index: int) -> _Pad | None:
        """Open a real gamepad. Return None if it is open already, or has gone again."""
        try:
            real = self._sdl_open(index)
        except pygame.error:
            return None
        if real.get_instance_id() in self._real:
            return None
        taken = {*self.connected, *(pad.number for pad in self._real.values())}
        number = next(number for number in range(len(taken) + 1) if number not in taken)
        counts = (real.get_numaxes(), real.get_numbuttons(), real.get_numhats())
        pad = self._real[real.get_instance_id()] = _Pad(number, real.get_name(), counts, real.get_guid(), real)
        return pad

    def _take_sdl_event(self, event: Event) -> None:
        """Record a real gamepad's event as a change to report."""
        if event.type == pygame.JOYDEVICEADDED and self._uses_real:
            added = self._open_real(event.device_index)
            if added is not None:
                self._changes.append({"kind": "padadded", "pad": added.number})
        pad = self._real.get(getattr(event, "instance_id", -1))
        if pad is None:
            return
        change: PadEvent
        if event.type == pygame.JOYDEVICEREMOVED:
            del self._real[event.instance_id]
            change = {"kind": "padremoved", "pad": pad.number}
        elif event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
            change = {
                "kind": "padbutton",
                "pad": pad.number,
                "control": event.button,
                "value": float(event.type == pygame.JOYBUTTONDOWN),
            }
        elif event.type == pygame.JOYAXISMOTION:
            change = {"kind": "padaxis", "pad": pad.number, "control": event.axis, "value": event.value}
        elif event.type == pygame.JOYHATMOTION:
            change = {
                "kind": "padhat",
                "pad": pad.number,
                "control": event.hat,
                "x": event.value[0],
                "y": event.value[1],
            }
        else:
            return
        self._changes.append(change)


class _Joystick:
    """Stands in for `pygame.joystick.Joystick`."""

    __slots__ = ("_pad",)
    _pads: ClassVar[Pads]
    _pad: _Pad

    def __new__(cls, id: int, /) -> Any:
        if not 0 <= c_int(id) < cls._pads.get_count():
            raise pygame.error("Invalid joystick device number")
        pad = list(cls._pads.connected.values())[id]
        if pad.handle is None:
            pad.handle = super().__new__(cls)
            pad.handle._pad = pad
        pad.is_open = True
        return pad.handle

    def init(self) -> None:
        self._pad.is_open = True

    def quit(self) -> None:
        self._pads.get_count()  # It raises if the module has been stopped.
        self._pad.is_open = False

    def get_init(self) -> bool:
        return self._pad.is_open

    def get_instance_id(self) -> int:
        return self._opened().number

    def get_id(self) -> int:
        return self._pad.number

    def get_guid(self) -> str:
        return self._pad.guid

    def get_name(self) -> str:
        return self._pad.name

    def get_power_level(self) -> str:
        self._opened()
        return "unknown"

    def get_numaxes(self) -> int:
        return self._opened().counts[0]

    def get_numbuttons(self) -> int:
        return self._opened().counts[1]

    def get_numhats(self) -> int:
        return self._opened().counts[2]

    def get_numballs(self) -> int:
        self._opened()
        return 0

    def get_axis(self, axis: int, /) -> float:
        return float(self._read("axis", axis, self.get_numaxes(), 0))

    def get_button(self, button: int, /) -> int:
        return int(self._read("button", button, self.get_numbuttons(), 0))

    def get_ball(self, ball: int, /) -> Any:
        return self._read("trackball", ball, self.get_numballs(), (0, 0))

    def get_hat(self, hat: int, /) -> Any:
        return self._read("hat", hat, self.get_numhats(), (0, 0))

    def rumble(self, low_frequency: float, high_frequency: float, duration: int) -> bool:
        strengths = array("d", [low_frequency, high_frequency])  # It accepts and refuses what a C function does.
        duration = operator.index(duration)
        real = self._opened().real
        return real is not None and bool(real.rumble(*strengths, duration))

    def stop_rumble(self) -> None:
        if self._pad.real is not None:
            self._pad.real.stop_rumble()

    def set_led(self, color: Any, /) -> bool:
        real = self._opened().real
        color = pygame.Color(color)
        return real is not None and bool(real.set_led(color))

    def _opened(self) -> _Pad:
        self._pads.get_count()  # It raises if the module has been stopped.
        if not self._pad.is_open:
            raise pygame.error("Joystick not initialized")
        return self._pad

    def _read(self, control_type: str, control: int, count: int, default: Any) -> Any:
        if not 0 <= c_int(control) < count:
            raise pygame.error(f"Invalid joystick {control_type}")
        self._pads.lockstep.read_state()
        return self._pad.state.get(("pad" + control_type, control), default)

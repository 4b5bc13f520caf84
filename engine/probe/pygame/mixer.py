"""`pygame.mixer`'s channels, on the virtual clock. A `Sound` is still SDL's, which decodes it and lends its samples."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import pygame
from pygame.event import Event

from ..file_hooks import redirected
from ..lockstep import Lockstep
from ..startup_log import StartupLog
from .events import Due, EventQueue
from .loading import asset_name
from .patching import replace
from .voices import Playing, Voices

_USUAL_CHANNELS = 8
SDL_SOUND = pygame.mixer.Sound


def require_mixer() -> None:
    if not pygame.mixer.get_init():
        raise pygame.error("mixer not initialized")


def _require_sound(sound: object) -> None:
    if not isinstance(sound, SDL_SOUND):
        raise TypeError(f"argument 1 must be pygame.mixer.Sound, not {type(sound).__name__}")


def as_sdl_volume(volume: float) -> float:
    return min(128, int(volume * 128)) / 128


@dataclass
class _Slot:
    number: int
    sound: Any = None
    playing: Playing | None = None
    queued: Any = None
    volume: float = 1.0
    pan: tuple[float, float] = (1.0, 1.0)
    end_event: int = 0
    is_cut: bool = False  # by a time limit or a fade, and so not left to ring out


class Mixer:
    def __init__(self, lockstep: Lockstep, queue: EventQueue, voices: Voices, startup: StartupLog) -> None:
        self.lockstep = lockstep
        self.startup = startup
        self._voices = voices
        self._ended: list[Due] = []
        self.reset()
        queue.sources.append(self._take_ended)
        replace(pygame.mixer, self, "stop pause unpause fadeout get_busy find_channel")
        replace(pygame.mixer, self, "set_num_channels get_num_channels set_reserved")
        self.channel_type = type("Channel", (_Channel,), {"_mixer": self})
        kinds = {SDL_SOUND: type("Sound", (_Sound,), {"_mixer": self}), pygame.mixer.ChannelType: self.channel_type}
        vars(pygame.mixer)["Channel"] = self.channel_type
        for module in (pygame.mixer, pygame):
            vars(module).update(
                {
                    name: kinds[value]
                    for name, value in vars(module).items()
                    if isinstance(value, type) and value in kinds
                }
            )

    def reset(self) -> None:
        self._slots = [_Slot(number) for number in range(_USUAL_CHANNELS)]
        self._reserved = 0

    @property
    def slots(self) -> list[_Slot]:
        """As they are now."""
        require_mixer()
        self._settle()
        return self._slots

    def report(self, report: dict[str, Any]) -> None:
        self._settle()
        for slot in self._slots:
            if slot.playing is not None:
                self._voices.sound(slot.playing, *self._gains(slot, slot.playing.fade(self.lockstep.now_ms)))

    def start(
        self, slot: _Slot, sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0, at_ms: float | None = None
    ) -> None:
        _require_sound(sound)
        slot.queued = None
        self.halt(slot)
        lasts_ms = math.inf if loops < 0 else round(sound.get_length() * 1000, 3) * (loops + 1)
        slot.is_cut = 0 < maxtime < lasts_ms
        began_ms = self.lockstep.now_ms if at_ms is None else at_ms
        source = self._voices.source_of(sound)
        slot.sound, slot.playing = (
            sound,
            Playing(source, began_ms, maxtime if slot.is_cut else lasts_ms, loops, fade_ms),
        )

    def halt(self, slot: _Slot, at_ms: float | None = None) -> None:
        """As in SDL, the end event comes however a sound ends, and what was queued follows."""
        if slot.playing is None:
            return
        at_ms = self.lockstep.now_ms if at_ms is None else at_ms
        if slot.is_cut or at_ms < slot.playing.ends_ms:
            self._voices.cut(slot.playing, at_ms, *self._gains(slot, 1))
        if slot.end_event and len(self._ended) < 10_000:
            self._ended.append(Due(int(at_ms), Event(slot.end_event, code=slot.number), "sound end"))
        slot.sound, slot.playing, slot.pan = None, None, (1.0, 1.0)
        if slot.queued is not None:
            self.start(slot, slot.queued, at_ms=at_ms)

    def free_slot(self, spares_reserved: bool = True) -> _Slot | None:
        return next((slot for slot in self.slots[self._reserved * spares_reserved :] if slot.playing is None), None)

    def playings(self, sound: Any = None) -> list[tuple[_Slot, Playing]]:
        return [
            (slot, slot.playing)
            for slot in self.slots
            if slot.playing is not None and (sound is None or sound is slot.sound)
        ]

    def stop(self) -> None:
        for slot in self.slots:
            slot.queued = None
            self.halt(slot)

    def pause(self) -> None:
        for _, playing in self.playings():
            playing.pause(self.lockstep.now_ms)

    def unpause(self) -> None:
        for _, playing in self.playings():
            playing.resume(self.lockstep.now_ms)

    def fadeout(self, time: int) -> None:
        for _, playing in self.playings():
            playing.begin_fade_out(self.lockstep.now_ms, time)

    def get_busy(self) -> bool:
        self.lockstep.read_clock()  # A game may spin on this.
        return bool(pygame.mixer.get_init() and self.playings())

    def find_channel(self, force: bool = False) -> Any:
        slot = self.free_slot(spares_reserved=False)  # As pygame does, whatever its manual says.
        if slot is None and force and self.playings():
            slot = min(self.playings(), key=lambda pair: pair[1].began_ms)[0]
        return slot and self.channel_type(slot.number)

    def set_num_channels(self, count: int) -> None:
        self._slots = [*self.slots, *map(_Slot, range(len(self._slots), count))][: max(0, count)]

    def get_num_channels(self) -> int:
        return len(self.slots)

    def set_reserved(self, count: int) -> int:
        self._reserved = max(0, min(count, len(self.slots)))
        return self._reserved

    def _settle(self) -> None:
        for slot in self._slots:
            while (playing := slot.playing) is not None and playing.ends_ms <= self.lockstep.now_ms:
                if not slot.is_cut and playing.fade_out is None:
                    self._voices.finish(playing, *self._gains(slot, 1))
                self.halt(slot, playing.ends_ms)

    def _gains(self, slot: _Slot, fade: float) -> tuple[float, float]:
        gain = slot.sound.get_volume() * slot.volume * fade
        return gain * slot.pan[0], gain * slot.pan[1]

    def _take_ended(self) -> list[Due]:
        self._settle()
        ended, self._ended = self._ended, []
        return ended


class _Sound(SDL_SOUND):
    _mixer: ClassVar[Mixer]

    def __init__(self, *arguments: Any, **named: Any) -> None:
        source = arguments[0] if arguments and not isinstance(arguments[0], bytes) else named.get("file", 0)
        is_file = bool(arguments) and source is arguments[0]
        self._mixer.startup.timed(
            f"sound {asset_name(source)}",
            lambda: SDL_SOUND.__init__(self, *[redirected(source)] * is_file, *arguments[is_file:], **named),
            lambda _: f"{SDL_SOUND.get_length(self):.2f} s",
        )

    def play(self, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> Any:
        if (slot := self._mixer.free_slot()) is None:
            return None
        slot.volume, slot.pan = 1.0, (1.0, 1.0)
        self._mixer.start(slot, self, loops, maxtime, fade_ms)
        return self._mixer.channel_type(slot.number)

    def stop(self) -> None:
        for slot, _ in self._mixer.playings(self):
            self._mixer.halt(slot)

    def fadeout(self, time: int) -> None:
        for _, playing in self._mixer.playings(self):
            playing.begin_fade_out(self._mixer.lockstep.now_ms, time)

    def get_num_channels(self) -> int:
        self._mixer.lockstep.read_clock()
        return len(self._mixer.playings(self))


class _Channel:
    _mixer: ClassVar[Mixer]

    def __init__(self, id: int) -> None:
        if not 0 <= id < len(self._mixer.slots):
            raise IndexError("invalid channel index")
        self.id = id

    @property
    def _slot(self) -> _Slot:
        slots = self._mixer.slots
        return slots[self.id] if self.id < len(slots) else _Slot(self.id)

    def play(self, Sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        self._mixer.start(self._slot, Sound, loops, maxtime, fade_ms)

    def queue(self, sound: Any) -> None:
        _require_sound(sound)
        if (slot := self._slot).playing is None:
            self._mixer.start(slot, sound)
        else:
            slot.queued = sound

    def stop(self) -> None:
        slot = self._slot
        slot.queued = slot.queued if getattr(pygame, "IS_CE", False) else None
        self._mixer.halt(slot)

    def pause(self) -> None:
        if playing := self._slot.playing:
            playing.pause(self._mixer.lockstep.now_ms)

    def unpause(self) -> None:
        if playing := self._slot.playing:
            playing.resume(self._mixer.lockstep.now_ms)

    def fadeout(self, time: int) -> None:
        if playing := self._slot.playing:
            playing.begin_fade_out(self._mixer.lockstep.now_ms, time)

    def set_volume(self, left: float, right: float | None = None) -> None:
        slot = self._slot
        if right is not None:
            slot.volume, slot.pan = 1.0, (min(max(0.0, left), 1.0), min(max(0.0, right), 1.0))
        else:
            slot.volume, slot.pan = as_sdl_volume(left) if left >= 0 else slot.volume, (1.0, 1.0)

    def set_source_location(self, angle: float, distance: float) -> None:
        side, nearness = math.sin(math.radians(angle)), 1 - min(max(distance, 0), 255) / 255
        self._slot.pan = (nearness * min(1, 1 - side), nearness * min(1, 1 + side))

    def get_volume(self) -> float:
        return self._slot.volume

    def get_busy(self) -> bool:
        self._mixer.lockstep.read_clock()
        return self._slot.playing is not None

    def get_sound(self) -> Any:
        return self._slot.sound

    def get_queue(self) -> Any:
        self._mixer.lockstep.read_clock()
        return self._slot.queued

    def set_endevent(self, type: int = 0) -> None:
        self._slot.end_event = type

    def get_endevent(self) -> int:
        return self._slot.end_event

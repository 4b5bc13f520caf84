"""Replaces `pygame.mixer`'s channels with ones on the virtual clock. SDL still decodes and stores each `Sound`."""

from __future__ import annotations

import io
import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import pygame
from pygame.event import Event

from ...frame_report import FrameReport
from ...host.asset_files import AssetFiles
from ...host.lockstep import Lockstep
from ...host.startup_log import StartupLog, asset_name
from ...host.voices import Playback
from ...patching.type_slots import copy_c_name
from ...sandbox.file_hooks import redirected
from .checks import IS_CE
from .events import EventSource, TimedEvent
from .mixer_arguments import SDL_SOUND, SoundArgument, as_sdl_volume, checked, replace_checked
from .origins import Origins
from .voices import Voices

_DEFAULT_CHANNELS = 8
MAX_PENDING_END_EVENTS = 10_000
_SDL_CHANNEL = pygame.mixer.ChannelType
_open_sdl_channel = pygame.mixer.Channel  # In older versions it is a function, and not the type.


def require_mixer() -> None:
    """Raise pygame's error if the mixer has not been started."""
    if not pygame.mixer.get_init():
        raise pygame.error("mixer not initialized")


@dataclass
class _Slot:
    """The state of one channel."""

    number: int
    sound: Any = None
    playback: Playback | None = None
    queued: Any = None
    volume: float = 1.0  # before any fade
    volume_set_in_fade: tuple[int, float] = (-1, 0)  # the time in ms at which it was set, and the volume
    pan: tuple[float, float] = (1.0, 1.0)
    end_event: int = 0
    is_cut: bool = False  # whether a time limit ends the sound before its samples run out


class Mixer:
    """Stands in for `pygame.mixer`, and follows SDL's rules for channels, fades and end events."""

    def __init__(
        self, lockstep: Lockstep, sources: list[EventSource], voices: Voices, startup: StartupLog, assets: AssetFiles
    ) -> None:
        self.assets = assets
        self.origins: Origins[str] = Origins()  # the file of each sound that came from one
        self.paths: set[str] = set()
        self.lockstep = lockstep
        self.startup = startup
        self._voices = voices
        self._end_events: list[TimedEvent] = []
        self.reset()
        sources.append(self._take_end_events)
        replace_checked(pygame.mixer, self, "stop pause unpause fadeout get_busy find_channel")
        replace_checked(pygame.mixer, self, "set_num_channels get_num_channels set_reserved")
        _Sound._mixer = _Channel._mixer = self
        self.channel_type = _disguise(_Channel, _SDL_CHANNEL, lambda _: _open_sdl_channel(0))
        stand_ins = {SDL_SOUND: _disguise(_Sound, SDL_SOUND, lambda sound: sound), _SDL_CHANNEL: self.channel_type}
        vars(pygame.mixer)["Channel"] = self.channel_type
        for module in (pygame.mixer, pygame):
            for name, value in list(vars(module).items()):
                if isinstance(value, type) and value in stand_ins:
                    setattr(module, name, stand_ins[value])

    def reset(self) -> None:
        """Put the channels into the state that they have when the mixer starts."""
        self._slots = [_Slot(number) for number in range(_DEFAULT_CHANNELS)]
        self._removed_end_events: dict[int, int] = {}  # by channel number. pygame remembers those of removed channels.
        self._reserved = 0

    @property
    def slots(self) -> list[_Slot]:
        """The channels, brought up to the present virtual time."""
        require_mixer()
        self._end_finished_sounds()
        return self._slots

    def report(self, report: FrameReport) -> None:
        """Pass the sounds that are playing to `Voices`, which adds them to the report."""
        self._end_finished_sounds()
        for slot in self._slots:
            if slot.playback is not None:
                self._voices.add_voice(slot.playback, *self._gains(slot, slot.playback.fade(self.lockstep.now_ms)))

    def start(
        self, slot: _Slot, sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0, at_ms: float | None = None
    ) -> None:
        """Play SOUND on SLOT, in place of whatever was playing there."""
        if not SDL_SOUND.get_length(sound):  # SDL does not play it.
            return
        while slot.playback is not None:  # What was queued starts, and is interrupted too.
            self.halt(slot, is_interrupted=True)
        lasts_ms = math.inf if loops < 0 else round(SDL_SOUND.get_length(sound) * 1000, 3) * (loops + 1)
        slot.is_cut = 0 < maxtime < lasts_ms
        began_ms = self.lockstep.now_ms if at_ms is None else at_ms
        source = self._voices.source_of(sound)
        if slot.is_cut:
            lasts_ms = maxtime
        slot.sound = sound
        slot.playback = Playback(source, began_ms, lasts_ms, loops, fade_ms)

    def refill(self, sound: Any, data: bytes) -> None:
        """Give SOUND the samples of the file DATA. Where it loops for ever, it starts again with them."""
        volume = SDL_SOUND.get_volume(sound)
        SDL_SOUND.__init__(sound, file=io.BytesIO(data))  # The old samples are not freed, so a view of them stays safe.
        SDL_SOUND.set_volume(sound, volume)
        self._voices.forget(sound)
        for slot, playback in self.playbacks(sound):
            if playback.loops < 0:
                slot.playback = playback.with_source(self._voices.source_of(sound))

    def halt(self, slot: _Slot, at_ms: float | None = None, is_interrupted: bool = False) -> None:
        """End SLOT's sound, post the end event, and start the queued sound. SDL does so however a sound ends.

        IS_INTERRUPTED says that SDL tells pygame before it marks the channel as idle. If pygame then frees the sound,
        SDL stops the channel again, and there are two end events.
        """
        if slot.playback is None:
            return
        at_ms = self.lockstep.now_ms if at_ms is None else at_ms
        if slot.is_cut or at_ms < slot.playback.ends_ms:
            self._voices.cut(slot.playback, at_ms, *self._gains(slot, 1))
        self._post_end_event(slot, at_ms)
        sound = weakref.ref(slot.sound)
        slot.sound = slot.playback = None
        slot.pan = (1.0, 1.0)
        slot.volume_set_in_fade = (-1, 0)
        if is_interrupted and sound() is None:
            self._post_end_event(slot, at_ms)
        if (queued := slot.queued) is not None:
            slot.queued = None
            self.start(slot, queued, at_ms=at_ms)

    def stop_slot(self, slot: _Slot) -> None:
        """Stop SLOT's sound, which starts the queued one. The older SDL_mixer of upstream pygame stops that too."""
        self.halt(slot, is_interrupted=not IS_CE)
        if not IS_CE:
            self.halt(slot)

    def fade_out(self, slot: _Slot, milliseconds: int) -> None:
        if slot.playback is not None and slot.volume > 0:  # SDL does not fade a silent channel, so that plays on.
            slot.playback.begin_fade_out(self.lockstep.now_ms, milliseconds % 2**32)

    def volume_of(self, slot: _Slot, at_ms: float) -> float:
        """Return SLOT's volume with its fade applied, because SDL fades a channel by changing its volume."""
        fade = 1 if slot.playback is None else slot.playback.fade(at_ms)
        return int(slot.volume * fade * 128) / 128

    def set_volume(self, slot: _Slot, volume: float) -> None:
        now_ms = self.lockstep.now_ms
        volume = as_sdl_volume(volume, self.volume_of(slot, now_ms))
        if slot.playback is not None and slot.playback.is_fading(now_ms):
            slot.volume_set_in_fade = now_ms, volume  # It holds only until the fade's next step.
        else:
            slot.volume = volume

    def free_slot(self, skips_reserved: bool = True) -> _Slot | None:
        """Return the first channel that is idle, if there is one."""
        first = self._reserved if skips_reserved else 0
        return next((slot for slot in self.slots[first:] if slot.playback is None), None)

    def playbacks(self, sound: Any = None) -> list[tuple[_Slot, Playback]]:
        """Return the busy channels with their playbacks: those of SOUND, or all if it is None."""
        return [
            (slot, slot.playback)
            for slot in self.slots
            if slot.playback is not None and (sound is None or sound is slot.sound)
        ]

    def stop(self) -> None:
        for slot in self.slots:
            self.stop_slot(slot)

    def pause(self) -> None:
        for _, playback in self.playbacks():
            playback.pause(self.lockstep.now_ms)

    def unpause(self) -> None:
        for _, playback in self.playbacks():
            playback.resume(self.lockstep.now_ms, fades_while_paused=True)

    def fadeout(self, time: int, /) -> None:
        for slot in self.slots:
            self.fade_out(slot, time)

    def get_busy(self) -> bool:
        self.lockstep.read_clock()  # A game may spin on this.
        return bool(pygame.mixer.get_init() and self.playbacks())

    def find_channel(self, force: int = 0) -> Any:
        slot = self.free_slot(skips_reserved=False)  # As pygame does, whatever its manual says.
        if slot is None and force and self.playbacks():
            slot, _ = min(reversed(self.playbacks()), key=lambda pair: pair[1].began_ms)  # the oldest
        return None if slot is None else self.channel_type(slot.number)

    def set_num_channels(self, count: int, /) -> None:
        slots = self.slots
        if count < 0:  # SDL takes that as a query, and changes nothing.
            return
        for slot in slots[count:]:
            self.stop_slot(slot)
            self._removed_end_events[slot.number] = slot.end_event
        added = [
            _Slot(number, end_event=self._removed_end_events.pop(number, 0)) for number in range(len(slots), count)
        ]
        self._slots = [*slots[:count], *added]

    def get_num_channels(self) -> int:
        return len(self.slots)

    def set_reserved(self, count: int, /) -> int:
        self._reserved = max(0, min(count, len(self.slots)))
        return self._reserved

    def _end_finished_sounds(self) -> None:
        """End every sound whose time is up."""
        for slot in self._slots:
            while (playback := slot.playback) is not None and playback.ends_ms <= self.lockstep.now_ms:
                if not slot.is_cut and playback.fade_out is None:
                    self._voices.finish(playback, *self._gains(slot, 1))
                if IS_CE and not slot.is_cut and playback.ends_before_fade():
                    slot.volume = self.volume_of(slot, playback.ends_ms)  # SDL leaves it as far as the fade had got.
                self.halt(slot, playback.ends_ms)

    def _post_end_event(self, slot: _Slot, at_ms: float) -> None:
        if slot.end_event and len(self._end_events) < MAX_PENDING_END_EVENTS:
            fields = {"code": slot.number} if slot.end_event >= pygame.USEREVENT else {}
            self._end_events.append(TimedEvent(int(at_ms), Event(slot.end_event, fields), "sound end"))

    def _gains(self, slot: _Slot, fade: float) -> tuple[float, float]:
        """Return the gains of the left and the right speaker."""
        gain = SDL_SOUND.get_volume(slot.sound) * slot.volume * fade
        return gain * slot.pan[0], gain * slot.pan[1]

    def _take_end_events(self) -> list[TimedEvent]:
        self._end_finished_sounds()
        ended, self._end_events = self._end_events, []
        return ended


def _disguise(stand_in: type, real: type, real_instance: Callable[[Any], Any]) -> type:
    """Give STAND_IN the name, documentation and argument checks of REAL.

    REAL_INSTANCE turns a stand-in object into one on which the real methods can be called.
    """

    def real_method(name: str) -> Callable[..., Any]:
        return lambda self, /, *arguments, **named: getattr(real, name)(real_instance(self), *arguments, **named)

    for name, method in list(vars(stand_in).items()):
        if name.startswith("_") or not callable(method):
            continue
        if hasattr(real, name):
            method = checked(method, real_method(name))
            method.__doc__ = getattr(real, name).__doc__
            method.__qualname__ = f"{real.__name__}.{name}"
            setattr(stand_in, name, method)
        else:
            delattr(stand_in, name)
    for name in ("__name__", "__qualname__", "__module__", "__doc__"):
        setattr(stand_in, name, getattr(real, name))
    copy_c_name(stand_in, real)
    return stand_in


class _Sound(SDL_SOUND):
    """Stands in for `pygame.mixer.Sound`."""

    __slots__ = ()
    _mixer: ClassVar[Mixer]

    def __init__(self, /, *arguments: Any, **named: Any) -> None:
        source = named.get("file", 0)  # Not None, which `asset_name` would take for a default asset.
        is_positional = bool(arguments) and not isinstance(arguments[0], bytes)
        if is_positional:
            source = arguments[0]
        file = _Sound._mixer.assets.open(source)
        readable = redirected(source) if file is None or file.data is None else io.BytesIO(file.data)
        if is_positional:
            arguments = (readable, *arguments[1:])
        elif "file" in named:
            named["file"] = readable
        if file is not None:
            _Sound._mixer.paths.add(file.path)
        real = SDL_SOUND.__init__
        _Sound._mixer.startup.timed(
            f"sound {asset_name(source)}",
            lambda: real(self, *arguments, **named),
            lambda _: f"{SDL_SOUND.get_length(self):.2f} s",
        )
        if file is not None:
            _Sound._mixer.origins.add(self, file.path)

    # A game's subclass may have a `_mixer` of its own, so these name the class.
    def play(self, /, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> Any:
        mixer = _Sound._mixer
        if not pygame.mixer.get_init() or not SDL_SOUND.get_length(self):
            return None
        slot = mixer.free_slot()
        if slot is None:
            return None
        slot.pan = (1.0, 1.0)
        mixer.start(slot, self, loops, maxtime, fade_ms)
        mixer.set_volume(slot, 1.0)
        return mixer.channel_type(slot.number)

    def stop(self, /) -> None:
        for slot, _ in _Sound._mixer.playbacks(self):
            _Sound._mixer.stop_slot(slot)

    def fadeout(self, time: int, /) -> None:
        for slot, _ in _Sound._mixer.playbacks(self):
            _Sound._mixer.fade_out(slot, time)

    def get_num_channels(self, /) -> int:
        _Sound._mixer.lockstep.read_clock()
        return len(_Sound._mixer.playbacks(self))


def _slot_of(channel: _Channel) -> _Slot:
    slots = _Channel._mixer.slots
    number = channel._channel_number
    return slots[number] if number < len(slots) else _Slot(number)


def _open_channel(number: int, /) -> int:
    if not 0 <= number < len(_Channel._mixer.slots):
        raise IndexError("invalid channel index")
    return number


class _Channel:
    """Stands in for `pygame.mixer.Channel`. It holds only a number, and the state is in the mixer's `_Slot`."""

    __slots__ = ("_channel_number",)
    _mixer: ClassVar[Mixer]
    _open = staticmethod(checked(_open_channel, _open_sdl_channel))

    def __init__(self, /, *arguments: Any, **named: Any) -> None:
        self._channel_number: int = _Channel._open(*arguments)  # pygame ignores keywords here.

    def __init_subclass__(cls, /, **options: Any) -> None:
        type("Trial", (_SDL_CHANNEL,), {})  # It raises unless this pygame allows subclasses.
        super().__init_subclass__(**options)

    if hasattr(_SDL_CHANNEL, "id"):

        @property
        def id(self) -> int:
            require_mixer()
            return self._channel_number

    def play(self, /, Sound: SoundArgument, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        _Channel._mixer.start(_slot_of(self), Sound, loops, maxtime, fade_ms)

    def queue(self, sound: SoundArgument, /) -> None:
        slot = _slot_of(self)
        if slot.playback is None:
            _Channel._mixer.start(slot, sound)
        else:
            slot.queued = sound

    def stop(self, /) -> None:
        _Channel._mixer.stop_slot(_slot_of(self))

    def pause(self, /) -> None:
        if playback := _slot_of(self).playback:
            playback.pause(_Channel._mixer.lockstep.now_ms)

    def unpause(self, /) -> None:
        if playback := _slot_of(self).playback:
            playback.resume(_Channel._mixer.lockstep.now_ms, fades_while_paused=True)

    def fadeout(self, time: int, /) -> None:
        _Channel._mixer.fade_out(_slot_of(self), time)

    def set_volume(self, left: float, right: float | None = None, /) -> None:
        slot = _slot_of(self)
        if right is None:
            slot.pan = (1.0, 1.0)
            _Channel._mixer.set_volume(slot, left)
        else:
            slot.pan = (min(max(0.0, left), 1.0), min(max(0.0, right), 1.0))
            _Channel._mixer.set_volume(slot, 1.0)

    def set_source_location(self, angle: float, distance: float, /) -> None:
        if not -0.5 < distance < 255.5:
            raise ValueError("distance out of range, expected (0, 255)")
        side = math.sin(math.radians(angle))  # from -1 on the left to 1 on the right
        nearness = 1 - min(max(distance, 0), 255) / 255
        _slot_of(self).pan = (nearness * min(1, 1 - side), nearness * min(1, 1 + side))

    def get_volume(self, /) -> float:
        lockstep = _Channel._mixer.lockstep
        slot = _slot_of(self)
        is_fading = slot.playback is not None and slot.playback.is_fading(lockstep.now_ms)
        now_ms = lockstep.read_clock() if is_fading else lockstep.now_ms  # A game may spin until the fade is over.
        set_at_ms, volume = slot.volume_set_in_fade
        return volume if set_at_ms == now_ms else _Channel._mixer.volume_of(slot, now_ms)

    def get_busy(self, /) -> bool:
        _Channel._mixer.lockstep.read_clock()
        return _slot_of(self).playback is not None

    def get_sound(self, /) -> Any:
        return _slot_of(self).sound

    def get_queue(self, /) -> Any:
        _Channel._mixer.lockstep.read_clock()
        return _slot_of(self).queued

    def set_endevent(self, event_type: int = 0, /) -> None:
        _slot_of(self).end_event = event_type

    def get_endevent(self, /) -> int:
        return _slot_of(self).end_event

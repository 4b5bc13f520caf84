"""An audio driver for pyglet that plays nothing and has no thread. It reports its voices to the engine's mixer."""

from __future__ import annotations

import base64
import importlib
import io
import math
import sys
import weakref
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from ...frame_report import FrameReport, SampleFormat
from ...host.lockstep import Lockstep
from ...host.voices import Playback, Voices
from ...patching.imports import after_import
from .loading import Loading

_DRIVERS = ("openal", "pulse", "xaudio2", "directsound", "silent")
_MAX_CACHED_BYTES = 64 << 20
_MAX_CACHED_CLIPS = 256
_MAX_WHOLE_SECONDS = 600  # A source that is longer, or endless, is read in pieces.
_PIECE_SECONDS = 0.9  # as much as pyglet's own drivers read ahead
_READ_BYTES = 1 << 16
_PITCHES_PER_OCTAVE = 48  # Each pitch is a source of its own for the engine.
_MAX_PITCHES = 8  # that are kept for one clip
_MAX_BENT_BYTES = 1 << 20  # A larger clip keeps the pitch that it began with, until it is paused.


class _Source:
    """The engine's copy of a clip at one pitch, which it keeps while this lives."""

    id: int


class Clip:
    """Samples in SAMPLE_FORMAT, or if that is None a whole file, which the engine streams."""

    def __init__(self, data: bytes, sample_format: SampleFormat | None, seconds: float) -> None:
        self.data = data
        self.sample_format = sample_format
        self.seconds = seconds
        self._sources: dict[float, _Source] = {}

    def source(self, voices: Voices, pitch: float) -> _Source:
        """Return the source that plays this at PITCH, and send it to the engine if it is new."""
        if pitch not in self._sources:
            if len(self._sources) >= _MAX_PITCHES:
                del self._sources[next(iter(self._sources))]
            source = self._sources[pitch] = _Source()
            data = base64.b64encode(self.data).decode()
            if (plain := self.sample_format) is None:
                source.id = voices.add_source(source, data, seconds=self.seconds)
            else:
                source.id = voices.add_source(source, data, {**plain, "frequency": round(plain["frequency"] * pitch)})
        return self._sources[pitch]


class Audio:
    """Is the driver, whichever one the game asks for."""

    sample_formats = ("U8", "S16", "F32")

    def __init__(self, lockstep: Lockstep, loading: Loading, music_length: Callable[[str], float | None]) -> None:
        self.lockstep = lockstep
        self.voices = Voices(lockstep)
        self.players: list[AudioPlayer] = []  # those that are playing
        self._loading = loading
        self._music_length = music_length
        self._clips: OrderedDict[tuple[object, ...], Clip | None] = OrderedDict()  # the most recently used last
        for name in _DRIVERS:
            after_import(
                f"pyglet.media.drivers.{name}", lambda module: setattr(module, "create_audio_driver", lambda: self)
            )

    @property
    def now_ms(self) -> float:
        return self.lockstep.now_us / 1000

    @cached_property
    def _listener(self) -> Any:
        base = importlib.import_module("pyglet.media.drivers.listener").AbstractListener

        def setter(name: str) -> Callable[[Any, Any], None]:
            def set_value(listener: Any, value: Any) -> None:
                _require_numbers(name, value)
                setattr(listener, f"_{name}", value)

            return set_value

        names = ("volume", "position", "forward_orientation", "up_orientation")
        return type(base)("Listener", (base,), {f"_set_{name}": setter(name) for name in names})()

    def get_listener(self) -> Any:
        return self._listener

    def create_audio_player(self, source: Any, player: Any) -> AudioPlayer:
        return AudioPlayer(self, source, player)

    def delete(self) -> None:
        pass

    def post_endings(self) -> None:
        """Post `on_eos` for each player whose source has run out by now."""
        for player in self.players.copy():
            player.advance()

    def report(self, report: FrameReport) -> None:
        """Add what is playing to REPORT."""
        for player in self.players.copy():
            player.add_voice()
        self.voices.report(report)

    def whole_clip(self, source: Any, pitch: float) -> Clip | None:
        """Return all of SOURCE, if it is in memory or in a file that the engine can stream."""
        if isinstance(memory := getattr(source, "_file", None), io.BytesIO) and hasattr(source, "_max_offset"):
            data, sample_format = memory.getvalue(), _format_of(source.audio_format)
            return self._cached((data, *sample_format.values()), lambda: _clip_of(data, source.audio_format))
        if pitch == 1 and source.video_format is None and (file := self._loading.contents_of(source)) is not None:
            return self._cached((file,), lambda: self._streamed(file, source.duration))
        return None

    def _streamed(self, file: bytes, duration: float | None) -> Clip | None:
        seconds = self._music_length(base64.b64encode(file).decode())
        return None if seconds is None else Clip(file, None, duration or seconds)

    def _cached(self, key: tuple[object, ...], make: Callable[[], Clip | None]) -> Clip | None:
        clips = self._clips
        if key not in clips:
            clip = make()
            while (
                len(clips) >= _MAX_CACHED_CLIPS
                or sum(len(each.data) for each in clips.values() if each) > _MAX_CACHED_BYTES
            ):
                clips.popitem(last=False)
            clips[key] = clip
        clips.move_to_end(key)
        return clips[key]


class AudioPlayer:
    """Plays the source of one `pyglet.media.Player`, on the virtual clock."""

    def __init__(self, audio: Audio, source: Any, player: Any) -> None:
        self.source = weakref.proxy(source)
        self._source = weakref.ref(source)
        self._player = weakref.ref(player)  # A player that the game lets go of is freed, and stops.
        self._audio = audio
        self._clip: Clip | None = None
        self._is_piece = False  # whether more of the source may follow the clip
        self._position = 0.0  # in the clip, in seconds, at the time `_since_ms`
        self._since_ms = 0.0
        self._pitch = 1.0
        self._playback: Playback | None = None
        self._sent: _Source | None = None
        self._loop: tuple[Clip, Playback] | None = None  # what is still sounding, after a loop has come round
        self._gains = (1.0, 1.0)

    def prefill_audio(self) -> None:
        pass

    def play(self) -> None:
        if self in self._audio.players or (player := self._player()) is None:
            return
        self._audio.players.append(self)
        self._pitch = _stepped(player.pitch)
        self._since_ms = self._audio.now_ms
        if self._clip is None:
            self._load(player.time)
        loop, self._loop = self._loop, None
        if loop is not None and loop[0] is self._clip and self._position < 0.001:
            self._playback = loop[1]  # pyglet starts a loop again at a tick, but it is heard with no gap.

    def stop(self) -> None:
        if self in self._audio.players:
            self._cut()
            self._audio.players.remove(self)

    def clear(self) -> None:
        """Forget what has been read, because the player has sought."""
        self._cut()
        self._clip = None

    def delete(self) -> None:
        self.stop()
        self._clip = self._loop = None

    def set_source(self, source: Any) -> None:
        self.clear()
        self.source = weakref.proxy(source)
        self._source = weakref.ref(source)

    def reload(self) -> None:
        """Go on from the same place with the new contents of the source."""
        self._cut()
        if not self._is_piece:
            self._load(self._position)

    def get_time(self) -> float:
        return 0.0 if (player := self._player()) is None else float(player.time)

    def set_pitch(self, pitch: float) -> None:
        clip = self._clip
        if clip and clip.sample_format and len(clip.data) <= _MAX_BENT_BYTES and _stepped(pitch) != self._pitch:
            self._cut()
            self._pitch = _stepped(pitch)

    def __getattr__(self, name: str) -> Callable[[Any], None]:
        """The other settings, such as `set_volume`, are only checked. Each report reads them from the player."""
        if not name.startswith("set_"):
            raise AttributeError(name)
        return partial(self._check_setting, name.removeprefix("set_"))

    def _check_setting(self, name: str, value: Any) -> None:
        """Raise at the game's own line, as a real driver does. The player has stored the value, so that is undone."""
        try:
            _require_numbers(name, value)
        except (TypeError, ValueError):
            vars(self._player()).pop(f"_{name}", None)
            raise

    def _play_group(self, players: Sequence[AudioPlayer]) -> None:
        for player in players:
            player.play()

    def _stop_group(self, players: Sequence[AudioPlayer]) -> None:
        for player in players:
            player.stop()

    def advance(self) -> None:
        """Go on to the source's next piece if this one is over, or else post `on_eos`."""
        while (clip := self._clip) is not None and self._audio.now_ms >= (ends_ms := self._ends_ms(clip)):
            playback, self._playback = self._playback, None
            if playback is not None and playback.loops:
                self._loop = clip, playback
            elif playback is not None:
                self._audio.voices.finish(playback, *self._gains, is_music=clip.sample_format is None)
            self._since_ms, self._position = ends_ms, 0.0
            if self._is_piece:
                self._read_piece()
                continue
            self._position = clip.seconds
            self._audio.players.remove(self)
            if (player := self._player()) is not None:
                sys.modules["pyglet.app"].platform_event_loop.post_event(weakref.proxy(player), "on_eos")
            return

    def add_voice(self) -> None:
        """Add this to the frame's report, as it sounds now."""
        if (clip := self._clip) is None or (player := self._player()) is None or not clip.data:
            return
        loops = -1 if player.loop and not self._is_piece else 0
        if self._playback is not None and self._playback.loops != loops:
            self._cut()
        self._gains = _gains(player, self._audio.get_listener(), self.source.audio_format.channels)
        if self._playback is None:
            self._sent = clip.source(self._audio.voices, self._pitch)
            start_seconds = self._position / self._pitch
            self._playback = Playback(self._sent.id, self._since_ms, math.inf, loops, start_seconds=start_seconds)
        self._audio.voices.add_voice(self._playback, *self._gains, is_music=clip.sample_format is None)

    def _ends_ms(self, clip: Clip) -> float:
        return self._since_ms + max(0, clip.seconds - self._position) * 1000 / self._pitch

    def _cut(self) -> None:
        """Stop the voice, and note how far it has come."""
        if self not in self._audio.players:
            return
        now_ms = self._audio.now_ms
        if (playback := self._playback) is not None and self._clip is not None:
            self._audio.voices.cut(playback, now_ms, *self._gains, is_music=self._clip.sample_format is None)
        self._position += max(0, now_ms - self._since_ms) * self._pitch / 1000
        self._since_ms = now_ms
        self._playback = None

    def _load(self, seconds: float) -> None:
        self._clip = self._audio.whole_clip(self._source(), self._pitch)
        self._is_piece = False
        self._position = round(seconds, 4)  # The player's timer creeps by a microsecond each time that it is read.
        if self._clip is None:
            self._position = 0.0
            self._read_piece()

    def _read_piece(self) -> None:
        source = self.source
        is_short = source.video_format is None and 0 < (source.duration or 0) <= _MAX_WHOLE_SECONDS
        wanted = source.audio_format.bytes_per_second * (_MAX_WHOLE_SECONDS if is_short else _PIECE_SECONDS)
        size = _READ_BYTES - _READ_BYTES % (source.audio_format.channels * source.audio_format.sample_size // 8)
        data = bytearray()
        while len(data) < wanted and (read := source.get_audio_data(size)) is not None and read.length:
            data += bytes(read.data)[: read.length]
        self._is_piece = len(data) >= wanted
        self._clip = _clip_of(bytes(data), source.audio_format)


def _require_numbers(name: str, value: Any) -> None:
    """Raise `TypeError` or `ValueError` unless `float` takes VALUE, or each of a vector's parts, as for OpenAL."""
    for number in value if name.endswith(("position", "orientation")) else [value]:
        float(number)


def _stepped(pitch: float) -> float:
    return float(2 ** (round(math.log2(max(0.01, min(float(pitch), 100))) * _PITCHES_PER_OCTAVE) / _PITCHES_PER_OCTAVE))


def _format_of(audio_format: Any) -> SampleFormat:
    is_float = getattr(audio_format, "sample_type", "") == "float"
    bits = 8 if audio_format.sample_size == 8 else 32 if is_float else -16
    return {"frequency": int(audio_format.sample_rate), "bits": bits, "channels": int(audio_format.channels)}


def _clip_of(data: bytes, audio_format: Any) -> Clip:
    sample_format = _format_of(audio_format)
    size = audio_format.sample_size // 8
    data = data[: len(data) - len(data) % (size * audio_format.channels)]
    seconds = len(data) / audio_format.bytes_per_second
    if sample_format["bits"] == -16 and size > 2:  # Of larger integers, the top two bytes will do.
        shortened = bytearray(len(data) // size * 2)
        shortened[0::2], shortened[1::2] = data[size - 2 :: size], data[size - 1 :: size]
        data = bytes(shortened)
    return Clip(data, sample_format, seconds)


def _gains(player: Any, listener: Any, channels: int) -> tuple[float, float]:
    """Return the gains of the two speakers. As in OpenAL, only a sound with one channel has a place."""
    volume = max(0.0, float(player.volume) * float(listener.volume))
    offset = [float(there) - float(here) for there, here in zip(player.position, listener.position, strict=False)]
    distance = math.hypot(*offset)
    if channels != 1 or not distance:
        return volume, volume
    if (nearest := float(player.min_distance)) > 0:
        volume *= nearest / max(nearest, min(distance, float(player.max_distance)))
    (a, b, c), (d, e, f) = listener.forward_orientation, listener.up_orientation
    right = b * f - c * e, c * d - a * f, a * e - b * d
    pan = sum(one * other for one, other in zip(offset, right, strict=False)) / (distance * math.hypot(*right) or 1)
    return volume * min(1, 1 - pan), volume * min(1, 1 + pan)

"""Plays pyxel's channels on the virtual clock: `play`, `playm`, `stop` and `play_pos`.

pyxel's own mixer runs in real time, so it is never started. A channel's whole list of sounds is rendered as one source,
which the engine's mixer then plays with no gaps.
"""

from __future__ import annotations

import base64
import math
from array import array
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pyxel

from ...frame_report import FrameReport
from ...host.toolkit import HostServices
from ...host.voices import Playback, Voices
from .banks import read_fields
from .handles import BANKS, ByObject, address_of
from .patching import wrap
from .sounds import RENDERED_FORMAT, RENDERED_GAIN, Sounds, seconds_of

_TICKS_PER_SECOND = 120  # of the deprecated argument `tick`
_MAX_TRACKS = 64


@dataclass(eq=False)
class Track:
    """A list of sounds that has been sent to the engine, which holds it for as long as this lives."""

    starts: list[float]  # of each sound, in seconds
    seconds: float
    gain: float  # that its samples already have
    source: int = 0


class Player:
    """What one channel is playing. Times are in seconds."""

    def __init__(self) -> None:
        self.sounds: list[Any] = []
        self.loops = False
        self.is_playing = False
        self.index = 0
        self.position = 0.0  # in the present sound
        self.length = 0.0  # of that sound, when it began
        self.total = 0.0  # since the last `play` that did not interrupt another
        self.interrupted: tuple[list[Any], bool] | None = None  # the sounds to go back to, and whether they loop
        self.is_new = False  # It has started since the last report.
        self.has_moved_on = False  # It has come to the head of a sound since then.
        self.track: Track | None = None
        self.playback: Playback | None = None

    def start(self, sounds: list[Any], seconds: float, loops: bool, resumes: bool) -> None:
        """Play SOUNDS from SECONDS into them. If it RESUMES, what was playing goes on afterwards."""
        if not sum(map(seconds_of, sounds)):
            self.stop()
            return
        if not resumes:
            self.total = 0.0
            self.interrupted = None
        elif self.interrupted is None:
            self.interrupted = self.sounds, self.loops
        self.sounds, self.loops = sounds, loops
        self.is_playing = self.is_new = True
        self._begin_sound(0)
        self.advance(seconds)

    def stop(self) -> None:
        self.is_playing = False
        self.playback = None

    def advance(self, seconds: float) -> None:
        """Let SECONDS pass."""
        while self.is_playing and self.position + seconds >= self.length:
            rest = self.length - self.position
            seconds -= rest
            self.total += rest
            if self.index + 1 < len(self.sounds):
                self._begin_sound(self.index + 1)
            elif self.loops and (whole := sum(map(seconds_of, self.sounds))):
                self.total += seconds - seconds % whole
                seconds %= whole
                self._begin_sound(0)
            elif self.interrupted is not None:
                (sounds, loops), self.interrupted = self.interrupted, None
                self.start(sounds, self.total, loops, resumes=False)
            else:
                self.is_playing = False
        if self.is_playing:
            self.position += seconds
            self.total += seconds

    def _begin_sound(self, index: int) -> None:
        self.index = index
        self.position = 0.0
        self.length = seconds_of(self.sounds[index])
        self.has_moved_on = True


class Channels:
    """Hooks the functions and methods that play sound. Each calls pyxel's own, only to have its arguments checked."""

    def __init__(self, host: HostServices, sounds: Sounds) -> None:
        self._lockstep = host.lockstep
        self._music_length = host.music_length
        self._sounds = sounds
        self.voices = Voices(host.lockstep)
        self._players: ByObject[Player] = ByObject()
        self._tracks: dict[Hashable, Track] = {}  # the most recently used last
        self._followed_us = 0  # the time that the players have got to
        self._is_active = False
        for name in ("play", "playm", "stop", "play_pos", "gen_bgm"):
            wrap(pyxel, name, getattr(self, f"_{name}"))
        for name in ("play", "stop", "play_pos"):
            wrap(pyxel.Channel, name, getattr(self, f"_channel_{name}"))

    def reset(self) -> None:
        """Stop all sound, and forget what was playing."""
        self._players.clear()

    def report(self, report: FrameReport) -> None:
        """Add what is sounding to REPORT."""
        if self._is_active:
            self._is_active = False
            for channel, player in self._follow_clock():
                playback = self._playback_of(player) if player.is_playing else player.playback
                if playback is None or player.track is None:
                    continue
                gain = channel.gain / player.track.gain
                if player.is_playing:
                    self._is_active = True
                    self.voices.add_voice(playback, gain, gain, is_music=player.loops)
                else:
                    self.voices.finish(playback, gain, gain)
                    player.playback = None
        self.voices.report(report)

    def _follow_clock(self) -> list[tuple[Any, Player]]:
        """Bring the players up to the present, and return them. Only the channels in `pyxel.channels` are heard."""
        now_us = max(self._lockstep.now_us, self._followed_us)
        seconds, self._followed_us = (now_us - self._followed_us) / 1e6, now_us
        players = [(channel, player) for channel in BANKS["channels"] if (player := self._players.get(channel))]
        for _, player in players:
            player.advance(seconds)
        return players

    def _player(self, channel: Any) -> Player:
        self._follow_clock()
        self._is_active = True
        return self._players.get(channel) or self._players.set(channel, Player())

    def _playback_of(self, player: Player) -> Playback:
        """Return PLAYER's playback. As in pyxel, an edit to its sounds is heard from the head of the next one."""
        if player.has_moved_on or player.playback is None:
            # A long file is streamed, so it cannot be joined to other sounds.
            is_whole = len(player.sounds) == 1 or not any(map(self._sounds.long_file_of, player.sounds))
            sounds, index = (player.sounds, player.index) if is_whole else ([player.sounds[player.index]], 0)
            track = self._track_of(sounds)
            if player.is_new or player.playback is None or track is not player.track or not is_whole:
                loops = -1 if (player.loops and is_whole) or math.inf in map(seconds_of, sounds) else 0
                start = (track.starts[index] + player.position) % (track.seconds or 1)
                player.playback = Playback(track.source, self._followed_us / 1000, math.inf, loops, start_seconds=start)
            player.track = track
            player.is_new = player.has_moved_on = False
        return player.playback

    def _track_of(self, sounds: list[Any]) -> Track:
        key = tuple(map(self._sounds.key_of, sounds)), tuple(map(read_fields, BANKS["tones"]))
        known = self._tracks.pop(key, None)
        track = self._tracks[key] = known or self._streamed(sounds[0]) or self._rendered(sounds)
        if len(self._tracks) > _MAX_TRACKS:
            del self._tracks[next(iter(self._tracks))]
        return track

    def _streamed(self, sound: Any) -> Track | None:
        """Return a track of SOUND's long file, if it has one that the engine can stream."""
        data = base64.b64encode(self._sounds.long_file_of(sound) or b"").decode()
        if not data or not (seconds := self._music_length(data)):
            return None
        track = Track([0.0], seconds, gain=1.0)
        track.source = self.voices.add_source(track, data, None, seconds)
        return track

    def _rendered(self, sounds: list[Any]) -> Track:
        distinct = {address_of(sound): sound for sound in sounds}
        samples = {address: self._sounds.render(sound) for address, sound in distinct.items()}
        parts = [samples[address_of(sound)] for sound in sounds]
        *starts, seconds = accumulate((len(part) / 2 / RENDERED_FORMAT["frequency"] for part in parts), initial=0.0)
        track = Track(starts, seconds, RENDERED_GAIN)
        track.source = self.voices.add_source(track, base64.b64encode(b"".join(parts)).decode(), RENDERED_FORMAT)
        return track

    def _start(
        self, channel: Any, snd: Any, sec: Any = None, loop: Any = None, resume: Any = None, tick: Any = None
    ) -> None:
        if isinstance(snd, str):
            sounds = [_mml_sound(snd)]
        else:
            given = snd if hasattr(snd, "__len__") else [snd]
            sounds = [each if type(each) is pyxel.Sound else BANKS["sounds"][each] for each in given]
        seconds = float(sec or 0) if tick is None else tick / _TICKS_PER_SECOND
        if sounds:
            self._player(channel).start(sounds, seconds, bool(loop), bool(resume))

    def _position(self, channel: Any) -> tuple[int, float] | None:
        player = self._player(channel)
        return (player.index, array("f", [player.position])[0]) if player.is_playing else None  # pyxel's is 32 bits.

    def _play(self, real: Any, /, ch: int, *arguments: Any, **named: Any) -> None:
        real(ch, *arguments, **named)
        self._start(BANKS["channels"][ch], *arguments, **named)

    def _playm(self, real: Any, /, msc: int, sec: Any = None, loop: Any = None, tick: Any = None) -> None:
        real(msc, sec, loop, tick)
        for channel, sequence in zip(BANKS["channels"], BANKS["musics"][msc].seqs, strict=False):
            self._start(channel, list(sequence), sec, loop, tick=tick)

    def _stop(self, real: Any, /, ch: int | None = None) -> None:
        real(ch)
        for channel in BANKS["channels"] if ch is None else [BANKS["channels"][ch]]:
            self._player(channel).stop()

    def _play_pos(self, real: Any, /, ch: int) -> tuple[int, float] | None:
        real(ch)
        return self._position(BANKS["channels"][ch])

    def _gen_bgm(self, real: Any, /, preset: int, transp: int, instr: int, seed: int, play: Any = None) -> Any:
        codes = real(preset, transp, instr, seed, play)
        for channel, code in zip(BANKS["channels"], codes if play else (), strict=False):
            self._start(channel, code, loop=True)
        return codes

    def _channel_play(self, real: Any, channel: Any, /, *arguments: Any, **named: Any) -> None:
        real(channel, *arguments, **named)
        self._start(channel, *arguments, **named)

    def _channel_stop(self, real: Any, channel: Any, /) -> None:
        real(channel)
        self._player(channel).stop()

    def _channel_play_pos(self, real: Any, channel: Any, /) -> tuple[int, float] | None:
        real(channel)
        return self._position(channel)


def _mml_sound(code: str) -> Any:
    sound = pyxel.Sound()
    sound.mml(code)
    return sound

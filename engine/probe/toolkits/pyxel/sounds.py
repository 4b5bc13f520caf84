"""Knows what each `pyxel.Sound` holds, and renders sounds with pyxel's own synthesiser."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

import pyxel

from ...frame_report import SampleFormat
from .banks import read_fields, write_fields
from .files import Files, Loaded, unwatched
from .handles import ByObject, address_of
from .mml import pieces_of
from .patching import wrap

RENDERED_GAIN = 0.125  # `Sound.save` plays on a new channel, which has this gain.
RENDERED_FORMAT: SampleFormat = {"frequency": 22_050, "bits": -16, "channels": 1}

# The time that `Sound.save` takes grows with the square of the length: 9 ms for 4 s, and 1 s for 32 s.
_PIECE_SECONDS = 4
_MAX_WHOLE_SECONDS = 24  # of a sound that cannot be cut into pieces. The rest of it is silent.
_MAX_SECONDS = 600

# What has replaced a sound's notes: ("mml" or "old_mml", its code), or the file that it plays.
Script = tuple[str, str] | Loaded


class Sounds:
    """Hooks `Sound.mml` and `Sound.pcm`, whose results cannot be read."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._scripts: ByObject[Script | None] = ByObject()
        self._real = {name: getattr(pyxel.Sound, name) for name in ("mml", "old_mml", "pcm")}
        self._real_save = pyxel.Sound.save.__wrapped__
        wrap(pyxel.Sound, "mml", self._mml)
        wrap(pyxel.Sound, "old_mml", self._mml)
        wrap(pyxel.Sound, "pcm", self._pcm)

    def key_of(self, sound: Any) -> Hashable:
        """Return a value that is the same for two sounds only if they sound the same with the same tones."""
        return self._scripts.get(sound) or read_fields(sound)

    def long_file_of(self, sound: Any) -> bytes | None:
        """Return the file that SOUND plays, if that is too long to be rendered quickly."""
        script = self._scripts.get(sound)
        return script.data if isinstance(script, Loaded) and seconds_of(sound) > _PIECE_SECONDS else None

    def render(self, sound: Any) -> bytes:
        """Return SOUND's samples, in the `RENDERED_FORMAT`."""
        script = self._scripts.get(sound)
        if seconds_of(sound) <= _PIECE_SECONDS or (script is not None and script[0] != "mml"):
            return self._render_whole(sound)
        if script is None:
            return b"".join(self._render_notes(sound))
        pieces = pieces_of(script[1], lambda code: seconds_of(self._from_mml(code)), _PIECE_SECONDS, _MAX_SECONDS)
        return b"".join(map(cache(lambda code: self._render_whole(self._from_mml(code))), pieces))

    def _from_mml(self, code: str) -> Any:
        sound = pyxel.Sound()
        self._real["mml"](sound, code)
        return sound

    def _render_notes(self, sound: Any) -> Iterator[bytes]:
        """Render SOUND in pieces. Each begins a note early, which is then cut off, since a slide starts from there."""
        *lists, speed = read_fields(sound)
        note_seconds = seconds_of(sound) / len(lists[0])
        count = min(len(lists[0]), math.ceil(_MAX_SECONDS / note_seconds))
        step = math.ceil(_PIECE_SECONDS / note_seconds)
        for first in range(0, count, step):
            places = range(max(0, first - 1), min(first + step, count))
            piece = pyxel.Sound()
            write_fields(piece, (*(each and tuple(each[at % len(each)] for at in places) for each in lists), speed))
            yield self._render_whole(piece)[_bytes_for(note_seconds) if first else 0 :]

    def _render_whole(self, sound: Any) -> bytes:
        import wave  # A silent game starts sooner without it.

        seconds = seconds_of(sound)
        size = _bytes_for(_MAX_WHOLE_SECONDS if seconds == math.inf else min(seconds, _MAX_SECONDS))
        if not size:
            return b""
        with self._files.staged({}, "sound.wav") as place, unwatched():
            self._real_save(sound, place, min(seconds, _MAX_WHOLE_SECONDS) + 0.001)
            with wave.open(place) as file:
                return bytes(file.readframes(size // 2)).ljust(size, b"\0")

    def loaded_from(self, path: str) -> list[tuple[Any, Loaded]]:
        """Return the sounds that play the file PATH, each with its version of that."""
        scripts = self._scripts.items()
        return [(sound, script) for sound, script in scripts if isinstance(script, Loaded) and script.path == path]

    def set_script(self, sound: Any, script: Script | None) -> None:
        if isinstance(script, Loaded):
            with self._files.staged({script.name: script.data}, script.name) as place:
                self._real["pcm"](sound, place)
        elif script is not None:
            self._real[script[0]](sound, script[1])
        else:
            self._real["mml"](sound)
            self._real["pcm"](sound)
        self._scripts.set(sound, script)

    def save(self) -> list[tuple[Any, Script | None]]:
        return self._scripts.items()

    def restore(self, saved: list[tuple[Any, Script | None]]) -> None:
        wanted = {address_of(sound): (sound, None) for sound, _ in self._scripts.items()}
        for sound, script in (wanted | {address_of(entry[0]): entry for entry in saved}).values():
            if self._scripts.get(sound) != script:
                self.set_script(sound, script)

    def _mml(self, real: Any, sound: Any, /, code: str | None = None) -> None:
        real(sound, code)
        if code is not None:
            is_old = real.__name__ == "old_mml" or not set(code).isdisjoint("xX~")  # as pyxel decides it
            self._scripts.set(sound, ("old_mml" if is_old else "mml", code))
        elif not isinstance(self._scripts.get(sound), Loaded):
            self._scripts.set(sound, None)

    def _pcm(self, real: Any, sound: Any, /, filename: str | None = None) -> None:
        if isinstance(filename, str):
            _, (version,) = self._files.read("sound", [filename], lambda place: real(sound, place))
            self._scripts.set(sound, version)
            return
        real(sound, filename)
        if isinstance(self._scripts.get(sound), Loaded):
            self._scripts.set(sound, None)


def seconds_of(sound: Any) -> float:
    """Return how long SOUND lasts, which may be for ever."""
    seconds = sound.total_sec()
    return math.inf if seconds is None else float(seconds)


def _bytes_for(seconds: float) -> int:
    return 2 * round(seconds * RENDERED_FORMAT["frequency"])

"""Shows the general checks behind `diagnose` pyxel's loads and sounds."""

from __future__ import annotations

import os
from types import FrameType
from typing import Any

import pyxel

from ...problems.diagnosis import Diagnosis
from ...reload.codebase import Codebase
from .handles import BANKS
from .sounds import seconds_of

_BRIEF_SECONDS = 0.14  # A sound that is over so soon may be an engine's rattle or a typewriter's click.
_PIECE_SECONDS = 0.07  # A shorter one may be a piece of a longer sound.


def _is_noise(snd: int) -> bool:
    """Return whether that sound is all noise, as a jet's is. Starting it again then only keeps it going."""
    return set(BANKS["sounds"][snd].tones) == {pyxel.TONE_NOISE}


def pyxel_diagnosis(codebase: Codebase) -> Diagnosis:
    """Return the general checks, installed."""
    diagnosis = Diagnosis(codebase)
    observer = diagnosis.observer

    def watch_loads(owner: Any, function: str, noun: str) -> None:
        def loaded(caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
            if file := next((value for value in (*arguments, *named.values()) if type(value) is str), None):
                diagnosis.loads.loaded(caller, f"the {noun} {os.path.basename(file)}", file)

        is_static = isinstance(vars(owner).get(function), staticmethod) and owner is not pyxel
        observer.watch(owner, function, loaded)
        if is_static:
            setattr(owner, function, staticmethod(getattr(owner, function)))

    def played(caller: FrameType, _: Any, /, ch: Any, snd: Any, sec: Any = None, *more: Any, **named: Any) -> None:
        if sec or named.get("tick"):  # The game moves through the sound by itself.
            return
        if type(snd) is not int:
            diagnosis.sounds.started(caller, "a sound", is_brief=True)
        elif (seconds := seconds_of(BANKS["sounds"][snd])) > _PIECE_SECONDS:
            diagnosis.sounds.started(caller, f"sound {snd}", is_brief=seconds < _BRIEF_SECONDS or _is_noise(snd))

    def music_played(caller: FrameType, _: Any, /, msc: int, sec: Any = None, *more: Any, **named: Any) -> None:
        if not (sec or named.get("tick")):
            diagnosis.sounds.started(caller, f"music {msc}")

    watch_loads(pyxel, "load", "resource file")
    watch_loads(pyxel, "load_pal", "palette")
    watch_loads(pyxel.Image, "load", "image")
    watch_loads(pyxel.Image, "from_image", "image")
    watch_loads(pyxel.Tilemap, "load", "map")
    watch_loads(pyxel.Tilemap, "from_tmx", "map")
    watch_loads(pyxel.Sound, "pcm", "sound")
    watch_loads(type(pyxel.Font), "__call__", "font")
    observer.watch(pyxel, "play", played)
    observer.watch(pyxel, "playm", music_played)
    return diagnosis

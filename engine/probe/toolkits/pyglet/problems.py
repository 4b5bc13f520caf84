"""Shows the general checks behind `diagnose` the files, sounds and sprite lists of pyglet and arcade."""

from __future__ import annotations

from types import FrameType
from typing import Any

from ...host.startup_log import asset_name
from ...patching.imports import after_import
from ...problems.diagnosis import Diagnosis
from ...reload.codebase import Codebase

_BRIEF_SECONDS = 4 / 60  # A sound that is over so soon may be a typewriter's click.
_LOADERS = {
    "pyglet.image": {"load": "image"},
    "pyglet.media": {"load": "sound"},
    "arcade": {"load_texture": "image", "load_image": "image", "load_spritesheet": "image", "load_sound": "sound"},
}


def pyglet_diagnosis(codebase: Codebase) -> Diagnosis:
    """Return the general checks, installed."""
    diagnosis = Diagnosis(codebase)
    watch = diagnosis.observer.watch

    def watch_loader(module: Any, function: str, noun: str) -> None:
        def loaded(caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
            name = asset_name(next(iter((*arguments, *named.values())), None))
            if name != "(from memory)" and not _is_library(caller):
                diagnosis.loads.loaded(caller, f"the {noun} {name}", name)

        watch(module, function, loaded)

    def played(caller: FrameType, _: Any, sound: Any, /, *arguments: Any, **named: Any) -> None:
        seconds = getattr(getattr(sound, "source", sound), "duration", None)
        if seconds and not _is_library(caller):
            diagnosis.sounds.started(caller, f"a sound of {seconds:.2f} s", seconds < _BRIEF_SECONDS)

    def joined(caller: FrameType, _: Any, sprites: Any, /, *arguments: Any, **named: Any) -> None:
        diagnosis.growth.added(sprites, caller)

    def watch_module(module: Any) -> None:
        for function, noun in _LOADERS[module.__name__].items():
            watch_loader(module, function, noun)
        if module.__name__ == "pyglet.media":
            watch(module.Source, "play", played)
        elif module.__name__ == "arcade":
            watch(module, "play_sound", played)
            watch(module.Sound, "play", played)
            watch(module.SpriteList, "append", joined)

    for name in _LOADERS:
        after_import(name, watch_module)
    return diagnosis


def _is_library(caller: FrameType) -> bool:
    """Return whether the call is one that arcade makes for a call that is watched too."""
    return caller.f_globals.get("__name__") == "arcade.sound"

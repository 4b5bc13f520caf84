"""Refills a game's `Sound` objects and its music when their file is saved."""

from __future__ import annotations

import io

from ....objects.scope import Scope
from ....questions import AssetResult
from ..mixer import Mixer, require_mixer
from ..mixer_arguments import SDL_SOUND
from ..music import Music
from .copies import held_by_game

_NEVER_LOADED = "the game failed to load it before"


def swap_sounds(
    mixer: Mixer, music: Music, path: str, data: bytes, earlier: list[bytes], scope: Scope | None
) -> AssetResult:
    """Swap DATA in for PATH, and with a SCOPE look for copies. Raise `pygame.error` if DATA is no sound."""
    require_mixer()
    result: AssetResult = {"needs_restart": [], "may_have_copies": False}
    if path in music.paths:
        music.swap(path, data)
        if not earlier:
            result["needs_restart"].append(_NEVER_LOADED)
    if path not in mixer.paths:
        return result
    olds = {_samples(version) for version in earlier} - {None}
    known = {SDL_SOUND(file=io.BytesIO(data)).get_raw(), *olds}
    sounds = [sound for sound, origin in mixer.origins.items() if origin == path]
    if not (sounds or olds):
        result["needs_restart"].append(_NEVER_LOADED)
    for sound in sounds:
        if SDL_SOUND.get_raw(sound) in known:
            mixer.refill(sound, data)
        else:
            result["needs_restart"].append("the game has changed its samples since loading it")
    if scope is not None:
        held = (sound for batch in held_by_game(scope) if issubclass(type(batch[0]), SDL_SOUND) for sound in batch)
        has_other_sounds = any(mixer.origins.of(sound) is None for sound in held)
        if has_other_sounds and not sounds:  # Without those, the game must load the file again to play it.
            result["needs_restart"].append("the game may have kept only copies of it")
        result["may_have_copies"] = has_other_sounds
    return result


def _samples(data: bytes) -> bytes | None:
    try:
        return SDL_SOUND(file=io.BytesIO(data)).get_raw()
    except RuntimeError:  # pygame's error
        return None

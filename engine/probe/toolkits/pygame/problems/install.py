"""Adds pygame's checks to a diagnosis, and shows the general ones pygame's files, sounds and groups."""

from __future__ import annotations

from types import FrameType
from typing import Any

import pygame

from ....host.lockstep import Lockstep
from ....host.startup_log import asset_name
from ....patching.imports import after_import
from ....problems.diagnosis import Diagnosis
from ....reload.codebase import Codebase
from ..display import Display
from .drawing import Drawing
from .events import NoPump, SharedEvents, TimerNeverDue
from .fractions import LostFraction
from .old_pictures import OldPictures, OldPicturesInWindow
from .presents import ModeSetInLoop, NothingPresented, TwoPresents
from .stale_rects import StaleRect
from .surfaces import PixelByPixel, Sources, TransformFedItself, TransformRedone, UnconvertedImage

_BRIEF_FRAMES = 4  # A sound that is over in so many may be a typewriter's click.
_LONGEST_FRAME_MS = 50


def pygame_diagnosis(codebase: Codebase, lockstep: Lockstep, display: Display) -> Diagnosis:
    """Return the general checks and pygame's, installed."""
    diagnosis = Diagnosis(codebase)
    observer = diagnosis.observer
    drawing = Drawing(observer, display)
    sources = Sources(observer, drawing)
    diagnosis.checks += [
        LostFraction(observer, diagnosis.hooks),
        StaleRect(observer, drawing),
        SharedEvents(observer),
        NoPump(observer, lockstep, drawing),
        TimerNeverDue(observer, lockstep),
        TwoPresents(observer, drawing),
        NothingPresented(observer, drawing, display),
        OldPictures(observer, drawing),
        OldPicturesInWindow(observer, drawing, display),
        ModeSetInLoop(observer),
        TransformFedItself(observer, sources),
        TransformRedone(observer, sources),
        UnconvertedImage(observer, drawing, sources),
        PixelByPixel(observer),
    ]
    _watch_loads(diagnosis)
    _watch_sounds(diagnosis, lockstep)

    def joined(caller: FrameType, _: Any, group: Any, /, *arguments: Any, **named: Any) -> None:
        diagnosis.growth.added(group, caller)

    for kind in (pygame.sprite.AbstractGroup, pygame.sprite.LayeredUpdates):
        observer.watch(kind, "add_internal", joined)
    return diagnosis


def _watch_loads(diagnosis: Diagnosis) -> None:
    def watch(owner: Any, function: str, noun: str) -> None:
        def loaded(caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
            given = [*arguments[function == "__init__" :], *named.values()]
            source = given[0] if given else None
            name = asset_name(source[0] if isinstance(source, (list, tuple)) and source else source)
            if name != "(from memory)":  # That may be another picture each time.
                what = f"the default {noun}" if name == "(the default)" else f"the {noun} {name}"
                diagnosis.loads.loaded(caller, what, repr([value for value in given if type(value) in (str, int)]))

        diagnosis.observer.watch(owner, function, loaded)

    def watch_fonts(module: Any) -> None:
        watch(module, "SysFont", "font")
        watch(module.Font, "__init__", "font")

    watch(pygame.image, "load", "image")
    if pygame.font:
        watch_fonts(pygame.font)
    after_import("pygame.freetype", watch_fonts)
    if pygame.mixer:
        watch(pygame.mixer.Sound, "__init__", "sound")
        watch(pygame.mixer.music, "load", "music")


def _watch_sounds(diagnosis: Diagnosis, lockstep: Lockstep) -> None:
    if not pygame.mixer:
        return
    length_of = pygame.mixer.Sound.get_length

    def played(caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
        sound = next(value for value in (*arguments, *named.values()) if isinstance(value, pygame.mixer.Sound))
        frame_ms = min(_LONGEST_FRAME_MS, lockstep.now_ms / max(1, diagnosis.observer.frame))
        seconds = length_of(sound) if pygame.mixer.get_init() else 0
        if seconds * 1000 > 2 * frame_ms:  # Shorter ones may be the pieces of a stream.
            is_brief = seconds * 1000 < _BRIEF_FRAMES * frame_ms
            diagnosis.sounds.started(caller, f"a sound of {seconds:.2f} s", is_brief)

    def music_played(caller: FrameType, /, *_: Any, **named: Any) -> None:
        diagnosis.sounds.started(caller, "the music")

    diagnosis.observer.watch(pygame.mixer.Sound, "play", played)
    diagnosis.observer.watch(pygame.mixer.Channel, "play", played)
    diagnosis.observer.watch(pygame.mixer.music, "play", music_played)

"""Hosts `pygame.mixer` alone, for a game that draws with another library and uses pygame for its sound."""

from __future__ import annotations

from contextlib import suppress

import pygame

from ...frame_report import FrameReport
from ...host import voices
from ...host.toolkit import HostServices
from .events import EventSource
from .loading import Loading
from .mixer import Mixer
from .music import Music
from .voices import Voices


class GuestMixer:
    """Puts the channels and the music on the virtual clock. The rest of pygame runs on SDL's dummy drivers."""

    def __init__(self, host: HostServices, earlier: voices.Voices) -> None:
        """Its `voices` take the place of the EARLIER ones, because a frame has one report of its sound."""
        self.voices = Voices(host.lockstep)
        self.voices.take_over(earlier)
        self._sdl_stop = pygame.mixer.stop
        self._sources: list[EventSource] = []
        self._mixer = Mixer(host.lockstep, self._sources, self.voices, host.startup, host.assets)
        self._music = Music(host.lockstep, self._sources, self.voices, host.startup, host.music_length, host.assets)
        Loading(host.startup).on_mixer_quit += [self._mixer.reset, self._music.reset]

    def has_loaded(self, path: str) -> bool:
        return path in self._mixer.paths or path in self._music.paths

    def post_endings(self) -> None:
        """Put the end events that are due in SDL's own queue."""
        for ending in sorted((each for source in self._sources for each in source()), key=lambda each: each.at_ms):
            with suppress(pygame.error):  # The queue is full, or the game has never started it.
                pygame.event.post(ending.event)

    def report(self, report: FrameReport) -> None:
        """Pass what is playing to `voices`."""
        self._mixer.report(report)
        self._music.report(report)

    def after_fork(self) -> None:
        """Take and release the lock of SDL's audio thread."""
        if pygame.mixer.get_init():
            self._sdl_stop()

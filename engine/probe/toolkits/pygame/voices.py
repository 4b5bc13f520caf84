"""Sends the samples of a game's `Sound` objects to the engine."""

from __future__ import annotations

import base64
import zlib
from typing import Any, cast

import pygame

from ...frame_report import FrameReport, SampleFormat
from ...host import voices
from ...host.lockstep import Lockstep

# A game may change a sound's samples through `sndarray`, so short ones are checked at each play.
_MAX_CHECKED_BYTES = 4 << 20


class Voices(voices.Voices):
    """Also knows which `Sound` each source is for."""

    def __init__(self, lockstep: Lockstep) -> None:
        super().__init__(lockstep)
        self._sent: dict[int, tuple[int, int]] = {}  # checksum and source, by address: a subclass may have no hash

    def source_of(self, sound: Any) -> int:
        """Return the id of SOUND's source. Its samples are sent to the engine unless it has them as they are now."""
        checksum, source = self._sent.get(id(sound), (None, 0))
        if source not in self._owners or self._owners[source]() is not sound:
            checksum = None
            source = 0
        with memoryview(sound) as view:
            if checksum is not None and (view.nbytes > _MAX_CHECKED_BYTES or zlib.crc32(view) == checksum):
                return source
            self._owners.pop(source, None)
            frequency, bits, channels = cast(tuple[int, int, int], pygame.mixer.get_init())
            sample_format: SampleFormat = {"frequency": frequency, "bits": bits, "channels": channels}
            source = self.add_source(sound, base64.b64encode(view).decode(), sample_format)
            self._sent[id(sound)] = zlib.crc32(view), source
        return source

    def forget(self, sound: Any) -> None:
        """Have SOUND's samples sent again, because they have been replaced."""
        self._sent.pop(id(sound), None)

    def report(self, report: FrameReport) -> None:
        super().report(report)
        if "sound" in report:
            self._sent = {address: sent for address, sent in self._sent.items() if sent[1] in self._owners}

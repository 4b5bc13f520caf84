"""Decides at which moment of a hosted frame the frame's input arrives."""

from __future__ import annotations

from .call_sites import Site


class InputArrival:
    """A bare game's input comes while it waits, so the read that follows its longest wait gets nearly all of it.

    In most loops that is the frame's first read, and input is there as the frame begins. A loop that reads, waits and
    reads again has its input held back until that wait. The last two frames say which kind of loop this is.
    """

    def __init__(self) -> None:
        self.held_until: Site | None = None  # the wait that releases this frame's input
        self._frames = 0
        self._has_read = False
        self._outer_ms: float = 0  # waited before the frame's first read
        self._gap_ms: float = 0  # waited since the last read
        self._gap_site: Site = ()
        self._longest_ms: float = 0  # of the gaps between two reads
        self._longest_site: Site | None = None
        self._last_site: Site | None = None

    def waited(self, milliseconds: float, site: Site) -> None:
        """Take note that the game has waited at SITE."""
        if self.held_until is not None and site == self.held_until:
            self.held_until = None
        if not self._gap_ms:
            self._gap_site = site
        self._gap_ms += milliseconds

    def took_events(self) -> None:
        """Take note that the game has made a call that removes events from its queue."""
        if not self._has_read:
            self._outer_ms = self._gap_ms
        elif self._gap_ms > self._longest_ms:
            self._longest_ms = self._gap_ms
            self._longest_site = self._gap_site
        self._has_read = True
        self._gap_ms = 0

    def frame_ended(self, at_wait: bool, vsync_ms: float) -> None:
        """Decide when the next frame's input arrives. VSYNC_MS is how long this frame waited in its present."""
        is_between_reads = self._longest_ms > self._outer_ms + self._gap_ms + vsync_ms
        site = self._longest_site if is_between_reads else None
        # A wait that happens once, as for a title card, says nothing of the next frame.
        is_habit = site == self._last_site or (self._frames == 1 and not at_wait)
        self.held_until = site if is_habit else None
        self._last_site = site
        self._frames += 1
        self._has_read = False
        self._outer_ms = self._gap_ms = self._longest_ms = 0

"""Calls `Engine.tick` from Qt's event loop: when it is due, when the game has sent data, and when a command comes."""

import time
from dataclasses import replace

from PySide6.QtCore import QObject, QSocketNotifier, Qt, QTimer, Signal

from framescope.engine.core.engine import Engine, TickStatus

from .headless import wait_for

# Qt's timers count whole milliseconds and round up, which would lengthen most frames by one.
_EARLY_MS = 1.0
_MAX_SLEEP_MS = 60_000  # A game may ask for more than a timer can hold.
_SEEKING_SLICE_SECONDS = 0.025


class Ticker(QObject):
    """Schedules the engine's ticks with a timer and socket notifiers."""

    ticked = Signal(bool)  # Something may have changed. True if a frame ran.

    def __init__(self, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = engine
        self._notifiers: dict[int, QSocketNotifier] = {}
        self._status: TickStatus | None = None
        self._revision = -1
        self._needs_refresh = False
        self._is_nudged = False
        self._stopped = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def wake(self) -> None:
        """Tick as soon as possible, and then emit `ticked`."""
        self._needs_refresh = True
        if not self._stopped:
            self._timer.start(0)

    def nudge(self) -> None:
        """Tick as soon as possible, but emit `ticked` only if something changed.

        This is for queries. Refreshing the panels after each answer would make them ask again, for ever.
        """
        self._is_nudged = True
        if not self._stopped:
            self._timer.start(0)

    def stop(self) -> None:
        """Stop ticking for good."""
        self._stopped = True
        self._timer.stop()
        self._watch(())

    def _tick(self) -> None:
        needs_refresh = self._needs_refresh
        self._needs_refresh = False
        self._is_nudged = False
        self._stop_listening()  # The tick may close a socket, and open another that has the same number.
        tick = self._engine.tick()
        if tick.status is TickStatus.NOT_DUE and 0 < tick.wait_ms < _EARLY_MS + 1:
            time.sleep(tick.wait_ms / 1000)
            tick = self._engine.tick()
        # A seek's frames are not shown, so several can run before returning to Qt's loop.
        deadline = time.perf_counter() + _SEEKING_SLICE_SECONDS
        while self._engine.control.seek_target is not None:
            seconds_left = deadline - time.perf_counter()
            if seconds_left <= 0:
                break
            wait_for(replace(tick, wait_ms=min(tick.wait_ms, seconds_left * 1000)))
            tick = self._engine.tick()
            needs_refresh = True
        self._watch(tick.wake_on)
        if not self._needs_refresh:
            self._needs_refresh = tick.wait_ms == 0
            sleep_ms = max(0, int(min(tick.wait_ms, _MAX_SLEEP_MS) - _EARLY_MS))
            self._timer.start(0 if self._is_nudged else sleep_ms)
        ran = tick.status is TickStatus.RAN
        is_idle = tick.status in (TickStatus.SUSPENDED, TickStatus.QUIT)
        became_idle = is_idle and tick.status is not self._status
        self._status = tick.status
        revision = self._revision
        self._revision = self._engine.revision
        if ran or needs_refresh or became_idle or revision != self._revision:
            self.ticked.emit(ran)

    def _watch(self, descriptors: tuple[int, ...]) -> None:
        for descriptor in [descriptor for descriptor in self._notifiers if descriptor not in descriptors]:
            notifier = self._notifiers.pop(descriptor)
            notifier.setEnabled(False)
            notifier.deleteLater()
        for descriptor in descriptors:
            if descriptor not in self._notifiers:
                self._notifiers[descriptor] = QSocketNotifier(descriptor, QSocketNotifier.Type.Read, self)
                self._notifiers[descriptor].activated.connect(self._descriptor_ready)
            self._notifiers[descriptor].setEnabled(True)

    def _descriptor_ready(self) -> None:
        self._stop_listening()  # On Windows the notifier would keep coming ahead of the timer, and put it off for ever.
        self.nudge()

    def _stop_listening(self) -> None:
        for notifier in self._notifiers.values():
            notifier.setEnabled(False)

"""The 16 ms tic that runs beside the frame loop, on a thread of its own, so that sound outlasts a slow frame.

Nothing that a game can read comes from that thread, and no frame waits for it. A stepped frame runs its own tics.
"""

import threading
import time
from collections import deque
from typing import Any, NamedTuple

from ...core.boot import Step
from ...core.commands.registry import command, facts_text
from ...core.cvars.variable import CvarGroup
from ...core.engine import Engine
from ...core.service import Service
from .sound import Sound

TIC_MS = 16
MAX_CATCH_UP_TICS = 10
KEPT_TICS = 1024


def tic_length_ms(timescale: float) -> int:
    """Return how much real time one tic takes."""
    return max(1, int(TIC_MS / timescale))


class TicRecord(NamedTuple):
    """The timings of one tic."""

    gap_ms: float  # since the tic before
    late_ms: float
    work_ms: float


class TicClock:
    """Works out how many tics are due each time that the thread wakes."""

    def __init__(self) -> None:
        self.dropped = 0
        self._counted_until_ms = 0.0

    def begin(self, now_ms: float) -> None:
        self._counted_until_ms = now_ms

    def due(self, now_ms: float, timescale: float, precise: bool) -> list[float]:
        """Return how late each of the due tics is, in milliseconds."""
        if not precise:
            self._counted_until_ms = now_ms
            return [0.0]
        length = tic_length_ms(timescale)
        overdue = int((now_ms - self._counted_until_ms) // length)
        self._counted_until_ms += overdue * length
        # At other speeds many tics are due in each wake. There is still a limit, for a machine that has slept.
        run = min(overdue, MAX_CATCH_UP_TICS if timescale == 1 else KEPT_TICS)
        self.dropped += overdue - run
        return [now_ms - self._counted_until_ms + behind * length for behind in reversed(range(run))]


class Tics(Service):
    """Runs the tic's thread while the game runs freely, and counts the tics of stepped frames."""

    def __init__(self, engine: Engine, sound: Sound) -> None:
        self.number = 0
        self._engine = engine
        self._sound = sound
        self._clock = TicClock()
        self._recent: deque[TicRecord] = deque(maxlen=KEPT_TICS)
        self._lock = threading.Lock()
        self._changed = threading.Condition()
        self._playing = self._stopping = False
        self._last_wake_ms = self._last_line_ms = 0.0
        self._remainder_ms = self._number_at_last_frame = 0
        self.cvars = cvars = CvarGroup("Engine")
        cvars.add(
            "com_fixedTic",
            0,
            "Make every frame exactly this many tics of 16 ms long, whatever really passed.",
            limits=(0, 10),
            on_change=lambda tics: setattr(engine, "fixed_dt_ms", tics * TIC_MS),
        )
        self._precise = cvars.add(
            "com_preciseTic", True, "Run as many tics as time requires. Off, each wake is one, at any timescale."
        )
        self._show = cvars.add("com_showTics", False, "Log how many tics each frame saw.")
        self._speeds = cvars.add("com_speeds", False, "Log each frame's times: all, game, render callback and GL.")

    def start(self, step: Step) -> None:
        """Reset the counts and, unless headless, start the thread."""
        self.number = self._remainder_ms = self._number_at_last_frame = 0
        self._clock = TicClock()
        self._playing = False
        self._stopping = False
        self._recent.clear()
        self._sound.mixer.reset()
        step.live_facts = lambda: {name: str(value) for name, value in self.statistics().items()}
        step.detail = f"every {TIC_MS} ms of game time"
        if self._engine.real_time:
            thread = threading.Thread(target=self._run, name="async tic", daemon=True)
            thread.start()
            step.cleanup.callback(self._stop, thread)
            step.detail = f"every {TIC_MS} ms, on a thread that rests while the game does"

    @command("tics", any_time=True, show=facts_text)
    def statistics(self) -> dict[str, Any]:
        """Show the async tic's number, and the times of the last 1,024 tics in milliseconds."""
        with self._lock:
            recent = list(self._recent)
            figures = {"number": self.number, "time": self.number * TIC_MS}
        gaps, lates, works = zip(*recent, strict=True) if recent else ((0,), (0,), (0,))
        times = {
            "meanGap": sum(gaps) / len(gaps),
            "longestGap": max(gaps),
            "latest": max(lates),
            "mostWork": max(works),
        }
        return {**figures, "dropped": self._clock.dropped, **{name: round(ms, 2) for name, ms in times.items()}}

    def tick_ended(self) -> None:
        if (playing := self._engine.is_running_freely) != self._playing:
            with self._changed:
                self._playing = playing
                self._changed.notify()

    def frame_ended(self, stepped: bool) -> None:
        engine = self._engine
        if stepped:
            passed_ms = int(engine.journal.time_ms(engine.frame)) - int(engine.journal.time_ms(engine.frame - 1))
            tics, self._remainder_ms = divmod(self._remainder_ms + passed_ms, TIC_MS)
            recorded = min(tics, KEPT_TICS)
            for _ in range(recorded):
                self._sound.pass_over_a_tic()
            self._count([TicRecord(TIC_MS, 0.0, 0.0)] * recorded, unrecorded=tics - recorded)
        number = self.number
        tics_in_frame = number - self._number_at_last_frame
        self._number_at_last_frame = number
        if self._show.value:
            engine.log.info(f"tics: {tics_in_frame}")
        now_ms = engine.time.real_ms()
        last_line_ms = self._last_line_ms
        self._last_line_ms = now_ms
        if self._speeds.value:
            timing = engine.timings.recent[-1]
            since = now_ms - last_line_ms if engine.frame > 1 else 0.0
            engine.log.info(
                f"frame:{engine.frame} all:{since:.1f} gfr:{timing.update_ms:.1f} rf:{timing.render_ms:.1f} "
                f"bk:{engine.timings.rasterising_ms:.1f}"
            )

    def wake(self) -> None:
        """Feed the sound device, and count the tics that are due."""
        now_ms = self._engine.time.real_ms()
        began = time.perf_counter()
        self._sound.pace(True)
        work_ms = (time.perf_counter() - began) * 1000
        records = []
        for late_ms in self._clock.due(now_ms, self._engine.time.speed, self._precise.value):
            records.append(TicRecord(now_ms - self._last_wake_ms, late_ms, work_ms))
            self._last_wake_ms = now_ms
        self._count(records)

    def _count(self, records: list[TicRecord], unrecorded: int = 0) -> None:
        with self._lock:
            self.number += len(records) + unrecorded
            self._recent += records

    def _run(self) -> None:
        while not self._stopping:
            with self._changed:
                self._changed.wait_for(lambda: self._playing or self._stopping)
            self._last_wake_ms = self._engine.time.real_ms()
            self._clock.begin(self._last_wake_ms)
            next_wake = time.perf_counter()
            while True:
                next_wake = max(next_wake + TIC_MS / 1000, time.perf_counter())
                with self._changed:
                    if self._changed.wait_for(
                        lambda: self._stopping or not self._playing, next_wake - time.perf_counter()
                    ):
                        break
                self.wake()
            self._sound.pace(False)

    def _stop(self, thread: threading.Thread) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        thread.join()

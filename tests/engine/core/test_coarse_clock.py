"""Windows counts a thread's processor time in steps of 15.6 ms."""

import itertools
import time

import pytest

from framescope.engine.core.timings import FrameTiming, Timings
from framescope.engine.systems.storage.file_poller import FilePoller

STEP = 1 / 64


def test_our_own_time_is_spread_over_the_frames(monkeypatch):
    readings = (frame * 0.002 // STEP * STEP for frame in itertools.count())  # We take 2 ms in each frame.
    monkeypatch.setattr(time, "thread_time", lambda: next(readings))
    timings = Timings(averaged_frames=30)
    for frame in range(1, 100):
        timings.frame_began(frame * 20.0, follows_in_real_time=True, replaced=False)
        timings.frame_ran(FrameTiming(frame, update_ms=1.0, render_ms=0.0), is_seen=True, is_original=True)
    assert [timing.own_ms for timing in timings.recent][40:90] == pytest.approx([2] * 50, abs=0.5)


def test_a_step_during_a_quick_check_of_files_does_not_put_off_the_next(monkeypatch):
    steps = itertools.count(0, STEP)
    instants = itertools.count(0, 0.0001)
    checked_at = []
    now = 0
    poller = FilePoller(lambda: now, min_interval_ms=250)
    with monkeypatch.context() as patch:
        patch.setattr(time, "thread_time", lambda: next(steps))
        patch.setattr(time, "perf_counter", lambda: next(instants))
        for now in range(0, 600, 50):
            poller.poll(lambda now=now: checked_at.append(now))
    assert checked_at == [0, 250, 500]

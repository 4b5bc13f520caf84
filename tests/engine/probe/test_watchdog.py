"""The interval timer, and the time-outs that use it."""

import signal
import time

import pytest

from framescope.engine.probe.timer.system import SIGNAL, set_timer
from framescope.engine.probe.watchdog import Hung, call_with_deadline


def loop():
    while True:
        pass


def loop_that_catches_everything():
    while True:
        try:
            loop()
        except BaseException:
            continue


@pytest.mark.parametrize("stuck", [loop, loop_that_catches_everything, lambda: time.sleep(600)])
def test_a_deadline_ends_the_call_and_leaves_no_timer_or_handler(stuck):
    before = signal.getsignal(SIGNAL)
    with pytest.raises(Hung, match=r"no answer in 0\.05 s"):
        call_with_deadline(0.05, stuck)
    assert set_timer(0, 0) == (0, 0)
    assert signal.getsignal(SIGNAL) == before


def test_an_outer_deadline_still_holds_after_an_inner_one():
    def outer():
        assert call_with_deadline(600, lambda: 42) == 42
        loop()

    with pytest.raises(Hung, match=r"no answer in 0\.2 s"):
        call_with_deadline(0.2, outer)

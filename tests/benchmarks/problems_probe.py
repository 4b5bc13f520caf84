"""Measures for `run.py` how long `diagnose` takes, and whether a check that runs by itself slows stepping."""

import statistics
import time

from support import Rig

FRAMES = 600
_STEPS = 40


def _seconds(rig, commands):
    began = time.perf_counter()
    rig.ok(commands)
    return time.perf_counter() - began


def _step_ms(rig):
    return statistics.median(_seconds(rig, "back 1; step 1") for _ in range(_STEPS)) * 1000


def diagnose_times():
    """Return the seconds of `verify` and of `diagnose`, and the ms of two steps without and with a check."""
    rig = Rig("-m", "pygame.examples.aliens")
    rig.ok(f"step {FRAMES}")
    verify = _seconds(rig, "verify")
    idle = _step_ms(rig)
    rig.session.parts.problems.check(is_automatic=True)
    busy = _step_ms(rig)
    diagnose = _seconds(rig, "diagnose")
    rig.session.close()
    return verify, diagnose, idle, busy

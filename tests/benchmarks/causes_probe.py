"""What `run.py` measures of `whoChanged`, after a minute of aliens."""

import random
import statistics

from history_probe import GAMES, play, timed_ms
from support import Rig

RUN_MS = 60_000
AGES, ROUNDS = (0, 100), 5


def who_changed_times(method):
    """For each of AGES, the median ms to find a change that was made so many frames before the cursor."""
    words, sets = GAMES["aliens"]
    rig = Rig(*words, live=True, sets=[*sets, "s_noSound 1", f"com_rewind {method}"])
    play(rig, RUN_MS, random.Random(1))
    rig.ok("key space up; key left up; key right up; step 2; key left down; step; key left up; key right down; step")
    changed_at = rig.engine.frame
    rig.ok("key right up")
    times = {}
    for age in AGES:
        rig.ok(f"step {changed_at + age - rig.engine.frame}")
        times[age] = statistics.median(timed_ms(rig, "whoChanged player.facing") for _ in range(ROUNDS))
        assert rig.ok("whoChanged player.facing")["frame"] == changed_at
    rig.session.close()
    return times


def causes(report):
    met = []
    for method in ("checkpoints", "snapshot"):
        for age, ms in who_changed_times(method).items():
            met.append(report(f"{method}: `whoChanged` within 1 s, {age} frames back", f"{ms:.0f} ms", ms <= 1000))
    return all(met)

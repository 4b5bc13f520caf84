"""What `run.py` measures of the debugger, with no window."""

import statistics
import time

from history_probe import GAMES, timed_ms
from hosted_probe import game_file
from support import Rig

FRAMES, ROUNDS = 2000, 5
NEVER = {"the demo": "game.player.y > 9000", "aliens": "player.rect.y < 0 and len(aliens) > 3"}
LARGE = {
    "a list": ("list(range(10**6))", "[999900:1000000]"),
    "a dict": ("dict.fromkeys(range(10**6))", "[999900:1000000]"),
    "an array": ("__import__('numpy').zeros((4000, 4000))", "[3900:4000]"),
    "a cycle": ("(ring := [], ring.extend([ring] * 100))[0]", "[0][0]"),
}


def search_speed(name):
    """The median times in ms of a seek through every frame, and of a `when` that finds nothing in them."""
    words, sets = GAMES[name]
    rig = Rig(*words, sets=[*sets, "s_noSound 1"])
    for _ in range(FRAMES // 10):
        rig.ok("key space down; step 5; key space up; step 5")
    assert rig.engine.frame == FRAMES
    checkpoints, rounds = rig.session.parts.history.seeker.checkpoints, []

    def from_the_start(command):
        rig.ok("seek 0")
        checkpoints.drop_after(0)
        return timed_ms(rig, command)

    for _ in range(ROUNDS):
        rounds.append((from_the_start(f"seek {FRAMES}"), from_the_start(f"when {NEVER[name]}")))
    rig.session.close()
    return [statistics.median(side) for side in zip(*rounds, strict=True)]


def opening_times():
    """For each large value, the longer in ms of opening it and opening its last page; and copying it, to compare."""
    with game_file() as game:
        rig, times = Rig(game), {}
        for name, (value, page) in LARGE.items():
            rig.ok(f"eval setattr(Ball, 'large', {value})")
            began = time.perf_counter()
            rig.ok("eval len(list(Ball.large))")
            listing_ms = (time.perf_counter() - began) * 1000
            times[name] = max(timed_ms(rig, f"objects Ball.large{end}") for end in ("", page)), listing_ms
        rig.session.close()
    return times

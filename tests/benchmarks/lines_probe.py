"""What `run.py` measures of going back by lines, and of logs, after a minute of aliens."""

import random
import statistics
from pathlib import Path

from history_probe import GAMES, play, timed_ms
from support import Rig

RUN_MS = 60_000
BACKS, ROUNDS = 40, 3


def _place(rig, text):
    """Return the FILE:LINE of the first line of aliens that has TEXT."""
    (file,) = (file for file in rig.engine.game.sources() if file.endswith("aliens.py"))
    lines = Path(file).read_text("utf-8").splitlines()
    return f"aliens.py:{next(number for number, line in enumerate(lines, 1) if text in line)}"


def line_times(method):
    """The times in ms of each `stepBack`, of each that enters an earlier frame, of `logAt`, and of a plain replay."""
    words, sets = GAMES["aliens"]
    rig = Rig(*words, live=True, sets=[*sets, "s_noSound 1", f"com_rewind {method}"])
    play(rig, RUN_MS, random.Random(1))
    newest = rig.engine.frame
    checkpoints = rig.session.parts.history.seeker.checkpoints
    backs = [timed_ms(rig, "stepBack") for _ in range(BACKS)]
    crossings = []
    for frame in range(newest - 1, newest - 11, -1):
        rig.ok(f"seek {frame}; stepInto")
        crossings.append(timed_ms(rig, "stepBack"))

    def replay_ms():
        """Load the game again and replay every frame, as the log must."""
        rig.ok("seek 1")
        checkpoints.drop_after(-1)
        return timed_ms(rig, "seek 0") + timed_ms(rig, f"seek {newest}")

    def log_ms():
        rig.ok("unlog")
        return timed_ms(rig, f"logAt {_place(rig, 'self.rect.move_ip(self.facing, 0)')} self.rect.x")

    rounds = [(replay_ms(), log_ms()) for _ in range(ROUNDS)]
    values = rig.ok("logs")[0]["values"]
    rig.session.close()
    return backs, crossings, *(statistics.median(side) for side in zip(*rounds, strict=True)), values


def lines(report):
    met = []
    times = {method: line_times(method) for method in ("checkpoints", "snapshot")}
    replaying = times["checkpoints"][2]  # With snapshots, the process that was set aside would spare it the replay.
    for method, (backs, crossings, _, logging, values) in times.items():
        for what, times in (("a line back", backs), ("a line back into the frame before", crossings)):
            figure = f"{statistics.median(times):.0f} ms, and at worst {max(times):.0f} ms"
            met.append(report(f"{method}: {what} within 100 ms", figure, statistics.median(times) <= 100))
        figure = f"{logging / replaying:.2f}x ({logging:.0f} and {replaying:.0f} ms, for {values:,} values)"
        met.append(report(f"{method}: `logAt` within 2x a plain replay", figure, logging <= 2 * replaying))
    return all(met)

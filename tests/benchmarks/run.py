"""`python3 dev.py bench [NAME...]`. The exit status is 1 if a target is missed."""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from causes_probe import causes
from clients_probe import clients
from dap_probe import dap
from debugger_probe import opening_times, search_speed
from engine_probe import attach_costs, config_times, parser_times
from gl_probe import opengl
from history_probe import GAMES, checkpoint_hitch, travel_times
from hosted_probe import LITERALS, frame_times, memory_growth, window_game
from hotspots_probe import hotspots
from lines_probe import lines
from problems_probe import diagnose_times
from pyxel_probe import pyxel
from replay_probe import FRAMES, keeping_costs, replay_times
from snapshot_probe import SNAPSHOT, crowd_times, frame_costs, snapshot_games
from sprites import sprites
from support import own_screen
from tuning_probe import OBJECTS, large_game, slide_times

PROBE = Path(__file__).with_name("window_probe.py")
STARTS = 11


def probe(mode, *words):
    with tempfile.TemporaryDirectory() as home:
        began = time.monotonic()
        environment = {**os.environ, "FRAMESCOPE_HOME": home, "LIBGL_ALWAYS_SOFTWARE": "1"}
        output = subprocess.check_output([sys.executable, "-P", PROBE, mode, *words], env=environment, timeout=300)
    return began, json.loads(output.splitlines()[-1])


def report(what, figure, met):
    print(f"{'ok' if met else 'MISSED':<8}{what}: {figure}")
    return met


def startup():
    rounds = [(probe("empty"), probe("startup")) for _ in range(STARTS + 1)][1:]  # The first only warms the caches.

    def median(side, name):
        return statistics.median(pair[side][1][name] - pair[side][0] for pair in rounds)

    empty, first, ready = median(0, "first_frame"), median(1, "first_frame"), median(1, "ready")
    figure = (
        f"{first / empty:.2f}x an empty GL window ({first:.2f} s and {empty:.2f} s); "
        f"the panels are filled in at {ready / empty:.2f}x ({ready:.2f} s)"
    )
    return report("first frame within 2x", figure, first <= 2 * empty)


def running():
    _, seen = probe("running")
    rate = f"{seen['fps']:.1f} run, {seen['shown_fps']:.1f} shown at {seen['picture']}"
    rest = f"{seen['paused_cpu']:.2%} of one core, {seen['paused_cpu'] / seen['cpu']:.4f}x what running uses"
    return all(
        [
            report("60 FPS with eight panels on screen", rate, min(seen["fps"], seen["shown_fps"]) >= 60),
            report("under 1% CPU while paused", rest, seen["paused_cpu"] < 0.01),
        ]
    )


def parsers():
    met = [
        report(
            f"{what} in linear time",
            f"{ten / one:.1f}x for 10x the text ({one:.3f} s and {ten:.3f} s)",
            ten < 15 * one,
        )
        for what, (one, ten) in parser_times().items()
    ]
    return all(met)


def configs():
    met = [
        report(
            f"{what} in linear time",
            f"{ten / one:.1f}x for 10x the cvars ({one:.2f} s and {ten:.2f} s)",
            ten <= 10 * one,
        )
        for what, (one, ten) in config_times().items()
    ]
    return all(met)


def attach():
    costs = attach_costs()
    alone = costs.pop("not listening")
    met = [
        report(
            what,
            f"{cost / alone:.2f}x the CPU of not listening ({cost:.2f} and {alone:.2f} ms a frame)",
            cost < most * alone,
        )
        for (what, cost), most in zip(costs.items(), (1.15, 1.15, float("inf")), strict=True)
    ]
    return all(met)


def hosted_frame(*settings, **how):
    """The ratio of the median start, and that as a figure."""
    starts = frame_times(*settings, **how)
    (bare, ours), ratios = starts[len(starts) // 2], [ours / bare for bare, ours in starts]
    spread = f"{len(starts)} starts from {ratios[0]:.2f}x to {ratios[-1]:.2f}x"
    return ours / bare, f"{ours / bare:.3f}x ({ours:.2f} and {bare:.2f} ms; {spread})"


def hosted():
    ratio, figure = hosted_frame("com_historyMB 0")
    with window_game() as game:
        _, seen = probe("hosted", game)
    # In a process of its own, since this one would grow into the room that earlier benchmarks have left.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        growth = pool.apply(memory_growth)
    grown = ", ".join(f"{who} {megabytes:+.1f} MB" for who, megabytes in growth.items())
    return all(
        [
            report("a 4 ms frame within 1.15x", figure, ratio <= 1.15),
            report(
                "58 FPS at 1280x720", "{fps:.1f} run, {shown_fps:.1f} shown".format(**seen), min(seen.values()) >= 58
            ),
            report("level memory over 100,000 frames", grown, max(growth.values()) < 5),
        ]
    )


def history():
    ratio, figure = hosted_frame()
    met = [report("a 4 ms frame with history and the profiler within 1.2x", figure, ratio <= 1.2)]
    print(f"{'':<8}2,000 sprites and no checkpoints: {hosted_frame('com_historyMB 0', balls=2000)[1]}")
    print(f"{'':<8}a control, with both games bare: {hosted_frame(is_control=True)[1]}")
    for size in ((640, 480), (1920, 1080)):
        near, usual = checkpoint_hitch(size)
        figure = f"{near / usual:.2f}x the usual frame ({near:.1f} and {usual:.1f} ms)"
        met.append(report("no hitch from a checkpoint at {}x{}".format(*size), figure, near < 1.5 * usual))
    for name, game in GAMES.items():
        met += travel(name, *game)
    return all(met)


def travel(name, words, sets):
    frames, backs, seeks, megabytes, busy_ms = travel_times(words, sets)
    met = []
    for what, times, most in (("a step back", backs, 50), (f"a seek in {frames:,} frames", seeks, 500)):
        median, worst = statistics.median(times), max(times)
        figure = f"median {median:.0f} ms; worst {worst:.0f} ms, {worst / busy_ms:.4f}x the run's own frame times"
        met.append(report(f"{name}: {what} within {most} ms", figure, worst <= most))
    return [*met, report(f"{name}: checkpoints within 512 MB", f"{megabytes:.0f} MB", megabytes <= 512)]


def snapshots():
    met = []
    with snapshot_games() as games:
        for name, (words, sets) in games.items():
            met += travel(name, words, [*sets, SNAPSHOT])
            kept, forked = frame_costs(words, sets)
            figure = f"{kept / forked:.2f}x ({kept:.2f} and {forked:.2f} ms)"
            met.append(report(f"{name}: a frame within 1.1x of one with forks", figure, kept <= 1.1 * forked))
    take_ms, usual, longest, backs, megabytes = crowd_times()
    figure = f"the longest frame is {longest:.0f} ms and the usual {usual:.1f} ms; a snapshot takes {take_ms:.0f} ms"
    met.append(report("100,000 objects: no snapshot is a hitch", figure, longest < take_ms))
    later = statistics.median(backs[1:])
    print(f"{'':<8}the first step back {backs[0]:.0f} ms, later ones {later:.0f} ms; {megabytes:.0f} MB")
    return all(met)


def replay():
    met = [
        report(
            f"{name}: batches make a replay of {FRAMES:,} frames quicker",
            f"{batched / single:.2f}x the processor time ({batched:.2f} and {single:.2f} s; {how})",
            batched < single,
        )
        for name, (single, batched, how) in replay_times().items()
    ]
    for name, (cost, share, size) in keeping_costs().items():
        figure = f"{cost:.1%}; {share:.0%} of the frames are kept, at {size / 1000:.0f} KB each"
        met.append(report(f"{name}: keeping pictures takes at most 3% of a frame", figure, cost <= 0.03))
    return all(met)


def debugger():
    met = []
    with window_game() as game:
        for name, words in (("the demo", []), ("a pygame game", [game])):
            without, used = probe("debugging", *words)[1].values()
            figure = f"{used - without:+.2f} ms, {used / without:.3f}x ({used:.1f} and {without:.1f} ms)"
            met.append(report(f"{name}: p99 frame time grows by under 1 ms", figure, used - without < 1))
    for name in GAMES:
        bare, searching = search_speed(name)
        figure = f"{bare / searching:.2f}x ({searching:.0f} and {bare:.0f} ms)"
        met.append(report(f"{name}: `when` at 0.8x the speed of a replay", figure, bare >= 0.8 * searching))
    for name, (opening, listing) in opening_times().items():
        figure = f"{opening:.0f} ms, {opening / listing:.1f}x going through it once"
        met.append(report(f"{name} opens within 100 ms", figure, opening < 100))
    return all(met)


def tuning():
    idle, _ = hosted_frame("com_historyMB 0")
    full, figure = hosted_frame("com_historyMB 0", step=LITERALS)
    figure = f"{full / idle:.3f}x; against the bare game it is {figure}"
    met = [report("a frame full of literals within 1.03x of one with none", figure, full <= 1.03 * idle)]
    with large_game() as game:
        seen = probe("numbers", game, "+pause")[1]
        first, usual, has_shown = slide_times(game)
    for what, name in (("opens", "opening"), ("searches", "searching")):
        figure = f"{seen[name]:.0f} ms"
        met.append(report(f"with {seen['count']:,} numbers the panel {what} within 100 ms", figure, seen[name] < 100))
    figure = f"{usual:.0f} ms to reach {OBJECTS:,} objects; the first move takes {first:.0f} ms"
    return all([*met, report("a slider's move shows in the next frame", figure, has_shown)])


def problems():
    verify, diagnose, idle, busy = diagnose_times()
    figure = f"{diagnose / verify:.1f}x ({diagnose:.2f} s and {verify:.2f} s)"
    met = report("diagnose within 5x of verify", figure, diagnose <= 5 * verify)
    figure = f"{busy / idle:.2f}x ({busy:.0f} ms and {idle:.0f} ms)"
    return report("a check that runs by itself slows stepping by at most 1.2x", figure, busy <= 1.2 * idle) and met


def main():
    benchmarks = {
        each.__name__: each for each in (startup, running, parsers, configs, attach, hosted, history, debugger, tuning)
    }
    benchmarks |= {"snapshots": snapshots, "replay": replay}
    benchmarks["causes"] = lambda: causes(report)
    benchmarks["clients"] = lambda: clients(report)
    benchmarks["dap"] = lambda: dap(report)
    benchmarks["hotspots"] = lambda: hotspots(report)
    benchmarks["lines"] = lambda: lines(report)
    benchmarks["opengl"] = lambda: opengl(report)
    benchmarks["pyxel"] = lambda: pyxel(report)
    benchmarks["problems"] = problems
    benchmarks["sprites"] = lambda: sprites(report)
    if unknown := set(sys.argv[1:]) - set(benchmarks):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are: {', '.join(benchmarks)}")
    os.environ.pop("PYTHONHASHSEED", None)
    with own_screen(), tempfile.TemporaryDirectory() as home:
        os.environ["FRAMESCOPE_HOME"] = home
        met = [benchmarks[name]() for name in sys.argv[1:] or benchmarks]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())

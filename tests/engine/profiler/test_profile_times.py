"""Profiles rank costs correctly, and lasting slowdowns are found. Costs that are compared differ several times over."""

import json
import os

import numpy as np
import pytest
from marks import IS_WINDOWS
from support import ROOT, hosted, results
from timed_games import each_kind, walker

from framescope.engine.probe.timer.system import SIGNAL
from framescope.engine.profiler.profiles import build_profile
from framescope.engine.profiler.slowdowns import slow_stretches
from framescope.engine.profiler.spikes import blame

STALL = """
import time
def stall(ms):
    until = time.thread_time() + ms / 1000
    while time.thread_time() < until: 7**3000
"""


def nodes(tree):
    yield tree
    for child in tree["children"]:
        yield from nodes(child)


def slowdowns_among(spikes):
    """Leave out the single spikes, which a busy machine may add."""
    return [spike for spike in spikes if "last_frame" in spike]


def find(tree, name):
    return next(node for node in nodes(tree) if node["name"] == name)


def game_running(line, header=""):
    """Return the source of a pygame game that runs LINE in each frame."""
    return hosted(f"pygame.event.get()\n{line}\npygame.display.flip()\nclock.tick(60)", header)


def test_what_follows_a_built_in_method_is_not_shown_inside_it(start):
    header = STALL + "dot = pygame.Surface((2, 2))\ndef think(): stall(20)"
    rig = start(game_running("screen.fill(0)\nthink()\nfor _ in range(200): screen.blit(dot, (0, 0))", header))
    tree = rig.ok("step 5; profile 3 traced")
    calls = {node["name"]: node for node in find(tree, "<module>")["children"]}
    assert calls["Surface.fill"]["children"] == []
    assert calls["Surface.blit"]["calls"] == 200
    assert calls["think"]["ms"] > 0.8 * tree["ms"]


@each_kind
def test_many_cheap_calls_do_not_outrank_one_costly_call(start, kind):
    scale = 6 if IS_WINDOWS else 1  # `cheap` must last for several of the timer's steps.
    header = f"""
        import time, zlib
        data = bytes(range(256)) * 1000
        def cheap():
            for _ in range({20_000 * scale}): data.isupper()
        def costly():
            for _ in range(repeats): zlib.compress(data)
        def cost(function):
            began = time.thread_time()
            function()
            return time.thread_time() - began
        data, repeats = b"a" + data, {8 * scale}
        """
    rig = start(walker(kind, "cheap(); costly()", header))
    assert rig.ok("step 5; eval min(map(cost, [costly] * 3)) > 3 * min(map(cost, [cheap] * 3))")
    tree = rig.ok("profile 4 traced")
    assert find(tree, "costly")["ms"] > 1.5 * find(tree, "cheap")["ms"] > 0
    assert find(tree, "bytes.isupper")["calls"] == 20_000 * scale
    assert find(tree, "compress")["calls"] == 8 * scale


@each_kind
def test_an_operator_at_the_end_of_a_function_is_not_charged_to_the_next_call(start, kind):
    header = """
        things = list(range(500_000))
        def search(): return -1 in things
        def check(): return search()
        def trivial(): pass
        """
    tree = start(walker(kind, "check(); trivial(); search(); abs(n)", header)).ok("step 5; profile 4 traced")
    searches = [node["ms"] for node in nodes(tree) if node["name"] == "search"]
    assert len(searches) == 2
    assert sum(searches) > 0.6 * tree["ms"]
    assert find(tree, "trivial")["ms"] + find(tree, "abs")["ms"] < 0.1 * tree["ms"]


def test_a_function_with_no_call_and_no_loop_gets_its_time(start):
    header = "def physics(x):\n" + "    x = x * 0.9 + x / 7 - 1.5\n" * 40 + "def trivial(x): pass"
    tree = start(game_running("for _ in range(3000): physics(1.0); trivial(1.0)", header)).ok(
        "step 5; profile 4 traced"
    )
    assert find(tree, "physics")["ms"] > max(0.4 * tree["ms"], 3 * find(tree, "trivial")["ms"])


@pytest.mark.parametrize("how", ["signal", "thread"])
def test_a_game_that_cannot_be_sampled_by_signal_still_has_times(start, how):
    header = STALL + "import signal, threading\ndef think(): stall(20)\ndef trivial(): pass\n"
    if how == "signal":
        source = game_running("trivial(); think()", header + f"signal.signal({SIGNAL}, lambda *_: 1 / 0)")
    else:
        source = game_running("trivial(); think()", header).replace("while True:", "def loop():\n  while True:")
        source += "\nthread = threading.Thread(target=loop)\nthread.start()\nthread.join()"
    tree = start(source).ok("step 4; profile 3 traced")
    assert find(tree, "think")["ms"] > max(10, 0.7 * tree["ms"])


def test_replays_whose_samples_came_late_give_way_to_the_others_or_else_to_the_tracer():
    def traced(parent, name, own):
        times = {"waited": 0, "at_most": own, "own": own, "long_tails": 0, "other_tails": 0}
        return {"parent": parent, "key": (name, "game.py", 1), "kind": "function", "offsets": [], "calls": 1, **times}

    def sampled(name):
        return {"stack": [(name, "game.py", 1, 0)], "is_inside_ours": False, "seconds": 0.004}

    def times(*replays):
        trace = {"nodes": [traced(-1, "", 0), traced(0, "think", 0.006), traced(0, "draw", 0.002)], "is_whole": True}
        profile = build_profile([{"calls": calls} for calls in (*replays, trace)])
        return {node["name"]: node["ms"] for node in profile.tree["children"]}, profile.is_sampled

    late = {"samples": [], "unsampled": 0.004, "lateness": 0.0039}
    on_time = {"samples": [sampled("think"), sampled("draw")], "unsampled": 0, "lateness": 0}
    assert times(late, on_time) == ({"think": 4, "draw": 4}, True)
    assert times(late, late) == ({"think": 3, "draw": 1}, False)


LOADER = """
    import os
    pygame.image.save(pygame.Surface((900, 900)), "tile.png")
    def load():
        for _ in range(4): pygame.image.load("tile.png")
        pygame.font.Font(None, 20).render("0", True, "white")
        open(__file__).close()
        os.path.exists("a")
    def ask_the_time():
        for _ in range(1000): pygame.time.get_ticks(); time.monotonic(); time.time()
    """


def test_hooked_functions_have_their_own_names_and_none_of_our_time(start):
    rig = start(game_running("load(); ask_the_time()", LOADER))
    tree = rig.ok("step 5; profile 5 traced")
    loads = {node["name"]: node for node in find(tree, "load")["children"]}
    assert {"pygame.image.load", "Font", "Font.render", "open", "exists"} <= loads.keys()
    assert loads["pygame.image.load"]["calls"] == 4
    assert loads["pygame.image.load"]["children"] == []
    asked = {node["name"]: node["calls"] for node in find(tree, "ask_the_time")["children"]}
    assert asked == {"pygame.time.get_ticks": 1000, "time.monotonic": 1000, "time.time": 1000}
    assert loads["pygame.image.load"]["ms"] > find(tree, "ask_the_time")["ms"]
    assert str(ROOT / "engine") not in json.dumps(tree)


def test_hints_have_real_times(start):
    hints = start(game_running("load()", LOADER)).ok("step 5; hints")
    assert next(hint["ms"] for hint in hints if hint["kind"] == "image loaded every frame") > 0.05


def test_a_spike_inside_a_hook_shows_none_of_the_library_code_that_the_hook_calls(start):
    line = "n += 1\nif n == 9: [open(__file__).close() for _ in range(4000)]"
    tree = start(game_running(line, "n = 0")).ok("step 10; profile 9 sampled")
    assert {os.path.basename(node["file"]) for node in nodes(tree)} == {"", "game.py"}


@each_kind
def test_a_lasting_slowdown_is_reported_as_one_and_is_kept_in_a_recording(start, kind):
    rig = start(walker(kind, "crawl()", STALL + "def crawl(): stall(26 * (n > 20))"))
    (slowdown,) = slowdowns_among(rig.ok("step 50; saveRecording run.fsrec; spikes"))
    assert (slowdown["frame"], slowdown["last_frame"]) == (21, 50)
    assert slowdown["ms"] >= 25
    assert slowdown["cause"].startswith("over budget since frame 21, mostly in stall (game.py:")
    rig.ok("seek 20")
    found = rig.ok("nextSpike")
    assert found == slowdown
    assert rig.engine.frame == 21
    (replayed,) = slowdowns_among(results("game.py", "--replay", "run.fsrec", "+spikes")[-1])
    assert replayed["cause"] == "over budget since frame 21"


def test_slow_frames_within_a_long_budget_are_no_slowdown(start):
    rig = start(game_running("stall(20)", STALL).replace("tick(60)", "tick(1)"))
    spikes = rig.ok("step 20; saveRecording run.fsrec; spikes")
    replayed_spikes = results("game.py", "--replay", "run.fsrec", "+spikes")[-1]
    assert slowdowns_among(spikes + replayed_spikes) == []


@pytest.mark.parametrize(
    ("times", "stretches"),
    [
        ([(100, 5)], []),
        ([(50, 5), (10, 40), (50, 5)], []),
        ([(50, 5), (30, 40), (50, 5), (20, 40)], [(50, 79), (130, 149)]),
        ([(50, 5), (30, 17), (20, 15), (30, 17)], [(50, 129)]),
        ([(1, 5), (1, 40)] * 50, []),
    ],
    ids=["quick", "a short burst", "two slowdowns", "a dip just under the budget", "every other frame"],
)
def test_only_a_long_stretch_over_the_budget_is_a_slowdown(times, stretches):
    ms = np.concatenate([np.full(count, frame_ms, np.float32) for count, frame_ms in times])
    assert slow_stretches(ms, np.full(len(ms), 16, np.float32)) == stretches


def test_a_stall_at_the_start_of_a_long_frame_is_not_blamed_on_the_usual_work(start):
    header = STALL + "n = 0\ndef work(): stall(40)\n"
    header += "def save():\n    until = time.thread_time() + 0.036\n    while time.thread_time() < until: 7**3000"
    rig = start(game_running("n += 1\nif n == 12: save()\nwork()", header).replace("tick(60)", "tick(5)"))
    assert [spike["cause"].split()[0] for spike in rig.ok("step 14; spikes") if spike["frame"] == 12] == ["save"]


def test_a_spike_with_no_samples_has_no_guessed_cause():
    cost = {"own": 40, "usual": 1, "tree": {"name": "", "file": "", "ms": 40, "children": []}}
    assert blame(cost, ()).startswith("not known")


@each_kind
def test_neither_profiling_nor_the_replay_that_leads_to_it_is_a_hang(start, kind):
    header = STALL + "def trivial(): pass"
    rig = start(walker(kind, "if n == 2: stall(400)\nif n == 3: [trivial() for _ in range(300_000)]", header))
    tree = rig.ok("step 3; set com_hangSeconds 0.25; profile 3 traced")
    assert find(tree, "trivial")["calls"] == 300_000
    assert rig.engine.state == "paused"
    assert rig.engine.frame == 3


def test_a_profile_says_when_the_replay_was_far_quicker_than_the_frame(start):
    header = "import subprocess, sys\nn = 0\nSLEEP = [sys.executable, '-c', 'import time; time.sleep(0.3)']"
    rig = start(game_running("n += 1\nif n == 3: subprocess.run(SLEEP)", header))
    assert "Where the rest went is not known" in rig.ok("step 4; profile 3 traced")["note"]

"""Spikes are found and blamed on their cause, and sampling them does not disturb the game.

The stalls are measured in processor time, which neither the virtual clock nor a busy machine changes.
"""

import gc
import json
import sys

import pytest
from marks import needs_posix
from support import ROOT, headless, hosted, native, results
from timed_games import each_kind, walker

from framescope.engine.probe.profiling import meter
from framescope.engine.probe.profiling.usage import Usage
from framescope.engine.probe.timer.system import SIGNAL
from framescope.engine.target.queries import TimingsQuery

STALLS = """
    import gc, time
    def stall(ms):
        until = time.thread_time() + ms / 1000
        while time.thread_time() < until: 7**3000
    def autosave():
        until = time.thread_time() + 0.04
        while sum([1 for _ in range(99)]) and time.thread_time() < until: pass
    def collect():
        gc.callbacks.append(slow := lambda phase, _: phase == "start" and stall(40))
        gc.collect(0)
        gc.callbacks.remove(slow)
    def nap():
        time.sleep(0.04)
    """


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


def find(tree, name):
    """Return the first node of TREE that has NAME, or None."""
    if tree["name"] == name:
        return tree
    for child in tree["children"]:
        if found := find(child, name):
            return found
    return None


@each_kind
def test_a_stall_every_two_seconds_is_named_on_its_frames_and_told_from_the_collector(write, kind):
    source = walker(kind, "if n % 125 == 0: autosave()\nif n == 200: collect()\nif n == 300: nap()", STALLS)
    *_, spikes, _, after_scrubbing = results(write(source), "+step 510", "+spikes", "+seek 9; step 400", "+spikes")
    saving = f"autosave (game.py:{line_of(source, 'while sum')})"
    assert [(spike["frame"], spike["cause"], spike["period_ms"], spike["period_frames"]) for spike in spikes] == [
        (125, saving, 2000, 125),
        (200, "the garbage collector", None, None),
        (250, saving, 2000, 125),
        (300, f"nap (game.py:{line_of(source, 'time.sleep')})", None, None),
        (375, saving, 2000, 125),
        (500, saving, 2000, 125),
    ]
    assert after_scrubbing == spikes


@pytest.mark.parametrize(
    "source",
    [
        walker("native"),
        walker("pygame"),
        hosted("pygame.event.get()\npygame.display.flip()\ntime.sleep(0.05)"),
        hosted("pygame.event.get()\npygame.display.flip()\nn += 1\nif n > 20: pygame.time.wait(50)", "n = 0"),
    ],
    ids=["native", "pygame", "paced by sleep", "paced from frame 21"],
)
def test_a_clean_game_has_no_spikes(write, source):
    assert results(write(source), "+step 200", "+spikes")[-1] == []


@each_kind
def test_a_spike_is_sampled_any_frame_can_be_traced_and_each_says_which(start, kind):
    source = walker(kind, "if n == 7: autosave()\nfor _ in range(5): stall(0)", STALLS)
    rig = start(source)
    before = rig.ok("step 20; hash")
    sampled = rig.ok("profile 7")
    traced = rig.ok("profile 7 traced")
    current = rig.ok("profile")
    assert (sampled["frame"], sampled["method"]) == (7, "sampled")
    assert (traced["frame"], traced["method"]) == (7, "traced")
    assert (current["frame"], current["method"]) == (20, "traced")
    assert find(sampled, "autosave")["line"] == line_of(source, "while sum")
    assert find(current, "stall")["calls"] == 5
    assert find(current, "autosave") is None
    assert find(traced, "autosave")["calls"] == 1
    assert str(ROOT / "engine") not in json.dumps(traced)
    assert rig.engine.frame == 20
    assert rig.ok("hash") == before
    assert rig.ok("verify") is None
    assert "from 1 to 20" in rig.fails("profile 21")
    assert "no samples" in rig.fails("profile 0 sampled")


def autosave_spikes(spikes):
    return [spike for spike in spikes if "autosave" in spike["cause"]]


@each_kind
def test_spikes_can_be_visited_are_recorded_and_disappear_once_fixed(start, kind, write):
    source = walker(kind, "if n in (5, 12): autosave()", STALLS)
    rig = start(source)
    spikes = autosave_spikes(rig.ok("step 20; saveRecording run.fsrec; spikes"))
    recorded = results("game.py", "--replay", "run.fsrec", "+spikes")[-1]
    assert autosave_spikes(recorded) == spikes
    visited = [rig.do("nextSpike").frame for _ in recorded]
    assert 12 in visited
    first = rig.engine.original_timing(12)
    rig.ok("seek 0; step 12; seek 13")
    assert rig.query(TimingsQuery())[11] == first
    assert first.work_ms >= 39
    write(source.replace("+ 0.04", "+ 0"))
    rig.ok("seek 8; reload; seek 20")
    assert [spike["frame"] for spike in autosave_spikes(rig.ok("spikes"))] == [5]


def test_each_frame_is_split_into_its_parts(start):
    loop = """
        pygame.event.get()
        stall(1)
        for _ in range(5): draw_all()
        if (n := n + 1) == 90: collect()
        pygame.display.flip()
        """
    rig = start(hosted(loop, STALLS + "n = 0\n    def draw_all(): stall(1)"))
    rig.ok("step 100")
    last = rig.engine.original_timing(100)
    assert last.render_ms > last.update_ms > 0
    assert last.present_ms > 0
    assert rig.engine.original_timing(90).gc_ms >= 40


def test_a_partial_update_is_part_of_its_frames_time(start):
    header = "screen = pygame.display.set_mode((1920, 1080))"
    rig = start(hosted("pygame.event.get()\npygame.display.update((0, 0, 4, 4))\nclock.tick(50)", header))
    rig.ok("step 5")
    assert all(0 < timing.present_ms < timing.work_ms for timing in rig.query(TimingsQuery()))


def test_zones_and_counters_reach_the_profile_and_the_trace(start, tmp_path):
    body = """
        framescope_api = 3
        def frame(self, engine):
            with engine.zone("physics"):
                with engine.zone("<walls>"):
                    stall(40 * (engine.frame == 4))
            engine.counter("enemies", engine.frame * 2)
        """
    rig = start(native(body, STALLS))
    for tree in (rig.ok("step 9; profile 4"), rig.ok("profile 4 traced")):
        assert find(find(find(tree, "physics"), "<walls>"), "stall")
    events = json.loads((tmp_path / rig.ok("exportTrace t.json")).read_text())["traceEvents"]
    counters = {event["name"] for event in events if event["ph"] == "C"}
    assert {"physics ms", "enemies", "memory MB", "Python objects"} <= counters
    assert [event["args"]["value"] for event in events if event["name"] == "enemies"] == list(range(2, 20, 2))
    for track in (1, 2, 3):  # Perfetto drops a slice that overlaps another and is not inside it.
        slices = [event for event in events if event["ph"] == "X" and event["tid"] == track]
        spans = [(event["ts"], event["ts"] + event["dur"]) for event in slices]
        assert len(spans) > 3
        assert not [(one, other) for one in spans for other in spans if one[0] < other[0] < one[1] < other[1]]


@pytest.mark.parametrize("call", ["zone(3)", "counter('a', 'b')", "counter('a', float('nan'))"])
def test_a_bad_zone_or_counter_is_the_games_error(start, call):
    assert "ValueError" in start(native(f"def frame(self, engine): engine.{call}")).fails("step")


def test_instances_can_be_counted_over_time(start):
    rig = start(walker("pygame", "shots.append(Shot())", "class Shot: pass\nshots = []"))
    assert rig.ok("step 6; when _count(Shot) == 4") == 4


@each_kind
def test_a_slow_frame_at_the_bottom_of_a_deep_stack_is_sampled_and_ends(write, kind):
    header = "import sys\n    sys.setrecursionlimit(30_000)\n    def dive(left): dive(left - 1) if left else stall(200)"
    *_, spikes = results(write(walker(kind, "if n == 40: dive(20_000)", STALLS + header)), "+step 45", "+spikes")
    assert [spike["cause"].split()[0] for spike in spikes if spike["frame"] == 40] == ["dive"]


def test_the_collector_is_not_blamed_for_time_that_other_programs_took(monkeypatch, request):
    now = [Usage(real=1.0, on_processor=0.0, in_kernel=0.0, blocks=0)]
    monkeypatch.setattr(meter, "usage", lambda: now[0])
    monkeypatch.setattr(meter, "perf_counter", lambda: now[0].real)
    timer = meter.Meter(meter.INSIDE_ENGINE)
    request.addfinalizer(timer.close)

    def be_interrupted(phase, _):
        if phase == "start":
            now[0] = now[0]._replace(real=1.3, on_processor=0.01)

    timer.begin(1)
    timer.alarm.stop()
    gc.callbacks.append(be_interrupted)
    gc.collect(0)
    gc.callbacks.remove(be_interrupted)
    now[0] = now[0]._replace(real=1.39, on_processor=0.1)
    cost = timer.end()
    assert (cost["own"], cost["gc"]) == pytest.approx((100, 10))


@each_kind
def test_a_sample_does_not_push_a_game_over_the_recursion_limit(write, kind):
    header = """
    def room(depth=0):
        try: return room(depth + 1)
        except RecursionError: return depth
    def dive(left): dive(left - 1) if left else stall(30)
    """
    source = walker(kind, "if n == 1: global most; most = room()\nif n == 40: dive(most - 3)", STALLS + header)
    assert results(write(source), "+step 45", "+status")[-1]["state"] == "paused"


def test_a_game_that_uses_the_alarm_keeps_it(start):
    header = STALLS + f"import signal\n    rang = []\n    signal.signal({SIGNAL}, lambda *_: rang.append(1))"
    rig = start(hosted("pygame.event.get()\nstall(5)\npygame.display.flip()\nclock.tick(50)", header))
    assert rig.ok("step 10; eval rang") == []


def counting_game(line, header=""):
    """Return the source of a pygame game that counts its frames in `n`, and runs LINE in each."""
    return hosted(
        f"pygame.event.get()\nn += 1\n{line}\npygame.display.flip()\nclock.tick(50)", STALLS + "n = 0\n" + header
    )


def test_a_handler_that_is_set_in_the_middle_of_a_frame_gets_none_of_our_alarms(start):
    line = f"if n == 9: before = signal.signal({SIGNAL}, lambda *_: rang.append(1)); stall(30)"
    rig = start(counting_game(line, "    import signal; rang = []"))
    assert rig.ok("step 12; eval [rang, before == signal.SIG_DFL]") == [[], True]


@needs_posix("`exec` that keeps the process")
def test_a_program_that_the_game_execs_inherits_no_alarm(write, tmp_path):
    program = f"import signal; open({str(tmp_path / 'timer')!r}, 'w').write(str(signal.getitimer(signal.ITIMER_REAL)))"
    line = f"if n == 9: os.execl(sys.executable, sys.executable, '-c', {program!r})"
    headless(write(counting_game(line, "    import os, sys")), "+step 12")
    assert (tmp_path / "timer").read_text() == "(0.0, 0.0)"


@needs_posix("signal that interrupts a system call")
def test_a_read_in_c_is_not_interrupted_by_a_sample(start):
    line = (
        "if n == 9: child = Popen('sleep .05; echo', shell=True, stdout=-1); got = read(child.stdout.fileno(), to, 1)"
    )
    header = "    from ctypes import *; from subprocess import Popen; read, to = CDLL(None).read, c_buffer(1)"
    assert start(counting_game(line, header)).ok("step 12; eval got") == 1


@pytest.mark.parametrize(
    ("line", "spike_count"),
    [
        ("if n in (20, 23, 50): pygame.time.wait(500)", 3),
        ("pygame.time.wait(500 if n == 40 else 1)", 1),
        ("pygame.time.wait(1)\nif n == 40: pygame.time.wait(500)", 1),
        ("if n == 40: stall(40); raise SystemExit", 0),
    ],
    ids=["soon again", "on a line that always waits a little", "beside such a line", "quitting"],
)
def test_each_unusual_wait_is_a_spike_but_the_last_frame_is_not(start, line, spike_count):
    rig = start(counting_game(line))
    rig.do("step 70")
    spikes = rig.ok("spikes")
    if sys.platform != "linux":  # Only Linux leaves out the time of other programs, which may slow any frame.
        spikes = [spike for spike in spikes if spike["frame"] in (20, 23, 40, 50)]
    assert len(spikes) == spike_count
    assert all(spike["ms"] > 400 for spike in spikes)


def test_a_games_pacing_is_no_spike_after_a_seek(start):
    rig = start(hosted("pygame.event.get()\npygame.display.flip()\ntime.sleep(0.05)"), sets=["com_rewind restart"])
    assert rig.ok("step 40; seek 10; seek 40; step; spikes") == []


def test_there_is_nothing_to_profile_before_the_first_frame(start):
    rig = start(walker("native"))
    assert "step a frame first" in rig.fails("profile")
    assert "from 1 to 1, got 0" in rig.fails("step; profile 0")

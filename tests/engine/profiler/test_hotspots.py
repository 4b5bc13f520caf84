"""`hotspots` gives true figures for games whose costs are known. Costs that are compared differ several times over."""

import os
import sys
from pathlib import Path

import pytest
from attached import Attached
from marks import IS_WINDOWS
from support import ROOT, free_port, hosted
from timed_games import each_kind, look, walker

from framescope.engine.probe.source.instrument import source_digest
from framescope.engine.profiler import line_times
from framescope.engine.profiler.queries import HotspotsQuery, LineTimesQuery

COSTS = (
    """
things = [0] * 100_000
def search():
    found = -1 in things  # the search
    abs(1)  # after the search
    return found
def tail():
    return -1 in things
def trivial(): pass
def often():
    for _ in range(3): tail(); trivial()
def physics(x):
"""
    + "    x = x * 0.9 + x / 7 - 1.5\n" * 40
)
MOST_FOR_THREE_TIMES = 6 if sys.platform == "linux" else 30  # Only Linux leaves out the time of other programs.
# The game's own clock is virtual, but the time that its thread has used is not.
STALL = """
import time
def stall(ms):
    until = time.thread_time() + ms / 1000
    while time.thread_time() < until: pass
def think(): stall(6)
def save(): stall(20)
def descend(depth): descend(depth - 1) if depth else stall(3)
"""


def by_name(rows):
    return {row["function"]: row for row in rows}


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux leaves out the time that other programs take.")
@each_kind
def test_the_figures_are_the_means_of_known_costs(start, kind):
    source = walker(kind, "think(); descend(5)\nif n % 10 == 0: save()", STALL)
    rows = start(source).ok("step 25; hotspots 6 25")
    times = by_name(rows)
    assert rows[0]["function"] == "stall"
    assert rows == sorted(rows, key=lambda row: -row["self_ms"])
    expected = {"think": 6, "descend": 3, "save": 2, "stall": 11, "update": 11}
    for name, ms in expected.items():  # The benchmark holds them closer, on a machine that is not busy.
        assert ms / 2 < times[name]["total_ms"] < ms * 3, name
    assert times["think"]["self_ms"] < times["think"]["total_ms"] / 4
    assert (times["think"]["file"], times["think"]["line"]) == (
        os.path.abspath("game.py"),
        line_of(source, "def think"),
    )


@each_kind
def test_time_goes_to_the_line_that_took_it_though_python_samples_later(start, kind):
    # Windows samples a quarter as often, and counts other programs' time too, which only a longer frame evens out.
    costs = COSTS.replace("100_000", "800_000") if IS_WINDOWS else COSTS
    source = walker(kind, "search(); often()\nif n > 20: [physics(1.0) for _ in range(600)]", costs)
    rig = start(source)
    times = by_name(rig.ok("step 40; hotspots 3 20"))
    assert 1.5 < times["tail"]["self_ms"] / times["search"]["self_ms"] < MOST_FOR_THREE_TIMES
    assert times["often"]["self_ms"] < 0.1 * times["often"]["total_ms"]
    assert times["search"]["busiest_line"] == line_of(source, "# the search")
    lines = {row["line"]: row["self_ms"] for row in rig.ok("hotLines") if row["file"].endswith("game.py")}
    assert lines[line_of(source, "# the search")] > 10 * lines.get(line_of(source, "# after the search"), 0)
    assert "physics" not in times

    physics = by_name(rig.ok("compareHotspots 21 40"))["physics"]
    assert physics["before_total_ms"] == 0
    callers = [row for row in rig.query(HotspotsQuery()).rows if row.time.function.endswith(("update", "<listcomp>"))]
    assert physics["self_ms"] > (3 if sys.platform == "linux" else 1) * sum(row.time.self_ms for row in callers)


def test_blits_and_loads_count_but_our_hooks_and_virtual_waits_do_not(start):
    header = """
        import wave
        screen = pygame.display.set_mode((1200, 900))
        veil = pygame.Surface((1200, 900), pygame.SRCALPHA); veil.fill((9, 9, 9, 99))
        pygame.image.save(veil.subsurface((0, 0, 500, 500)), "tile.png")
        with wave.open("long.wav", "wb") as file:
            file.setparams((1, 2, 22050, 0, "NONE", "")); file.writeframes(bytes(40_000))
        def once(): screen.blit(veil, (0, 0))
        def four_times():
            for _ in range(4): screen.blit(veil, (0, 0))
        def load(): pygame.image.load("tile.png")
        def listen(): pygame.mixer.Sound("long.wav")
        def rest(): time.sleep(0.5); pygame.time.wait(500)
        def ask(): pygame.event.get(); pygame.time.get_ticks(); pygame.mouse.get_pos()
        def show(): pygame.display.flip()
        """
    rows = start(hosted("ask(); once(); four_times(); load(); listen(); show(); rest()", header)).ok(
        "step 24; hotspots"
    )
    ms = dict.fromkeys(("rest", "show", "ask"), 0) | {row["function"]: row["self_ms"] for row in rows}
    assert ms["four_times"] > ms["once"]  # The benchmark has the ratio, which depends on the caches.
    assert min(ms["load"], ms["listen"], ms["once"]) > 4 * max(ms["rest"], ms["show"], ms["ask"])
    assert not any(row["file"].startswith(str(ROOT / "engine")) for row in rows)


def test_a_coarse_timer_leaves_the_dividing_to_the_tracer(start, monkeypatch):
    monkeypatch.setattr(line_times, "_MAX_LATE_SHARE", -1)
    reply = start(walker("pygame", "search(); often()", COSTS)).do("step 9; hotspots")
    times = by_name(reply.result)
    assert 1.5 < times["tail"]["self_ms"] / times["search"]["self_ms"] < MOST_FOR_THREE_TIMES
    assert "too coarse" in reply.text


@pytest.mark.parametrize(
    ("kind", "path"), [("native", "checkpoints"), ("pygame", "checkpoints"), ("pygame", "snapshot")]
)
def test_the_gain_of_an_edit_is_measured_on_the_same_input(start, write, kind, path):
    source = walker(kind, "search(); often()", COSTS)
    rig = start(source, sets=[f"com_rewind {path}"])
    rig.ok("step 12")
    faster = "# Faster\n" + source.replace("range(3): tail(); trivial()", "range(3): trivial()")
    write(faster)
    rig.ok("reload; step 3")
    before = look(rig)
    reply = rig.do("compareHotspots")
    times = by_name(reply.result)
    assert "now, on edited code, frames 1 to 12" in reply.text
    assert times["tail"]["self_ms"] == 0 < times["tail"]["before_self_ms"]
    assert times["tail"]["line"] == line_of(faster, "def tail")
    assert 0.3 < times["search"]["self_ms"] / times["search"]["before_self_ms"] < 3
    assert look(rig) == before

    (search,) = [row for row in rig.ok("hotspots 10 15") if row["function"] == "search"]
    assert search["line"] == line_of(faster, "def search")
    rig.ok("hotspots 3 12")
    shown = rig.query(LineTimesQuery(os.path.abspath("game.py"), source_digest(Path("game.py").read_bytes())))
    lines = {row.line for row in shown.lines}
    assert line_of(faster, "# the search") in lines
    assert line_of(faster, "range(3): trivial()") not in lines  # It has been edited since.

    assert by_name(rig.ok("reload restart; compareHotspots"))["tail"]["self_ms"] == 0


@pytest.mark.parametrize("how", ["thread", "asyncio"])
def test_a_running_game_is_measured_over_attach_wherever_its_loop_is(start, home, how):
    loop = "pygame.event.get(); search(); often(); pygame.display.flip(); clock.tick(60)"
    endings = {
        "thread": f"def loop():\n  while True: {loop}\n(own := threading.Thread(target=loop)).start(); own.join()",
        "asyncio": f"async def loop():\n  while True: {loop}; await asyncio.sleep(0)\nasyncio.run(loop())",
    }
    source = hosted(header="import asyncio, threading" + COSTS).partition("while True:")[0] + endings[how]
    rig = start(source, live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    try:
        rig.ok("step 12; resume")
        assert client.ok("hotspots", "2", "12")[0]["function"] == "tail"
        view = client.query(HotspotsQuery())
        assert view.rows[0].time.function == "tail"
        assert view.latest.root.ms == pytest.approx(sum(row.time.self_ms for row in view.rows), rel=0.01)
        assert rig.engine.state == "running"
    finally:
        client.target.close()


def test_ranges_errors_and_cancelling(start):
    rig = start(walker("pygame", "if n == 400: raise ValueError"))
    assert "step a frame first" in rig.fails("hotspots")
    rig.ok("step 350")
    assert "run `hotspots` first" in rig.fails("compareHotspots")
    assert "run `hotspots` first" in rig.fails("hotLines")
    assert "LAST is missing" in rig.fails("hotspots 3")
    assert "from 1 to 350" in rig.fails("hotspots 3 351")
    assert "FIRST must be" in rig.fails("hotspots 9 3")
    assert rig.do("hotspots").text.startswith("frames 51 to 350:")
    assert rig.do("hotspots 0 1").text.startswith("frames 1 to 1:")
    assert rig.do("loop 20 30; hotspots").text.startswith("frames 21 to 30:")

    rig.ok("loop; seek 350")
    before = look(rig)
    replies = rig.submit("hotspots 1 350")
    rig.until(lambda: (search := rig.target.status().search) and search[1] > 0.05)
    rig.target.send("cancel")
    rig.until(lambda: replies)
    assert replies[0].error == "cancelled"
    rig.until(lambda: rig.target.status().search is None)  # The way back may outlast the reply.
    assert look(rig) == before
    assert rig.query(HotspotsQuery()).latest.first == 21

    rig.do("step 60")
    assert rig.do("hotspots").text.startswith("frames 100 to 399:")
    assert rig.engine.state == "crashed"
    rig.ok("clearHotspots")
    assert rig.query(HotspotsQuery()).latest is None

"""Line breakpoints, stepping through a frame's lines, and hot reload."""

import re
import shutil
import sys

import pytest
from support import ROOT, hosted, results
from timed_games import each_kind, each_path, look, walk, walker

HELPER = "def twice(value):\n    doubled = value * 2\n    return doubled\nBONUS = 0"
FRAME = "y = twice(n)\nx += y + BONUS"


@pytest.fixture
def line_of(tmp_path):
    def line_of(text):
        """Return the number of the game's first line that contains TEXT."""
        lines = (tmp_path / "game.py").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    return line_of


@pytest.fixture
def edit(tmp_path):
    def edit(old, new):
        source = (tmp_path / "game.py").read_text()
        assert old in source
        (tmp_path / "game.py").write_text(source.replace(old, new))

    return edit


def run_clock_until(rig, condition, step_ms):
    """Move the clock on by STEP_MS for each tick, until CONDITION holds."""

    def advance():
        rig.now += step_ms
        return condition()

    rig.until(advance)


@each_kind
def test_a_breakpoint_stops_a_frame_and_steps_go_over_into_and_out(start, kind, line_of):
    expected = walk(start(walker(kind, FRAME, HELPER)), 6)
    rig = start(walker(kind, FRAME, HELPER))
    rig.ok(f"breakAt game:{line_of('y = twice')} if n == 4; step 100")
    assert rig.engine.frame == 3
    assert rig.ok("eval n, held") == [4, False]
    assert rig.ok("stepInto")["line"] == line_of("doubled =")
    assert rig.ok("stepOver")["line"] == line_of("return doubled")
    stack = rig.ok("where")
    assert [place["function"] for place in stack[-2:]] == ["update", "twice"]
    variables = rig.ok(f"objects {stack[-1]['variables']}")
    assert [(row["name"], row["text"]) for row in variables] == [("value", "4"), ("doubled", "8")]
    assert "stopped at a line" in rig.fails("set pace 1")
    assert rig.ok("stepOut")["line"] == line_of("x += y")
    assert walk(rig, 3) == {frame: expected[frame] for frame in (4, 5, 6)}
    assert rig.ok("verify") is None


@each_kind
@each_path
def test_a_frame_is_run_again_line_by_line_and_any_move_in_time_ends_that(start, kind, path, line_of):
    rig = start(walker(kind, FRAME, HELPER), sets=[f"com_rewind {path}"])
    expected = walk(rig, 10)
    rig.ok("seek 6; traceFrame")
    lines = []
    while (place := rig.ok("stepInto")) is not None:
        lines.append(place["line"])
    assert line_of("return doubled") in lines
    assert look(rig) == expected[6]
    for command, frame in (("back", 5), ("seek 9", 9), ("traceFrame; step", 9), ("step 2", 10)):
        rig.ok(f"traceFrame; stepOver; {command}")
        assert look(rig) == expected[frame]
    rig.ok("traceFrame; restart")
    assert rig.ok("eval n") == 0
    assert rig.engine.stop is None


@each_kind
def test_the_frame_that_crashed_can_be_stepped_through(start, kind, line_of):
    rig = start(walker(kind, "assert n < 3"))
    rig.fails("step 9")
    rig.ok(f"breakAt game.py:{line_of('assert n')}; traceFrame; step")
    assert rig.ok("eval n") == 3
    assert "AssertionError" in rig.fails("stepOver")


@each_kind
def test_nothing_is_traced_without_a_breakpoint(start, kind, line_of):
    rig = start(walker(kind, "traced.append(sys.gettrace() is not None)", "import sys; traced = []"))
    rig.ok(f"step; breakAt game.py:{line_of('n += 1')} if False; step; unbreak; step")
    assert rig.ok("eval traced") == [False, True, False]
    assert sys.gettrace() is None


@each_kind
def test_time_at_a_line_is_no_hang_but_an_endless_loop_after_it_is(start, kind):
    rig = start(walker(kind, "while n == 2: pass"), sets=["com_hangSeconds 0.5"])
    rig.ok("stepInto")
    rig.now = 60_000
    rig.engine.tick()
    rig.ok("step; stepInto")
    replies = rig.submit("step")
    run_clock_until(rig, lambda: replies, step_ms=50)
    assert rig.engine.frame == 1
    assert rig.engine.state == "hung"


def test_a_bad_place_is_refused_and_a_line_with_no_code_gives_the_next(start, line_of):
    rig = start(walker("native", FRAME, HELPER))
    assert "FILE:LINE" in rig.fails("breakAt game.py")
    assert "did you mean game.py" in rig.fails("breakAt gane.py:3")
    assert "no code at or after" in rig.fails("breakAt game.py:999")
    assert rig.ok(f"breakAt game.py:{line_of('global x')}")["line"] == line_of("n += 1")
    rig.ok(f"breakAt game.py:{line_of('n += 1')} if nope; step")
    assert "NameError" in rig.engine.stop.why
    (breakpoint_row,) = rig.ok("breakpoints")
    assert breakpoint_row["hits"] == 1
    assert "NameError" in breakpoint_row["error"]


@each_kind
def test_a_breakpoint_follows_its_line_through_a_reload_and_back(start, kind, edit, line_of):
    rig = start(walker(kind, FRAME, HELPER))
    before = line_of("return doubled")
    rig.ok(f"step 5; breakAt game.py:{before} if random.random() < 2")
    edit("def twice", "# One,\n# two.\ndef twice")
    rig.ok("reload")
    assert rig.ok("breakpoints")[0]["line"] == before + 2
    rig.ok("step 3")
    assert rig.ok("where")[-1]["line"] == before + 2
    rig.ok("seek 2; step")
    assert rig.ok("where")[-1]["line"] == before
    rig.ok("unbreak; step 9")
    assert rig.ok("verify") is None


@each_kind
@each_path
def test_a_reload_is_an_edit_in_the_history(start, kind, path, edit):
    rig = start(walker(kind, FRAME, HELPER), sets=[f"com_rewind {path}"])
    old = walk(rig, 12)
    rig.ok("seek 8")
    edit("value * 2", "value * 2 + 1000")
    edit("BONUS = 0", "BONUS = 100")
    reloaded = rig.ok("reload")
    assert reloaded["functions"] == ["game.twice"]
    assert reloaded["constants"] == ["game.BONUS"]
    assert reloaded["needs_restart"] == []
    for frame in (12, 3, 9, 8, 11):
        assert rig.ok(f"seek {frame}; eval x") == old[frame][1] + 1100 * max(0, frame - 8)
    assert rig.ok("reload")["files"] == []
    assert rig.ok("seek 2; reload; seek 12; eval x") == old[12][1] + 11_000
    assert rig.logged("warning") == []
    assert rig.ok("verify; eval x") == old[12][1] + 11_000
    edit("BONUS = 100", "BONUS = 200")
    assert rig.ok("verify; eval x") == old[12][1] + 14_400


@each_kind
def test_a_broken_edit_keeps_the_old_code(start, kind, edit, line_of):
    expected = walk(start(walker(kind, FRAME, HELPER)), 3)
    rig = start(walker(kind, FRAME, HELPER))
    edit("value * 2", "value *")
    assert f"game.py:{line_of('doubled =')}" in rig.fails("reload")
    assert "SyntaxError" in rig.fails("reload restart")
    assert walk(rig, 3) == expected
    assert rig.target.status().notice.tone == "bad"


@each_path
def test_an_edit_to_the_main_loop_offers_a_restart_and_replay(start, path, edit, line_of):
    rig = start(walker("pygame"), sets=[f"com_rewind {path}"])
    rig.ok("step 3; key right down; step 9")
    edit("    pygame.event.get()", "    pygame.event.get()\n    x += 1000")
    before = rig.ok("eval x")
    assert "still running" in rig.ok("reload")["needs_restart"][0]
    rig.ok(f"breakAt game.py:{line_of('screen.fill')}; step")
    assert rig.engine.stop.stack[-1].line == line_of("screen.fill")
    rig.ok("unbreak; " + " ".join(rig.target.status().notice.command or ("reload", "restart")))
    assert rig.engine.frame == 12
    assert rig.ok("eval x") == before + 12_000


@each_kind
@each_path
def test_a_reload_after_a_crash_gives_that_frame_another_try(start, kind, path, edit):
    rig = start(walker(kind, "assert n < 5"), sets=[f"com_rewind {path}"])
    rig.fails("step 9")
    edit("n < 5", "n <")
    assert "SyntaxError" in rig.fails("reload")
    assert rig.engine.state == "crashed"
    edit("n <", "n < 50")
    rig.ok("reload")
    assert rig.ok("status")["state"] == "paused"
    rig.ok("step 3")
    assert rig.ok("eval n") == 7


@each_kind
def test_saving_a_file_reloads_it_in_a_window_and_in_a_loop_from_its_start(start, kind, edit):
    rig = start(walker(kind, FRAME, HELPER), live=True)
    old = walk(rig, 10)
    rig.ok("loop 4 10; pause; seek 7")
    rig.tick_at(1000)
    edit("BONUS = 0", "BONUS = 100")
    run_clock_until(rig, lambda: rig.target.status().notice, step_ms=100)
    assert rig.ok("eval x") == old[7][1] + 300


@each_kind
def test_a_recording_has_pokes_as_data_and_none_of_the_reloaded_code(start, kind, edit, tmp_path):
    rig = start(walker(kind, FRAME, HELPER))
    rig.ok("step 3; poke x 5000; step 3")
    edit("value * 2", "value * 2  # secret")
    last = rig.ok("reload; step 3; saveRecording run.fsrec; eval x")
    assert "secret" not in (tmp_path / "run.fsrec").read_text()
    assert results("game.py", "--replay", "run.fsrec", "+verify", "+eval x")[-1] == last


def test_stepping_follows_an_asyncio_game(start, line_of):
    header = """
        import asyncio
        async def main():
            count = 0
            while True:
                pygame.event.get()
                count += 1
                pygame.display.flip()
                await asyncio.sleep(0.02)
        """
    rig = start(hosted("asyncio.run(main())", header))
    rig.ok(f"step 2; breakAt game.py:{line_of('count += 1')}; step 5")
    assert rig.ok("eval count") == 2


@pytest.mark.parametrize(
    ("name", "is_mended"), [("patrol.py", "160 <= game.robot.x <= 470"), ("bounce.py", "game.lost == 0")]
)
def test_the_guides_commands_give_the_output_that_it_shows_and_fix_the_bug(start, tmp_path, name, is_mended):
    game = tmp_path / name
    shutil.copy(ROOT / "resources" / "games" / name, game)
    rig = start(words=[game])
    parts = (ROOT / "docs" / "find-a-bug.md").read_text("utf-8").split("\n## ")
    (guide,) = (part for part in parts if f"games/{name}" in part)
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL):
        if language == "diff":
            old, new = (line[1:] for line in block.splitlines())
            game.write_text(game.read_text().replace(old, new))
        for command, shown in re.findall(r"^\] (.*)\n((?:(?!\] ).*\n)*)", block, re.MULTILINE):
            reply = rig.do(command)
            assert reply.error == "", command
            assert reply.text == shown.strip(), command
    assert rig.ok(f"seek 600; eval {is_mended}")

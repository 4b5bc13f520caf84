"""A native game loads and runs, and its faults do not reach the engine."""

import shutil
import sys

import pytest
from support import headless, native

from framescope import resources

CRASHING = native(
    """
    def frame(self, engine):
        print("frame", engine.frame)
        if engine.frame == 3: helper(41)
    """,
    "def helper(clue): raise ValueError('boom')",
)


def test_an_exception_stops_the_game_with_a_traceback_of_its_own_code(start):
    rig = start(CRASHING)
    assert rig.fails("step 10").startswith("the game crashed in frame 3: ValueError: boom (")
    assert rig.engine.frame == 2
    assert rig.ok("status") == {"state": "crashed", "kind": "native"}
    assert rig.ok("eval clue") == 41
    frames = rig.engine.failure.frames
    assert [frame.function for frame in frames] == ["frame", "helper"]
    assert "raise ValueError" in frames[1].source.splitlines()[frames[1].line - frames[1].first_line]
    assert "crashed" in rig.fails("resume")


def test_output_is_stamped_with_its_frame(start):
    rig = start(CRASHING)
    rig.ok("step 2; eval print('no newline', end='')")
    printed = [(line.frame, line.text) for line in rig.lines if line.channel == "stdout"]
    assert printed == [(1, "frame 1"), (2, "frame 2"), (2, "no newline")]


def test_restart_reads_edited_files_even_within_the_same_second(start, write):
    write("LIMIT = 0", "rules.py")
    rig = start(native("def frame(self, engine): self.ratio = 8 / rules.LIMIT", "import rules"))
    rig.fails("step")
    write("LIMIT = 2", "rules.py")
    rig.ok("restart; step")
    assert rig.ok("eval game.ratio") == 4


def test_a_syntax_error_fails_the_game_step_with_its_line_until_it_is_mended(start, write):
    rig = start(native(header="x = (1,"))
    step = rig.ok("subsystems")[-2]
    assert step["name"] == "game"
    assert step["state"] == "failed"
    assert rig.engine.failure.frames[-1].line == 2
    assert "SyntaxError" in step["detail"]
    write(native())
    rig.ok("restart; step")
    assert rig.ok("eval game.count") == 1


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True:\n        try: time.sleep(9)\n        except: pass",
        "try: time.sleep(9)\n    except: pass\n    while True: pass",
    ],
    ids=["plain", "bare except", "after a bare except"],
)
def test_an_endless_loop_is_contained(start, loop):
    rig = start(native(f"def frame(self, engine):\n    {loop}", "import time"))
    assert "hung in frame 1" in rig.fails("set com_hangSeconds 0.5; step")
    assert rig.ok("status")["state"] == "hung"
    assert rig.engine.failure.frames[-1].function == "frame"
    assert "no answer" in rig.fails("eval [0 for _ in iter(int, 1) if False]")


def test_sys_exit_is_a_normal_end(start):
    rig = start(native("def frame(self, engine): sys.exit('bye')", "import sys"))
    rig.ok("step 5; step")
    assert rig.ok("status")["state"] == "ended"
    assert rig.engine.frame == 1
    assert rig.logged("stderr") == ["bye"]


def test_endless_recursion_is_a_crash(start):
    rig = start(native("def frame(self, engine): self.frame(engine)"))
    assert "RecursionError" in rig.fails("step")


def test_render_may_rely_on_what_only_frame_sets(start):
    rig = start(native("def render(self, draw): draw.rect(0, 0, self.dt, 1)"))
    rig.ok("step")
    assert rig.ok("eval game.dt") == 0.016


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import framescope.engine", "no subclass of Game"),
        (native() + "\nclass Other(Game): pass", "game:Other"),
        (native("size = (0, 5)"), "`size` must be"),
        (native("size = 640"), "`size` must be"),
        (native("fps = '60'"), "`fps` must be"),
    ],
    ids=range(5),
)
def test_a_game_that_cannot_run_says_why(start, source, reason):
    rig = start(source)
    assert reason in rig.fails("step")


def test_a_game_named_like_a_standard_module_does_not_displace_it(start, write):
    rig = start(words=[write(native(header="import random"), "random.py")])
    assert rig.ok("eval random.Random(1).randrange(1)") == 0
    assert hasattr(sys.modules["random"], "Random")


def test_restart_goes_back_to_the_working_directory(start, write, tmp_path):
    write("", "assets/a.txt")
    rig = start(native(header="import os\nos.chdir('assets')"))
    rig.ok("restart")
    assert rig.ok("eval os.getcwd()") == str(tmp_path / "assets")


def test_a_breakpoint_pauses_after_its_frame_and_keeps_its_locals(start):
    rig = start(native("def frame(self, engine):\n    clue = engine.frame\n    if clue == 3: breakpoint()"))
    rig.do("step 9")
    assert rig.engine.frame == 3
    assert rig.ok("eval clue") == 3
    rig.do("step 2")
    assert rig.engine.frame == 5


def test_a_copy_of_the_demos_folder_runs(start, tmp_path):
    rig = start(words=[shutil.copytree(resources.FOLDER / "games/platformer", tmp_path / "my game")])
    rig.ok("step 2; restart; step 3")
    assert rig.ok("eval game.time") == pytest.approx(0.048)


def test_a_game_that_is_started_in_the_wrong_folder_is_told_the_right_one(write):
    write("1", "game/levels/one.txt")
    game = write(native(header="open('levels/one.txt').close()"), "game/main.py")
    done, _ = headless(game, "+step")
    assert f"--cwd {game.parent}" in done.stderr
    done, _ = headless(game, "--cwd", game.parent, "+step")
    assert done.returncode == 0

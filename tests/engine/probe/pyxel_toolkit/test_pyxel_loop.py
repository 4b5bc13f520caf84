"""A pyxel game's loop, window and input."""

import ast
import os

import pytest
from support import hosted
from toolkit_games import WITH_TOOLKITS, pyxel_game, run_bare

NAVY, WHITE = [0x2B, 0x33, 0x5F], [0xEE, 0xEE, 0xEE]


def value(rig, expression):
    return ast.literal_eval(rig.ok(f"eval repr({expression})"))


def test_run_has_the_games_own_rate_and_window(start, write, tmp_path):
    source = pyxel_game(
        "log.append((pyxel.frame_count, time.perf_counter()))",
        "pyxel.cls(1); pyxel.pset(5, 5, 200)",
        "import sys; pyxel.icon(['07', '70'], 1, 0)",
        "title='Tiny', fps=60, display_scale=3",
    )
    rig = start(words=[write(source, "deep/game.py"), *WITH_TOOLKITS])
    assert rig.pixels().shape == (48, 64, 3)
    rig.ok("step 61")
    log = value(rig, "log")
    assert [count for count, _ in log] == list(range(61))
    assert log[60][1] - log[0][1] == pytest.approx(1, abs=1e-5)
    assert rig.pixels()[0, 0].tolist() == NAVY
    assert rig.pixels()[5, 5].tolist() == [0xED, 0xC7, 0xB0]  # Beyond the palette, pyxel shows its last colour.
    assert os.path.samefile(value(rig, "os.getcwd()"), tmp_path / "deep")
    assert not value(rig, "'pygame' in sys.modules")
    requests = rig.engine.game.window_requests
    assert (rig.engine.game.title, requests.scale, requests.shows_pointer) == ("Tiny", 3, False)
    assert list(requests.icon.rgba[:8]) == [0, 0, 0, 0, *WHITE, 255]
    assert {row["name"]: row["detail"] for row in rig.ok("subsystems")}["pyxel.init"] == "64x48 at 60 frames a second"
    assert not any("audio" in line.text for line in rig.lines if line.channel == "stdout")

    rig.ok("eval pyxel.colors.__setitem__(1, 0x102030)")
    rig.ok("eval pyxel.title('Other'), pyxel.mouse(True), pyxel.camera(9, 9), pyxel.resize(32, 20)")
    rig.ok("eval vars(pyxel).update(camera=0, clip=0)")  # Games keep their own variables there.
    rig.ok("mouse 10 8; step")
    assert (rig.engine.game.title, rig.pixels().shape) == ("Other", (20, 32, 3))
    assert rig.pixels()[0, 0].tolist() == [0x10, 0x20, 0x30]
    assert rig.pixels()[9, 11].tolist() == WHITE  # the cursor


def test_flip_and_show_loops(start):
    source = "import pyxel\npyxel.init(64, 48)\nfor x in range(4):\n    pyxel.pset(x, 0, 7)\n    pyxel.flip()\n"
    rig = start(source + "pyxel.show()", WITH_TOOLKITS)
    for frame in range(7):
        assert (rig.pixels()[0, :, 0] == WHITE[0]).sum() == min(frame + 1, 4)
        rig.ok("step")
    assert rig.engine.journal.time_ms(6) - rig.engine.journal.time_ms(3) == pytest.approx(100)
    rig.ok("verify")
    rig.do("key escape down; step")
    assert rig.engine.state == "ended"


BUTTONS = """
import random, pyxel
pyxel.init(8, 8, fps=500, headless=True, quit_key=pyxel.KEY_NONE)
pyxel.rseed(7); pyxel.nseed(7)
series, key, log = random.Random(1), pyxel.KEY_A, []
for _ in range(150):
    for _ in range(series.choice([0, 0, 0, 0, 1, 1, 2, 3])):
        pyxel.set_btn(key, series.random() < 0.6)
    log.append((pyxel.btn(key), pyxel.btnp(key), pyxel.btnr(key), pyxel.btnp(key, 2, 2), pyxel.btnp(key, repeat=3),
                pyxel.input_keys, pyxel.frame_count, pyxel.rndi(0, 99), pyxel.rndf(0, 1), pyxel.noise(0.3)))
    pyxel.flip()
for wrong in (lambda: pyxel.btn("a"), lambda: pyxel.play(9, 0), lambda: pyxel.load("none"), lambda: pyxel.nothing):
    try:
        wrong()
    except Exception as error:
        log.append(repr(error))
print(log)
"""


def test_buttons_seeded_numbers_and_errors_are_as_bare(start, write):
    file = write(BUTTONS)
    rig = start(words=[file, *WITH_TOOLKITS])
    rig.do("step 160")
    assert value(rig, "log") == run_bare(file)


def test_keys_text_mouse_and_gamepads(start):
    seen = """
        names = [name for name in dir(pyxel) if name.startswith(('KEY_', 'MOUSE_B', 'GAMEPAD2_B'))]
        log[:] = sorted(name for name in names if pyxel.btn(getattr(pyxel, name)))
    """
    rig = start(pyxel_game(seen), WITH_TOOLKITS)
    rig.ok("key lshift down; key a down; key kp_1 down; key lmeta down; text é; mouse 7 9 right down; wheel 2; step")
    keys = ["KEY_A", "KEY_GUI", "KEY_KP_1", "KEY_LGUI", "KEY_LSHIFT", "KEY_SHIFT"]
    assert value(rig, "log") == [*keys, "MOUSE_BUTTON_RIGHT"]
    assert value(rig, "(pyxel.input_text, pyxel.mouse_x, pyxel.mouse_y, pyxel.mouse_wheel)") == ("A1é", 7, 9, 2)
    assert {event["fate"] for event in rig.ok("events")} == {"read"}
    rig.ok("restart; pad 1 button 0 down; pad 1 hat 0 -1 1; pad 1 axis 1 -0.5; pad 1 axis 2 0; step")
    assert value(rig, "log") == ["GAMEPAD2_BUTTON_A", "GAMEPAD2_BUTTON_DPAD_LEFT", "GAMEPAD2_BUTTON_DPAD_UP"]
    assert value(rig, "(pyxel.btnv(pyxel.GAMEPAD2_AXIS_LEFTY), pyxel.input_text)") == (-16384, "")
    assert value(rig, "pyxel.btnv(pyxel.GAMEPAD2_AXIS_TRIGGERLEFT)") == 16384
    rig.ok("pad 1 disconnect; step")
    assert value(rig, "log") == []


@pytest.mark.parametrize(
    ("script", "state"),
    [("key q down", "ended"), ("key x down", "ended"), ("close", "ended"), ("key c down", "crashed")],
)
def test_the_game_ends_on_the_spot_as_it_does_bare(start, script, state):
    source = pyxel_game(
        "if pyxel.btn(pyxel.KEY_X): pyxel.quit()\nif pyxel.btn(pyxel.KEY_C): 1 / 0",
        header="import atexit; atexit.register(log.append, 'atexit')",
        options="quit_key=pyxel.KEY_Q",
    ).replace("pyxel.run(update, draw)", "try:\n    pyxel.run(update, draw)\nfinally:\n    log.append('finally')")
    rig = start(source, WITH_TOOLKITS)
    rig.ok("key escape down; step 2")
    rig.do(f"{script}; step")
    assert (rig.engine.state, value(rig, "log")) == (state, ["atexit"])
    rig.ok("seek 1")


def test_reset_starts_the_game_again_within_the_history(start, write):
    write("lives = []\nSPEED = 1\ndef bonus(BONUS=0): return BONUS", "helper.py")
    header = """
        import helper
        helper.lives.append((pyxel.images[0].pget(0, 0), pyxel.colors[1], hasattr(pyxel, "mine"), pyxel.play_pos(0)))
        pyxel.images[0].pset(0, 0, 7); pyxel.colors[1] = 0xFF0000; pyxel.mine = 1
        pyxel.play(0, "cde", loop=True)
    """
    update = "log.append(pyxel.frame_count * helper.SPEED + helper.bonus())\nif pyxel.btn(pyxel.KEY_R): pyxel.reset()"
    rig = start(pyxel_game(update, "pyxel.cls(1); pyxel.pset(len(log), 0, 7)", header), WITH_TOOLKITS)
    rig.ok("step 5; set SPEED 3; set BONUS 10; key r down; step 3")
    assert value(rig, "(log, helper.lives)") == ([10, 13, 16], [(0, 0x2B335F, False, None)])
    rig.ok("set SPEED 2; step; seek 4")
    assert value(rig, "log") == [0, 1, 2, 3]
    rig.ok("seek 9; verify")
    assert value(rig, "log") == [10, 13, 16, 16]
    assert rig.logged("warning") == []
    write("lives = []\nSPEED = 1\ndef bonus(BONUS=0): return -BONUS", "helper.py")
    rig.ok("reload; key r up; step; key r down; step 2; verify")
    assert value(rig, "log") == [-10, -8]


def test_a_version_that_needs_a_window_is_refused(start, write, tmp_path, monkeypatch):
    write("VERSION = '2.2.7'\ndef init(width, height): pass", "old/pyxel/__init__.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"))
    error = start(pyxel_game(), WITH_TOOLKITS).fails("step")
    assert "has pyxel 2.2.7, which cannot run without a window of its own" in error
    assert "pip install pyxel==" in error


def test_a_game_that_looks_like_another_toolkits_is_told_of_the_option(start):
    rig = start(hosted(header="__import__('pyx' + 'el')"), WITH_TOOLKITS)
    assert "Add --toolkit pyxel" in rig.fails("step")

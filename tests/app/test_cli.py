import json
import shutil
import subprocess
import sys
from pathlib import Path

import pygame
import pytest
from marks import IS_WINDOWS, needs_linux
from support import headless, hosted, make_venv, native, private_display, results, run

BOTH_KINDS = pytest.mark.parametrize("make", [native, hosted], ids=["native", "pygame"])


def assert_one_message(done, status, *parts):
    assert done.returncode == status, done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(part in done.stderr for part in parts), done.stderr


def test_aliens_moves_exactly_90_pixels():
    line = "+step 5 +set aliens.Player.speed 30 +eval player.rect.x +key right down +step 3 +eval player.rect.x"
    values = results("-m", "pygame.examples.aliens", *line.split())
    assert values[5] - values[2] == 90


@BOTH_KINDS
def test_json_has_one_line_for_each_command_and_nothing_else(write, make):
    game = write(make(header="import os\nprint('printed')\nos.write(1, b'written\\n')"))
    done, replies = headless(game, "+step", "60", "+get nope", "+wait 2", "+status")
    assert replies == [
        {"command": "step 60", "ok": True, "frame": 60, "result": None},
        {"command": "get nope", "ok": False, "frame": 60, "error": "no cvar named nope"},
        {"command": "wait 2", "ok": True, "frame": 62, "result": None},
        {
            "command": "status",
            "ok": True,
            "frame": 62,
            "result": {"state": "paused", "kind": replies[3]["result"]["kind"]},
        },
    ]
    assert replies[3]["result"]["kind"] == ("native" if make is native else "pygame")
    assert done.returncode == 1
    assert done.stderr.splitlines()[:2] == ["printed", "written"]


def test_without_json_results_are_plain_text(write):
    done = run(write(native()), "--headless", "+step 2", "+eval game.count", "+status")
    assert done.stdout == "2\npaused (native)\n"


@BOTH_KINDS
def test_text_outside_ascii_comes_out_as_utf_8(write, make):
    done = run(write(make(header="print('żółć 日本')"), "żółć 日本/game.py"), "--headless", "+echo é→")
    assert done.stdout == "żółć 日本\né→\n"
    assert_one_message(run("日本.py"), 2, "cannot find the game 日本.py")


def test_a_commands_words_are_never_split_or_unquoted_again(write):
    game = write(native(header="text = Cvar('text', '')"))
    odd = '"a b"; quit // $text'
    words = ["+set", "text", odd, "+get text", "+echo", "++x", "+5", "-3", "+eval", "7", "//", "2", "+eval 'a;b'"]
    assert results(game, *words) == [odd, odd, "+x +5 -3", 3, "a;b"]


def test_only_the_leading_sets_apply_at_boot_and_they_apply_once(write):
    game = write(native("def start(self, engine): n.value += 10", "n = Cvar('n', 0)"))
    assert results(game, "+set n 1", "+set n 2", "+get n", "+set n 3", "+get n") == [1, 2, 12, 3, 3]


@BOTH_KINDS
def test_the_seed_covers_random_numpy_and_string_hashing(write, make):
    game = write(make(header="import random, numpy\ndrawn = random.random(), numpy.random.rand(), hash('a')"))
    first, again, other = (results(game, *seed, "+eval drawn")[0] for seed in ([], ["--seed", 0], ["--seed", 1]))
    assert first == again
    assert all(a != b for a, b in zip(first, other, strict=True))


def test_headless_neither_reads_nor_writes_stored_cvars(start, home):
    start(home=home).ok("set g_gravity 5")
    stored = {path: path.read_bytes() for path in home.rglob("*.json")}
    assert results("+get g_gravity", "+set g_gravity 6") == [1300, 6]
    assert {path: path.read_bytes() for path in home.rglob("*.json")} == stored


@BOTH_KINDS
@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("d/toy.py", "d/toy"),
        ("d/main.py", "d"),
        ("d/__main__.py", "d"),
        ("d/p/toy.py", "-m p.toy --cwd d"),
        ("d/p/__main__.py", "-m p --cwd d"),
    ],
)
def test_a_game_can_be_named_by_script_folder_or_module(write, tmp_path, make, file, words):
    write(make(header="import os, sys"), file)
    cwd = tmp_path / "d" if "--cwd" in words else tmp_path
    query = "+eval __file__, sys.path[0], os.getcwd(), sys.argv[1:]"
    values = results(*words.split(), query, "+screenshot a.png", "--", "+x", "--y")
    assert values == [[str(tmp_path / file), str(tmp_path / "d"), str(cwd), ["+x", "--y"]], str(tmp_path / "a.png")]


def test_a_game_can_be_named_as_module_and_function(write):
    write(native(), "one.py")
    write("import pygame\ndef main():\n    clue = 7\n    pygame.time.wait(5)", "two.py")
    assert results("one:Test", "+step", "+eval game.count")[1] == 1
    assert results("two:main", "+eval clue") == [7]


def test_a_venv_beside_the_game_is_used_and_needs_only_pygame(write, tmp_path):
    game = write(hosted(header="import sys, importlib.util"))
    python, site = make_venv(tmp_path / ".venv")
    done, _ = headless(game, "+status")
    assert_one_message(done, 1, str(python), "pip install pygame-ce")
    for folder in Path(pygame.__file__).parents[1].glob("pygame*"):
        if IS_WINDOWS:
            shutil.copytree(folder, site / folder.name, ignore=shutil.ignore_patterns("docs", "examples", "tests"))
        else:
            (site / folder.name).symlink_to(folder)
    query = "+eval sys.prefix, importlib.util.find_spec('framescope')"
    assert results(game, "+step 2", query)[1] == [str(tmp_path / ".venv"), None]
    assert results(game, "--python", sys.executable, "+eval sys.prefix") == [sys.prefix]


@pytest.mark.parametrize(
    ("words", "part"),
    [
        ("gmae.py", "did you mean game.py?"),
        ("empty", "no __main__.py or main.py"),
        ("-m nope", "no module named nope"),
        ("--seed x", "whole number"),
        ("--nope", "--help"),
        ("game.py --cwd nope", "no such folder"),
        ("game.py --python nope", "no such program"),
        ("+step 1 --headless", "before the first"),
        ("game.py -m game", "either GAME or -m"),
    ],
)
def test_a_wrong_command_line_gets_one_message(write, tmp_path, words, part):
    write(hosted())
    (tmp_path / "empty").mkdir()
    assert_one_message(run(*words.split()), 2, part)


@BOTH_KINDS
def test_a_syntax_error_shows_only_the_games_line(write, make):
    done, replies = headless(write(make(header="if x\n")), "+status")
    assert done.returncode == 1
    assert replies[0]["result"]["state"] == "crashed"
    assert done.stderr.count("SyntaxError") == 1
    assert done.stderr.count("File ") == 1
    assert "if x" in done.stderr


def test_quit_ends_a_script_without_hiding_its_failures(write):
    write("step\nquit\nstep", "good.cfg")
    write("bogus\nquit", "bad.cfg")
    done, replies = headless(write(native()), "+exec good")
    assert done.returncode == 0
    assert replies[0]["ok"]
    assert replies[0]["frame"] == 1
    done, replies = headless("game.py", "+exec bad", "+step")
    assert done.returncode == 1
    assert "bogus" in replies[0]["error"]
    assert not replies[1]["ok"]


def test_a_native_games_module_does_not_replace_a_standard_one(write):
    write("raise SystemExit", "logging.py")
    done, replies = headless(write(native()), "+hash")
    assert replies[0]["ok"]
    assert_one_message(done, 0, "logging.py is named like a standard module")


def test_a_native_games_thread_does_not_prevent_exit(write):
    game = write(native(header="import threading\nthreading.Thread(target=threading.Event().wait).start()"))
    values = results(game, "+step")
    assert values == [None]


def test_a_crash_sets_the_exit_status_even_after_a_restart(write):
    game = write(native("def focus_lost(self, engine): 1 / 0"))
    done, replies = headless(game, "+focus off", "+restart", "+status")
    assert done.returncode == 1
    assert replies[2]["result"]["state"] == "paused"


@needs_linux("sessions with no display")
@pytest.mark.parametrize("display", [None, ":4999"], ids=["unset", "dead"])
def test_a_missing_display_gets_one_message(display):
    assert_one_message(run(DISPLAY=display, QT_QPA_PLATFORM=None), 1, "display", "--headless")


@needs_linux("EGL")
def test_missing_gl_gets_one_message_headless(write):
    done, replies = headless(write(native()), "+hash", "+step", __EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent")
    assert_one_message(done, 1, "needs OpenGL 3.3", "apt-get install")
    assert [reply["ok"] for reply in replies] == [False, True]


@needs_linux("X11")
def test_missing_gl_leaves_the_window_up_to_answer():
    with private_display("-extension", "GLX") as display:
        done = run("--json", "+subsystems", "+quit", DISPLAY=display, QT_XCB_GL_INTEGRATION="none")
    states = {step["name"]: step["state"] for step in json.loads(done.stdout.splitlines()[0])["result"]}
    assert states["gl"] == "failed"
    assert states["game"] == "pending"
    assert_one_message(done, 1, "gl failed to start", "needs OpenGL 3.3")


def test_doctor_passes_here():
    done = run("doctor")
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("OpenGL ") == 2, done.stdout
    assert "pygame-ce" in done.stdout
    assert sys.platform == "linux" or "PipeWire" not in done.stdout


@needs_linux("a driver that a variable can set back to an old version")
def test_doctor_fails_without_gl():
    done = run("doctor", MESA_GL_VERSION_OVERRIDE="2.1")
    assert done.returncode == 1
    assert "FAIL  GL in a window" in done.stdout
    assert "apt-get install" in done.stdout


def test_the_public_api_imports_no_qt():
    code = "import sys; from framescope.engine import *; print(Cvar, Game, 'PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")

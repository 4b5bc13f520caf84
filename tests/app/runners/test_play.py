"""`play` and `attach` as real processes, with key presses that come through the system."""

import json
import signal
import sys
from functools import partial
from pathlib import Path

import desktop
import pytest
from marks import IS_WINDOWS, needs_linux
from PySide6.QtCore import QPoint, QRect
from support import ROOT, free_port, hosted, launched, native, run, wait_until
from toolkit_games import WITH_TOOLKITS, pyxel_game
from window_driver import area_of, screen_pixels

from framescope.widgets.viewport.play_window import onto_a_screen

GREY = (64, 64, 64)
NATIVE = native(
    """
    size = (320, 240)
    asked = 0
    def frame(self, engine):
        self.count += 1
        if engine.input.pressed("f5"): print("f5")
        if engine.input.pressed("enter"): print("enter")
    def render(self, draw): draw.clear((64, 64, 64))
    def focus_lost(self, engine): print("lost")
    def exit_requested(self, engine):
        self.asked += 1
        return self.asked > 1
    """,
    "speed = Cvar('speed', 1, archive=True)",
)
HOSTED = hosted(
    """
    if pygame.event.get(pygame.QUIT): break
    screen.fill((64, 64, 64))
    pygame.display.flip()
    clock.tick(60)
    """,
    "screen = pygame.display.set_mode((320, 240))\nspeed = 1",
)


def picture(color=GREY):
    return area_of(screen_pixels(), color)


def is_window_at(left, top):
    """Whether the picture is on the screen, in a window whose frame has that corner."""
    if (area := picture()) is None or (window := desktop.find_window("^Test$")) is None:
        return False
    return (area[0], area[1] - desktop.title_bar_height(window), area[3]) == (left, top, 240)


def attached(*commands):
    done = run("attach", "--headless", "--json", *commands, DISPLAY=None)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def launch(tmp_path):
    return partial(launched, tmp_path)


@pytest.fixture
def play(launch, write):
    return lambda source, *words: launch("play", write(source), "--listen", free_port(), *words)


def test_the_window_has_the_games_size_passes_on_every_key_and_has_a_console(play):
    with play(NATIVE) as game:
        assert wait_until(picture, "the picture")[2:] == (320, 240)
        desktop.key("F5", "grave")
        wait_until(lambda: (picture() or (0,) * 4)[3] < 200, "the console to cover the top")
        desktop.type_text("r_gamma 2; r_mode 3; r_swapInterval 1; vid_restart")
        desktop.key("Return", "grave")
        wait_until(lambda: (picture((128, 128, 128)) or ())[2:] == (640, 480), "the new mode, with its gamma")
        assert game.lines() == ["f5"]


def test_a_pyxel_games_tiny_screen_is_scaled_up_by_a_whole_number(play):
    def is_scaled_up():
        whole, pixel = picture(), picture((0x12, 0x34, 0x56))
        return whole and pixel and pixel[2] > 4 and whole[2:] == (64 * pixel[2], 48 * pixel[3])

    source = pyxel_game(draw="pyxel.cls(1); pyxel.pset(9, 9, 2)", header="pyxel.colors[1:3] = [0x404040, 0x123456]")
    with play(source, *WITH_TOOLKITS):
        wait_until(is_scaled_up, "a large picture with crisp pixels")


def test_alt_enter_flips_fullscreen_and_the_game_does_not_see_it(play):
    with play(NATIVE) as game:
        wait_until(picture, "the picture")
        for height in (1200, 240):
            desktop.key("alt+Return")
            wait_until(lambda height=height: (picture() or (0,) * 4)[3] == height, "the window to change")
        assert "enter" not in game.lines()


def test_the_position_is_remembered_and_kept_on_the_screen(play, home):
    with play(NATIVE) as game:
        wait_until(picture, "the picture")
        desktop.move_window(desktop.find_window("^Test$"), 111, 222)
        wait_until(lambda: attached("+get win_xpos")[0]["result"] == 111, "the move to be seen")
        desktop.ask_to_end(game)
        assert game.wait() == 0
    with play(NATIVE):
        wait_until(lambda: is_window_at(111, 222), "the same place")
    with play(NATIVE, "+set win_xpos 9000", "+set win_ypos -500"):
        wait_until(lambda: is_window_at(1600, 0), "the nearest place on the screen")


@pytest.mark.parametrize(
    ("corner", "placed"), [((1100, 50), (1100, 50)), ((5000, 900), (1600, 400)), ((-50, 10), (0, 10))]
)
def test_a_window_goes_to_the_nearest_of_several_screens(corner, placed):
    screens = [QRect(0, 0, 1000, 800), QRect(1000, 0, 800, 500)]
    assert onto_a_screen(QRect(*corner, 200, 100), screens) == QPoint(*placed)


def test_the_game_is_suspended_while_another_window_has_the_focus(play, launch, write):
    source = NATIVE + "    def focus_gained(self, engine): print(self.count - self.lost_at)\n"
    with play(source.replace('print("lost")', 'self.lost_at = self.count; print("lost")')) as game:
        wait_until(picture, "the picture")
        with launch(write(native(), "other.py"), "+wait 30"):
            wait_until(lambda: game.lines() == ["lost"], "the focus to go")
            desktop.focus_window(desktop.find_window("^Test$"))
            wait_until(lambda: len(game.lines()) > 1, "the focus to come back")
        assert game.lines()[1] == "0"


@pytest.mark.parametrize(("source", "refusals"), [(NATIVE, 1), (HOSTED, 0)], ids=["native", "pygame"])
def test_the_game_decides_whether_it_closes(play, source, refusals):
    with play(source) as game:
        for _ in range(refusals):
            _, status = attached("+close", "+status")
            assert status["result"]["state"] == "running"
        attached("+focus off", "+close")
        wait_until(lambda: game.poll() is not None, "the game to end")
        assert game.returncode == 0


def test_a_crash_ends_the_program_with_the_games_traceback(write):
    done = run("play", write(native("def frame(self, engine): 1 / (engine.frame - 3)")))
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == "ZeroDivisionError: division by zero"
    assert str(ROOT / "engine") not in done.stderr


@pytest.mark.parametrize("command", ["+editor", "+layout engine"])
def test_a_tool_opens_the_inspector_beside_the_game(play, command):
    with play(NATIVE, "+set r_fullscreen 1", command):
        wait_until(partial(desktop.find_window, "Test - Framescope"), "the inspector")
        assert attached("+gfxInfo")[0]["result"]["fullscreen"] is False


@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_attaching_to_a_dedicated_game_tunes_steps_and_leaves_it(play, launch, source):
    with play(source, "--dedicated") as game:
        if sys.platform == "linux":
            libraries = Path(f"/proc/{game.pid}/maps").read_text()
            assert not any(name in libraries for name in ("libQt6", "libGL", "libEGL", "miniaudio"))
        _, paused, stepped, _ = attached("+set speed 4", "+pause", "+step 5", "+resume")
        assert stepped["frame"] == paused["frame"] + 5
        with launch("attach") as inspector:
            # A thumbnail on the timeline has the same colour, and may come first.
            wait_until(lambda: (area := picture()) and area[2] > 320, "the picture in the inspector")
            desktop.key("F2")
            desktop.type_text("set speed 9")
            desktop.key("Return")
            wait_until(lambda: attached("+get speed")[0]["result"] == 9, "the edit")
            desktop.key("ctrl+q")
            assert inspector.wait() == 0
        (status,) = attached("+status")
        assert status["result"]["state"] == "running"
        assert status["frame"] > stepped["frame"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["attach", "--headless"], 1, "no game is listening"),
        (["attach", "host:1"], 2, "SSH tunnel"),
        (["attach", "--seed", "1"], 2, "--seed is for"),
        (["--listen"], 2, "--listen is for `framescope play GAME`"),
        (["play", "--listen", "70000"], 2, "expected a port"),
        pytest.param(["play", "starter"], 1, "with --dedicated", marks=needs_linux("sessions with no display")),
    ],
)
def test_a_wrong_command_line_gets_one_line_of_error(words, status, message):
    done = run(*words, DISPLAY=None, QT_QPA_PLATFORM=None)
    assert done.returncode == status
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_headless_wait_steps_a_paused_game_and_fails_with_its_crash(play):
    with play(native("def frame(self, engine): 1 / (not self.count)"), "--dedicated") as game:
        paused, waited, _ = attached("+pause", "+wait 3", "+resume")
        assert waited["frame"] == paused["frame"] + 3
        done = run("attach", "--headless", "+eval setattr(game, 'count', 1)", "+wait 9")
        assert done.returncode == 1
        assert "ZeroDivisionError" in done.stderr
        assert game.wait() == 1


def test_a_restart_of_the_renderer_moves_the_window_and_a_hang_up_shuts_down(play, home):
    with play(NATIVE) as game:
        attached("+set win_xpos 50", "+set win_ypos 60", "+vid_restart")
        wait_until(lambda: is_window_at(50, 60), "the new place")
        desktop.ask_to_end(game) if IS_WINDOWS else game.send_signal(signal.SIGHUP)
        assert game.wait() == 0
        assert list(home.glob("attach/*")) == []


def test_a_resizable_game_follows_its_window(play):
    with play(HOSTED.replace("(320, 240))", "(320, 240), pygame.RESIZABLE)\npygame.display.set_caption('Mine')")):
        wait_until(picture, "the picture")
        desktop.resize_window(desktop.find_window("^Mine$"), 500, 200)
        wait_until(lambda: attached("+eval screen.get_size()")[0]["result"] == [500, 200], "the game to follow")

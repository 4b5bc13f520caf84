"""The real program in its own process, with key presses and clicks that come through the X server."""

import json
import signal

import numpy as np
import pytest
from support import hosted, launched, native, run, wait_until, xdotool
from window_driver import area_of, screen_pixels

RED = (255, 0, 0)
NATIVE = native(
    """
    size = (320, 240)
    def frame(self, engine):
        for event in engine.input.events:
            if event.kind == "mousedown": print("click", event.x, event.y)
            if event.kind.startswith("key") and not event.repeat: print(event.kind, event.key)
    def render(self, draw): draw.clear("red")
    """,
    "speed = Cvar('speed', 1)",
)
HOSTED = hosted(
    """
    for event in pygame.event.get():
        if event.type == pygame.MOUSEBUTTONDOWN: print("click", *event.pos)
    screen.fill("red")
    pygame.display.flip()
    clock.tick(60)
    """,
    "screen = pygame.display.set_mode((320, 240))\nspeed = 1",
)


def above_the_timeline(pixels):
    """Return the rows of PIXELS down to the end of the picture, because the timeline's thumbnails are red too."""
    rows = np.nonzero((pixels == RED).all(axis=2).any(axis=1))[0]
    gaps = rows[:-1][np.diff(rows) > 1]
    return pixels[: gaps[0] + 1] if len(gaps) else pixels


@pytest.fixture
def launch(write, tmp_path):
    return lambda source, **environment: launched(tmp_path, write(source), "+wait 30", **environment)


@pytest.mark.parametrize(
    ("source", "scale"), [(NATIVE, 1), (NATIVE, 1.5), (NATIVE, 2), (HOSTED, 1.5)], ids=[1, 1.5, 2, "pygame"]
)
def test_corner_clicks_land_within_one_game_pixel_when_letterboxed(launch, source, scale):
    with launch(source, QT_SCALE_FACTOR=str(scale)) as process:
        left, top, width, height = wait_until(lambda: area_of(above_the_timeline(screen_pixels()), RED), "the picture")
        assert left > 50
        for x, y in ((0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)):
            xdotool("mousemove", left + x, top + y, "click", 1)
        wait_until(lambda: len(process.lines()) == 4, "four clicks")
        landed = [int(word) for line in process.lines() for word in line.split()[1:]]
    assert landed == pytest.approx([0, 0, 319, 0, 0, 239, 319, 239], abs=1)


def test_real_keys_reach_the_game_and_come_up_once(launch):
    with launch(NATIVE) as process:
        xdotool("keydown", "Shift_R", "keydown", "1", "keyup", "Shift_R", "keyup", "1", "key", "Alt_L", "key", "Tab")
        xdotool("keydown", "Right", "key", "F3", "keyup", "Right", "key", "F4", "key", "z")
        wait_until(lambda: "keyup z" in process.lines(), "the last key")
        lines = [line for line in process.lines() if line != "keydown lshift" and line != "keyup lshift"]
    ordered = ["down rshift", "down 1", "up rshift", "up 1"]
    ordered += [f"{action} {key}" for key in ("lalt", "tab", "right", "z") for action in ("down", "up")]
    assert lines == [f"key{line}" for line in ordered]


@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_a_tuned_cvar_is_kept_after_a_kill(launch, source, home):
    with launch(source):
        xdotool("key", "F2")
        xdotool("type", "set speed 42")
        xdotool("key", "Return")
        wait_until(lambda: list(home.glob("games/*/cvars.json")), "the override to be stored")
    done = run("game.py", "--paused", "--json", "+get speed", "+quit")
    assert json.loads(done.stdout.splitlines()[0])["result"] == 42
    assert done.returncode == 0
    assert done.stderr == ""


def test_an_interrupt_closes_the_window_even_after_the_game_has_ended(launch):
    with launch(native("def frame(self, engine): return True")) as process:
        process.send_signal(signal.SIGINT)
        wait_until(lambda: process.poll() is not None, "the window to close")
    assert process.returncode == 0


def test_file_open_starts_another_game_in_its_own_folder(launch, write):
    other = write(hosted(header="import os\nprint('in', os.path.basename(os.getcwd()))"), "other/play.py")
    with launch(NATIVE) as process:
        xdotool("key", "F3", "key", "ctrl+o")
        wait_until(
            lambda: xdotool(
                "search", "--onlyvisible", "--name", "Open Game", "windowfocus", "getwindowname", check=False
            ),
            "the dialog",
        )
        xdotool("type", other)
        xdotool("key", "Return")
        wait_until(lambda: "in other" in process.lines(), "the other game")


@pytest.mark.parametrize("mode", [[], ["play"]], ids=["inspector", "play"])
@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_no_frame_runs_before_the_command_lines_commands(write, mode, source):
    done = run(*mode, write(source), "--json", "+echo a", "+echo b", "+step 12", "+quit")
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == [0, 0, 12, 12]

"""The real program in its own process, with key presses and clicks that come through the system."""

import json

import desktop
import numpy as np
import pytest
from support import descendants_of, hosted, launched, native, run, wait_until
from window_driver import area_of, screen_pixels

from framescope.widgets.common.theme import DARK

ACCENT = tuple(bytes.fromhex(DARK.accent[1:]))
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

        def picture():
            return area_of(above_the_timeline(screen_pixels()), RED)

        def click_corners():
            """Return where the clicks have landed, unless the picture has moved meanwhile."""
            area = left, top, width, height = wait_until(picture, "the picture")
            earlier = len(process.lines())

            def clicks():
                return [[int(word) for word in line.split()[1:]] for line in process.lines()[earlier:]]

            corners = ((x, y) for y in (top, top + height - 1) for x in (left, left + width - 1))
            desktop.click(*corners, (left + width // 2, top + height // 2))
            wait_until(lambda: any(50 < x < 270 and 50 < y < 190 for x, y in clicks()), "the click in the middle")
            is_valid = len(clicks()) == 5 and picture() == area and left > 50
            return is_valid and [number for click in clicks()[:4] for number in click]

        click_corners()  # The first clicks add lanes to the timeline.
        landed = wait_until(click_corners, "the picture to stand still")
    assert landed == pytest.approx([0, 0, 319, 0, 0, 239, 319, 239], abs=1)


def test_real_keys_reach_the_game_and_come_up_once(launch):
    with launch(NATIVE) as process:
        desktop.key_down("Shift_R", "1")
        desktop.key_up("Shift_R", "1")
        desktop.key("Alt_L", "Tab", "Control_R", "KP_Home")
        desktop.key_down("Right")
        desktop.key("F3")
        desktop.key_up("Right")
        desktop.key("F4", "z")
        wait_until(lambda: "keyup z" in process.lines(), "the last key")
        lines = [line for line in process.lines() if not line.endswith((" lshift", " lctrl"))]
    ordered = ["down rshift", "down 1", "up rshift", "up 1"]
    ordered += [
        f"{action} {key}" for key in ("lalt", "tab", "rctrl", "kp_7", "right", "z") for action in ("down", "up")
    ]
    assert lines == [f"key{line}" for line in ordered]


@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_a_tuned_cvar_is_kept_after_a_kill(launch, source, home):
    with launch(source):
        desktop.key("F2")
        desktop.type_text("set speed 42")
        desktop.key("Return")
        wait_until(lambda: list(home.glob("games/*/cvars.json")), "the override to be stored")
    done = run("game.py", "--paused", "--json", "+get speed", "+quit")
    assert json.loads(done.stdout.splitlines()[0])["result"] == 42
    assert done.returncode == 0
    assert done.stderr == ""


def test_an_interrupt_closes_the_window_even_after_the_game_has_ended(launch):
    with launch(native("def frame(self, engine): return True")) as process:
        desktop.interrupt(process)
        wait_until(lambda: process.poll() is not None, "the window to close")
    assert process.returncode == 0


def test_file_open_starts_another_game_in_its_own_folder_and_leaves_no_process_behind(launch, write):
    printing = "import os\nprint('in', os.path.basename(os.getcwd()))"
    games = [write(native(header=printing), "second/play.py"), write(hosted(header=printing), "third/play.py")]
    with launch(NATIVE) as process:
        process_counts = []
        for game in games:
            process_counts.append(len(descendants_of(process)))
            desktop.key("F3", "ctrl+o")
            desktop.focus_window(wait_until(lambda: desktop.find_window("Open Game"), "the dialog"))
            desktop.type_text(game)
            desktop.key("Return")
            wait_until(lambda game=game: f"in {game.parent.name}" in process.lines(), "the next game")
            wait_until(lambda: area_of(screen_pixels(), ACCENT), "it to have the keyboard")
        assert process_counts[1] == process_counts[0]


@pytest.mark.parametrize("mode", [[], ["play"]], ids=["inspector", "play"])
@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_no_frame_runs_before_the_command_lines_commands(write, mode, source):
    done = run(*mode, write(source), "--json", "+echo a", "+echo b", "+step 12", "+quit")
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == [0, 0, 12, 12]

"""The windows of pyglet and arcade, in each place where OpenGL can draw."""

import pytest
from marks import needs_linux
from toolkit_games import WITH_TOOLKITS, arcade_game, pictures, pyglet_game

MODES = [pytest.param(mode, marks=needs_linux("EGL")) for mode in ("software", "gpu")] + ["window"]
BACKGROUND, RED = [1, 2, 3], [255, 0, 0]  # With 16 bits of colour, the first would be black.
# A box at the top left, which slides to the right.
SLIDING = """
    pyglet.gl.glClearColor(1 / 255, 2 / 255, 3 / 255, 1)
    box = pyglet.shapes.Rectangle(0, 0, 8, 8, (255, 0, 0))
    @window.event
    def on_draw():
        window.clear()
        box.position = box.x + 0.25, window.height - 8
        box.draw()
"""


@pytest.mark.parametrize("mode", MODES)
def test_it_is_shown_the_right_way_up_follows_a_resize_and_goes_back_exactly(start, mode):
    source = pyglet_game(SLIDING + "    listen('on_resize')", "64, 48, resizable=True")
    rig = start(source, WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    first = pictures(rig, "step")
    assert [rig.pixels()[y, x].tolist() for x, y in ((2, 2), (2, 45), (60, 2))] == [RED, BACKGROUND, BACKGROUND]
    forwards = first + pictures(rig, "step 99", "resize 120 90; step", "step 99")
    assert rig.pixels().shape == (90, 120, 3)
    assert [rig.pixels()[y, x].tolist() for x, y in ((53, 2), (119, 0), (119, 89))] == [RED, BACKGROUND, BACKGROUND]
    assert rig.ok("eval seen") == [["resize", 64, 48], ["resize", 120, 90]]
    assert pictures(rig, "seek 1", "seek 100", "seek 101", "seek 200") == forwards
    history = rig.ok("history")
    assert history["method"] == ("checkpoints" if mode == "software" else "restart")
    assert history["restarts"] == 0 or mode != "software"
    assert rig.logged("error") == []


@pytest.mark.parametrize("mode", [MODES[0], MODES[2]])
def test_an_arcade_window_can_be_centred_and_go_fullscreen_on_a_screen_that_is_the_same_everywhere(start, mode):
    body = """
        def on_draw(self):
            self.clear((1, 2, 3))
            arcade.draw_lbwh_rectangle_filled(self.width - 8, self.height - 8, 8, 8, (255, 0, 0))
    """
    source = arcade_game(body, "'Centred', center_window=True", "import gc").replace("game.setup()", "gc.collect()")
    rig = start(source, WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    facts = rig.ok("step; eval [*arcade.get_display_size(), *game.get_location(), game.get_pixel_ratio()]")
    assert facts == [1920, 1080, 928, 516, 1]
    assert rig.engine.game.title == "Centred"
    assert [rig.pixels()[2, 61].tolist(), rig.pixels()[45, 2].tolist()] == [RED, BACKGROUND]
    rig.ok("eval game.set_fullscreen(True, width=200, height=100), game.set_caption('Full'); step")
    assert (rig.pixels().shape, rig.pixels()[2, 197].tolist(), rig.engine.game.title) == ((100, 200, 3), RED, "Full")
    rig.ok("eval game.set_fullscreen(False); step")
    assert (rig.pixels().shape, rig.pixels()[2, 61].tolist()) == ((48, 64, 3), RED)
    rows = {step.name for step in rig.engine.game.own_startup()}
    assert {"import arcade", "window", "GL context", "shader programs"} <= rows


@pytest.mark.parametrize("mode", [MODES[0], MODES[2]])
def test_the_oldest_visible_window_is_shown_and_gets_the_input(start, mode):
    body = """
        other = pyglet.window.Window(32, 24)
        for each, color in ((window, (1, 0, 0, 1)), (other, (0, 0, 1, 1))):
            each.push_handlers(
                on_draw=lambda color=color: (pyglet.gl.glClearColor(*color), window.clear()) and None,
                on_key_press=lambda *_, each=each: seen.append(each.width),
            )
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])

    def shown(script):
        rig.ok(f"{script}; key a down; key a up; step")
        return rig.pixels().shape[1], rig.pixels()[-1, -1].tolist(), rig.ok("eval seen[-1]")

    assert shown("step 3") == (64, RED, 64)
    assert shown("eval window.set_size(80, 60)") == (80, RED, 80)
    assert shown("eval window.set_visible(False)") == (32, [0, 0, 255], 32)
    assert shown("eval window.set_visible(True)") == (80, RED, 80)
    assert shown("close; step") == (32, [0, 0, 255], 32)
    assert rig.logged("error") == []


@needs_linux("xdotool")
def test_a_hidden_window_is_never_mapped_whatever_the_game_asks(start):
    import subprocess

    body = "window.set_visible(True); window.activate(); window.maximize(); window.set_exclusive_mouse(True)"
    rig = start(pyglet_game(body, "resizable=True, fullscreen=True"), WITH_TOOLKITS, sets=["r_gameGL window"])
    number = rig.ok("step; eval window._framescope_drawable._window._window")

    def windows(*options):
        found = subprocess.run(["xdotool", "search", *options, "--name", ""], capture_output=True, text=True)
        return found.stdout.split()

    assert str(number) in windows()
    assert str(number) not in windows("--onlyvisible")


def test_a_games_own_private_names_do_not_disturb_its_window_and_a_warning_comes_once(start):
    body = """
        def setup(self):
            self._windows, self._location, self._resized, self._drawable = [], "town", False, None
            self.set_location(3, 4)
            self.set_size(32, 24)
        def on_update(self, dt):
            warnings.warn("too slow")
    """
    rig = start(arcade_game(body, header="import warnings"), WITH_TOOLKITS)
    assert rig.ok("step 70; eval [game._location, *game.get_location(), *game.size]") == ["town", 3, 4, 32, 24]
    assert sum("UserWarning: too slow" in line.text for line in rig.lines) == 1

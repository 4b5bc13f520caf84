"""Screen modes, gamma, restarting the renderer, and the GL call log."""

import pytest
from support import native

from framescope.engine.render.screen import gamma_ramp

GAME = native(
    "def render(self, draw): draw.sprite(DOT, 3, 3, scale=4, angle=20); draw.text('Aé', 20, 20)",
    "DOT = Image([[(255, 0, 0), (0, 0, 255)]])",
)


@pytest.mark.parametrize(
    ("gamma", "brightness", "level", "entry"),
    [(1, 1, 128, 32896), (2, 1, 64, 32832), (1, 2, 200, 65535), (3, 0.5, 1, 0)],
)
def test_the_gamma_ramp_applies_brightness_and_then_gamma(gamma, brightness, level, entry):
    assert gamma_ramp(gamma, brightness)[level] == entry


def test_modes_apply_at_a_restart_of_the_renderer(start):
    def mode():
        info = rig.ok("gfxInfo")
        return info["width"], info["height"], info["fullscreen"]

    rig = start(GAME, live=True)
    rig.ok("r_mode 5; r_fullscreen 1")
    assert mode() == (64, 48, False)
    rig.ok("vid_restart windowed")
    assert mode() == (1024, 768, False)
    rig.ok("r_mode -1; vid_restart partial")
    assert mode() == (720, 486, True)
    assert [(row["width"], row["height"]) for row in rig.ok("listModes") if row["mode"] in (0, 8)] == [
        (320, 240),
        (1600, 1200),
    ]


def test_a_restart_makes_a_new_context_and_brings_back_the_textures_without_running_the_game(start):
    rig = start(GAME)
    picture = rig.ok("step; hash")
    renderer = rig.session.graphics.renderer()
    rig.ok("vid_restart")
    assert rig.ok("hash") == picture
    assert rig.ok("gfxInfo")["textures"] == 2
    assert rig.engine.frame == 1
    assert rig.session.graphics.renderer() is not renderer
    rig.ok("r_multiSamples 4; vid_restart")
    assert rig.ok("hash") != picture
    rig.ok("r_multiSamples 0; r_gamma 2; vid_restart")
    assert rig.ok("hash") == picture


def test_a_gl_game_keeps_its_own_objects_through_a_restart(start):
    rig = start(words=["cubes"])
    first = rig.ok("step 3; hash")
    second = rig.ok("step 3; hash")
    rig.ok("restart; step 3; vid_restart")
    assert rig.ok("hash") == first
    rig.ok("step 3")
    assert rig.ok("hash") == second
    rig.ok("r_multiSamples 4; vid_restart; step")
    assert rig.ok("gfxInfo")["samples"] == 4
    assert rig.logged("warning") == []


@pytest.mark.parametrize(
    ("settings", "why"),
    [("r_multiSamples 64", "not 64"), ("r_mode -1; r_customWidth 60000", "the driver allows"),
     ("r_mode 8", "desktop is 1400x900")],
)  # fmt: skip
def test_a_refused_setting_falls_back_to_safe_mode_until_it_is_mended(start, settings, why):
    rig = start(GAME, live=True, desktop_size=lambda: (1400, 900))
    picture = rig.ok("hash")
    info = rig.ok(f"r_fullscreen 1; {settings}; vid_restart; gfxInfo")
    assert info["safeMode"] is True
    assert info["width"] == 640
    assert info["fullscreen"] is False
    assert rig.ok("hash") == picture
    assert rig.step("gl").state == "degraded"
    assert why in rig.step("gl").detail
    assert rig.ok("get r_mode") == 3
    rig.ok("vid_restart")
    assert rig.ok("gfxInfo")["safeMode"] is False


def test_gl_calls_are_logged_for_so_many_frames_to_the_first_unused_file(start, home):
    rig = start(GAME)
    rig.ok("r_logFile 2; step 3; r_logFile 1; step 2")
    assert rig.ok("get r_logFile") == 0
    first, second = (path.read_text() for path in sorted(home.glob("games/*/base/renderlog_*.txt")))
    assert [line for line in (first + second).splitlines() if line[0] == "/"] == [f"// frame {n}" for n in (1, 2, 4)]
    assert second.count("glDrawArrays(GL_TRIANGLES, ") == 2

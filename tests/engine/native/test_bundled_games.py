"""The games that come with Framescope run, and respond to input and cvars."""

import numpy as np
import pytest
from support import ROOT

from framescope.engine.target.queries import CvarsQuery


@pytest.mark.parametrize("name", ["platformer", "starter", "cubes"])
def test_each_game_draws_a_picture_that_input_changes(start, name):
    rig = start(words=[name])
    idle = rig.ok("step 20; hash")
    assert len(np.unique(rig.pixels().reshape(-1, 3), axis=0)) > 20
    rig.ok("restart; step 20")
    assert rig.ok("hash") == idle
    rig.ok("restart; key right down; step 20")
    assert rig.ok("hash") != idle
    assert rig.logged("warning") == []


def test_the_starter_fits_on_one_screen():
    assert len((ROOT / "resources/games/starter.py").read_text().splitlines()) <= 40


def test_the_demos_jump_follows_its_cvars(start):
    def height(settings, held_frames):
        rig.ok(f"restart; {settings}; key space down; step {held_frames}; key space up; step {60 - held_frames}")
        return rig.ok("eval game.trail[-1][1] - min(y for _, y in game.trail)")

    rig = start()
    assert height("", 30) == pytest.approx(470**2 / 2 / 1300, abs=5)
    assert height("", 3) < height("", 30) - 15
    assert height("set g_gravity 2600", 30) == pytest.approx(470**2 / 2 / 2600, abs=5)


def test_the_demos_player_stays_out_of_the_ground_at_the_ends_of_every_range(start):
    rig = start()
    for end in ("minimum", "maximum"):
        for view in rig.query(CvarsQuery()):
            if view.name.startswith("g_") and view.maximum is not None:
                rig.ok(f"set {view.name} {getattr(view, end)}")
        rig.ok("set g_showHitboxes 1; restart; key right down; key space down; step 200; hash")
        assert rig.ok("eval game.level.hits_ground(game.player.x, game.player.y, player.WIDTH, player.HEIGHT)") is False

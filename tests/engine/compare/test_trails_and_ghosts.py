"""What is drawn over the game for earlier attempts stays in its place in the world when the camera moves."""

import numpy as np
import pytest
from attached import Attached
from jumping_game import jumper
from support import free_port
from timed_games import each_kind

from framescope.engine.compare.tracking import paths_in


def trails(target):
    return {trail.label: trail.pieces for trail in target.display().trails}


def shown(rig):
    """Return the picture that a window would show, as rows of RGB."""
    rig.ok("get timescale; eval 0")  # By then the outlines have arrived.
    picture = rig.session.target.screen.stand_in()
    if picture is None:
        return rig.pixels()
    return np.frombuffer(picture.pixels, np.uint8).reshape(48, 64, 4)[:, :, 2::-1]


def ghost_pixels(rig):
    """Return the left, top, right and bottom of where the shown picture is greener than the game's, and its reds."""
    picture = shown(rig)
    rows, columns = np.nonzero(picture[:, :, 1] > rig.pixels()[:, :, 1])
    assert (picture[:, :, 0] == rig.pixels()[:, :, 0]).all(), "the post must not be doubled"
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@each_kind
def test_trails_are_of_the_object_in_the_expression_and_in_world_space(start, home, kind):
    rig = start(jumper(kind), live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    rig.ok("step 6; loop 2 5; seek 4; sweep rise 1 2 2 -hero.y")
    assert trails(rig.target) == {
        "1": (((105, 39), (106, 38), (107, 37)),),
        "2": (((105, 38), (106, 36), (107, 34)),),
    }
    for frame in (3, 5):
        rig.ok(f"seek {frame}; eval 0")
        assert rig.target.display().outlines.transform.to_screen(100 + frame, 7) == (30, 7)
    rig.ok("set rise 2; eval 0")
    assert [(trail.label, trail.is_present) for trail in rig.target.display().trails] == [("1", False), ("2", True)]
    client.catch_up()
    assert client.target.display().trails == rig.target.display().trails
    rig.ok("pin; clearSweep")
    assert list(trails(rig.target)) == ["2"]
    rig.ok("loop; eval 0")  # `loop` may come while the game is busy, and the list is updated between frames.
    assert trails(rig.target) == {}


@each_kind
def test_what_is_drawn_over_the_game_stands_still_during_a_sweep(start, kind):
    rig = start(jumper(kind), live=True)
    rig.ok("step 12; select hero; loop 2 12; seek 10; sweep run 1 2 2 hero.x; eval 0")
    displays = {rig.target.display()}
    replies = rig.submit("sweep run 1 2 2 hero.x; eval 0")
    rig.until(lambda: displays.add(rig.target.display()) or replies)
    assert len(displays) == 1


@each_kind
def test_a_trail_follows_the_selected_object_when_its_list_shifts(start, kind):
    rig = start(jumper(kind))
    rig.ok("step 8; loop 2 8; seek 7; select sparks[0]; sweep run 1 3 2 hero.y")
    assert trails(rig.target) == {str(run): (tuple((104 + run * step, 22) for step in range(1, 7)),) for run in (1, 3)}
    assert (rig.engine.frame, rig.target.status().selected) == (7, "sparks[0]")


@each_kind
@pytest.mark.parametrize("selection", ["select hero", "select"])
def test_the_ghost_is_the_object_alone_where_it_was_in_the_world(start, kind, selection):
    rig = start(jumper(kind), live=True)
    rig.ok(f"step 12; {selection}; loop 2 12; seek 10")
    assert (shown(rig) == rig.pixels()).all()
    rig.ok("set run 2")  # The hero and the camera are now 8 further on.
    assert ghost_pixels(rig) == (22, 30, 26, 34)
    assert shown(rig)[31, 23, 1] == pytest.approx(0.35 * 255, abs=1)
    rig.ok("set com_ghost 0")
    assert (shown(rig) == rig.pixels()).all()


def test_the_paths_in_an_expression_come_before_their_owners():
    assert paths_in("a.b[1] - f(c[i]).x") == ["a.b[1]", "a.b", "a", "f", "c", "i"]

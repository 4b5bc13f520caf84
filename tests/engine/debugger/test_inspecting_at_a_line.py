"""The selection and the watches keep their meaning while a frame is stopped at a line."""

import pytest
from timed_games import each_kind, walker

from framescope.engine.debugger.queries import PlotsQuery, RowsQuery

GAME = """\
import pygame
class Player:
    def __init__(self, x):
        self.rect = pygame.Rect(x, 10, 8, 8)
    def update(self, hero):
        self.rect.y += 2
        return self.rect.y
class Game:
    def __init__(self):
        self.screen = pygame.display.set_mode((64, 48))
        self.player, self.other = Player(10), Player(40)
    def run(self):
        hero, clock = self.player, pygame.time.Clock()
        while True:
            pygame.event.get()
            self.player.update(self.other)
            pygame.display.flip()
            clock.tick(60)
"""
STARTS = {"a global": "game = Game()\ngame.run()", "no name": "Game().run()"}


def watch_values(rig):
    return [watch["error"] or watch["value"] for watch in rig.ok("watches")]


@pytest.mark.parametrize(("start_line", "path"), [("a global", "game.other"), ("no name", "_stack[0].self.other")])
def test_a_picked_path_means_the_same_inside_another_objects_method(start, start_line, path):
    rig = start(GAME + STARTS[start_line])
    assert rig.ok("step 3; pick 44 14") == path
    rig.ok("select; breakAt game.py:7; step")
    assert rig.ok(f"eval {path}.rect.x") == 40
    assert rig.ok("pick 44 14") == path


@pytest.mark.parametrize("path", ["self.player", "hero"])
def test_the_selection_and_a_watch_follow_the_object_though_a_local_hides_its_name(start, path):
    rig = start(GAME + STARTS["a global"])
    rig.ok(f"step 3; select {path}; watch {path}.rect.y")
    rig.ok("breakAt game.py:6; step")
    assert watch_values(rig) == [16]
    rig.ok("stepOver")
    rig.until(lambda: rig.target.display().outlines.selected == (10, 18, 8, 8))
    assert watch_values(rig) == [18]
    (row,) = rig.query(RowsQuery(paths=(path,))).rows
    assert "10, 18" in rig.ok(f"eval str({row.path}.rect)")
    rig.ok("unbreak; back")
    assert rig.engine.frame == 3
    assert watch_values(rig) == [16]


def test_a_watch_of_a_local_works_at_its_line(start):
    rig = start(GAME + STARTS["a global"])
    assert rig.ok("step 3; breakAt game.py:7; step; watch self.rect.y")["value"] == 18


@each_kind
def test_a_value_at_a_line_is_not_stored_as_the_frames_value(start, kind):
    source = walker(kind, "n += 100\nn -= 100")
    rig = start(source)
    line = source.splitlines().index("    n -= 100") + 1
    rig.ok("step 2; watch n; break n > 50")
    rig.ok(f"breakAt game.py:{line}; step")
    assert watch_values(rig) == [103]
    rig.ok("step")
    assert watch_values(rig) == [3]
    assert rig.ok("breakpoints")[0]["hits"] == 0
    (plot,) = rig.query(PlotsQuery(first=0, last=3, columns=4))
    minima, maxima = plot.ranges[0]
    assert minima == maxima == [0, 1, 2, 3]

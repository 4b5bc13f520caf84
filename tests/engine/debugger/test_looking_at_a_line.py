"""The selection and the watches while a frame is stopped at a line."""

import pytest
from timed_games import each_kind, walker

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


def values(rig):
    return [watch["error"] or watch["value"] for watch in rig.ok("watches")]


@pytest.mark.parametrize(("start_line", "path"), [("a global", "game.other"), ("no name", "_stack[0].self.other")])
def test_a_picked_path_means_the_same_inside_another_objects_method(start, start_line, path):
    rig = start(GAME + STARTS[start_line])
    assert rig.ok("step 3; pick 44 14") == path
    rig.ok("select; breakAt game.py:7; step")
    assert (rig.ok(f"eval {path}.rect.x"), rig.ok("pick 44 14")) == (40, path)


@pytest.mark.parametrize("path", ["self.player", "hero"])
def test_the_selection_and_a_watch_follow_the_object_though_a_local_hides_its_name(start, path):
    rig = start(GAME + STARTS["a global"])
    rig.ok(f"step 3; select {path}; watch {path}.rect.y")
    rig.ok("breakAt game.py:6; step")
    assert values(rig) == [16]
    rig.ok("stepOver")
    rig.until(lambda: rig.target.display().outlines.selected == (10, 18, 8, 8))
    assert values(rig) == [18]
    answers = []
    rig.engine.game.ask("rows", answers.append, nodes=[], paths=[path])
    rig.until(lambda: answers)
    assert "10, 18" in rig.ok(f"eval str({answers[0]['value']['rows'][0]['path']}.rect)")
    rig.ok("unbreak; back")
    assert (rig.engine.frame, values(rig)) == (3, [16])


def test_a_watch_of_a_local_works_at_its_line(start):
    rig = start(GAME + STARTS["a global"])
    assert rig.ok("step 3; breakAt game.py:7; step; watch self.rect.y")["value"] == 18


@each_kind
def test_a_value_at_a_line_is_not_taken_for_a_frames(start, kind):
    source = walker(kind, "n += 100\nn -= 100")
    rig = start(source)
    line = source.splitlines().index("    n -= 100") + 1
    rig.ok("step 2; watch n; break n > 50")
    rig.ok(f"breakAt game.py:{line}; step")
    assert values(rig) == [103]
    rig.ok("step")
    assert (values(rig), rig.ok("breakpoints")[0]["hits"]) == ([3], 0)
    assert [rig.session.parts.debugger.watches[0].at(frame) for frame in range(4)] == [0, 1, 2, 3]

"""The selection stays on its object while the list that holds it shifts."""

import pytest
from support import hosted, native
from timed_games import each_kind, results_after

SLOTS = "__slots__ = 'x', 'y', 'width', 'height'"  # Such an object takes no weak reference.


def shifting_list_game(kind, class_line="pass"):
    """Return a game whose first foe leaves its list in every fifth frame. The one at x = 50 is added in frame 3."""
    header = f"""
class Foe:
    {class_line}
    def __init__(self, x): self.x, self.y, self.width, self.height = x, 10, 8, 8
    def __del__(self): died.append(n)
foes, died, n = [Foe(x) for x in (10, 20, 30, 40)], [], 0
def update():
    global n
    n += 1
    if n == 3: foes.append(Foe(50))
    if n % 5 == 0 and foes: del foes[0]
    return  # after the shift
def boxes(): return [(foe.x, 10, 8, 8) for foe in foes]
"""
    if kind == "native":
        body = """
            def frame(self, engine): update()
            def render(self, draw):
                for box in boxes(): draw.rect(*box)
            """
        return native(body, header)
    loop = """
        pygame.event.get()
        update()
        screen.fill("black")
        for box in boxes(): screen.fill("white", box)
        pygame.display.flip()
        clock.tick(60)
        """
    return hosted(loop, header)


def selection(rig):
    """Return the path of the selected object, and the left edge of its outline or None."""
    rig.ok("eval 0")  # The game sends the outline before it answers this.
    outlines = rig.target.display().outlines
    left = outlines.selected[0] if outlines and outlines.selected else None
    return rig.target.status().selected, left


@each_kind
@pytest.mark.parametrize(("path", "class_line"), [("checkpoints", "pass"), ("restart", SLOTS)])
def test_the_selection_follows_its_object_both_ways(start, kind, path, class_line):
    rig = start(shifting_list_game(kind, class_line), sets=[f"com_rewind {path}"])
    for commands, expected in (
        ("step 24; seek 11; pick 53 13", ("foes[2]", 50)),
        ("step 5", ("foes[1]", 50)),
        ("seek 22", ("foes[0]", 50)),
        ("seek 9", ("foes[3]", 50)),
        ("seek 4", ("foes[4]", 50)),
        ("seek 2", ("", None)),
        ("seek 24", ("foes[0]", 50)),
    ):
        rig.ok(commands)
        assert selection(rig) == expected, commands
    assert rig.engine.frame == 24
    assert rig.engine.replay.divergence is None


@each_kind
def test_an_object_that_leaves_its_list_is_deselected_and_not_kept_alive(start, kind):
    rig = start(shifting_list_game(kind))
    rig.ok("step; select foes[1]; step 9")
    assert selection(rig) == ("", None)
    assert "foes[1] is not in that list at frame 10" in rig.fails("whyHidden")
    assert "The selection is lost" in rig.logged("notice")[-1]
    assert rig.ok("eval died") == [5, 10]
    rig.ok("back")
    assert selection(rig) == ("foes[0]", 20)


def test_why_hidden_is_about_the_object_in_the_frame_that_shifts_it(start):
    loop = """
        pygame.event.get()
        n += 1
        if n == 5: del foes[0]
        screen.fill("black")
        for foe in foes: screen.fill("white", foe)
        pygame.display.flip()
        clock.tick(60)
        """
    rig = start(hosted(loop, "n, foes = 0, [pygame.Rect(x, 10, 8, 8) for x in (10, 20, 900, 40)]"))
    before, after = results_after(rig, ["step 4; select foes[2]", "step"], "whyHidden")
    assert before["verdict"] == after["verdict"] == "off screen"


@each_kind
def test_the_selection_is_followed_into_and_out_of_a_stop_at_a_line(start, kind):
    source = shifting_list_game(kind)
    line = source.splitlines().index("    return  # after the shift") + 1
    rig = start(source)
    rig.ok(f"step 4; select foes[2]; breakAt game.py:{line}; step")
    assert selection(rig)[1] == 30
    rig.ok("select foes[2]; unbreak; step; step 5")
    assert selection(rig) == ("foes[1]", 40)


def test_a_restart_loses_the_selection(start):
    rig = start(shifting_list_game("pygame"))
    rig.ok("step 6; select foes[1]; restart; step")
    assert selection(rig) == ("", None)
    assert "it is not known where" in rig.fails("whyHidden")


def test_the_selection_does_not_cross_a_change_of_map(start, write):
    write("mapDef one { }", "base/def/maps.def")
    body = "def start_map(self, engine, map): self.foes = [[10, 10, 8, 8]]\ndef frame(self, engine): pass"
    rig = start(native(body))
    rig.ok("step 2; select game.foes[0]; step; map one; step")
    assert selection(rig) == ("", None)
    rig.ok("seek 2")
    assert selection(rig)[0] == "game.foes[0]"
    rig.ok("seek 4; select game.foes[0]; seek 3")
    assert selection(rig)[0] == "game.foes[0]"
    rig.ok("seek 2")
    assert selection(rig) == ("", None)


def test_the_selection_is_followed_while_the_game_runs(start):
    rig = start(shifting_list_game("pygame"), live=True)
    rig.ok("pause; step 4; select foes[4]; resume")

    def time_passes_until_frame_12():
        rig.now += 4
        return rig.engine.frame >= 12

    rig.until(time_passes_until_frame_12)
    assert not rig.engine.control.paused
    assert rig.target.status().selected == "foes[2]"

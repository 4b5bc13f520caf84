"""The selection stays on its object while the list that holds it shifts."""

import pytest
from support import hosted, native
from timed_games import each_kind

SLOTS = "__slots__ = 'x', 'y', 'width', 'height'"  # Such an object takes no weak reference.


def shifting(kind, class_line="pass"):
    """The first foe leaves in every fifth frame, and the one at x = 50 comes in frame 3."""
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


def selected(rig, commands):
    rig.ok(commands)
    rig.ok("eval 0")  # The outline comes before this answer.
    outlines = rig.target.display().outlines
    return rig.target.status().selected, outlines and outlines.selected and outlines.selected[0]


@each_kind
@pytest.mark.parametrize(("path", "class_line"), [("checkpoints", "pass"), ("restart", SLOTS)])
def test_the_selection_follows_its_object_both_ways(start, kind, path, class_line):
    rig = start(shifting(kind, class_line), sets=[f"com_rewind {path}"])
    assert selected(rig, "step 24; seek 11; pick 53 13") == ("foes[2]", 50)
    assert selected(rig, "step 5") == ("foes[1]", 50)
    assert selected(rig, "seek 22") == ("foes[0]", 50)
    assert selected(rig, "seek 9") == ("foes[3]", 50)
    assert selected(rig, "seek 4") == ("foes[4]", 50)
    assert selected(rig, "seek 2") == ("", None)
    assert selected(rig, "seek 24") == ("foes[0]", 50)
    assert (rig.engine.frame, rig.engine.replay.divergence) == (24, None)


@each_kind
def test_an_object_that_has_left_is_lost_and_dies_on_time(start, kind):
    rig = start(shifting(kind))
    assert selected(rig, "step; select foes[1]; step 9") == ("", None)
    assert "foes[1] is not in that list at frame 10" in rig.fails("whyHidden")
    assert "The selection is lost" in rig.logged("notice")[-1]
    assert rig.ok("eval died") == [5, 10]
    assert selected(rig, "back") == ("foes[0]", 20)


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
    assert [rig.ok(each)["verdict"] for each in ("step 4; select foes[2]; whyHidden", "step; whyHidden")] == [
        "off screen"
    ] * 2


@each_kind
def test_it_is_followed_at_a_line_and_from_one(start, kind):
    source = shifting(kind)
    line = source.splitlines().index("    return  # after the shift") + 1
    rig = start(source)
    assert selected(rig, f"step 4; select foes[2]; breakAt game.py:{line}; step")[1] == 30
    assert selected(rig, "select foes[2]; unbreak; step; step 5") == ("foes[1]", 40)


def test_a_restart_loses_the_selection(start):
    rig = start(shifting("pygame"))
    assert selected(rig, "step 6; select foes[1]; restart; step") == ("", None)
    assert "it is not known where" in rig.fails("whyHidden")


def test_a_new_map_has_other_objects(start, write):
    write("mapDef one { }", "base/def/maps.def")
    body = "def start_map(self, engine, map): self.foes = [[10, 10, 8, 8]]\ndef frame(self, engine): pass"
    rig = start(native(body))
    assert selected(rig, "step 2; select game.foes[0]; step; map one; step") == ("", None)
    assert selected(rig, "seek 2")[0] == "game.foes[0]"
    assert selected(rig, "seek 4; select game.foes[0]; seek 3")[0] == "game.foes[0]"
    assert selected(rig, "seek 2") == ("", None)


def test_a_running_game_is_followed_too(start):
    rig = start(shifting("pygame"), live=True)
    rig.ok("pause; step 4; select foes[4]; resume")

    def time_passes_until_frame_12():
        rig.now += 4
        return rig.engine.frame >= 12

    rig.until(time_passes_until_frame_12)
    assert (rig.engine.control.paused, rig.target.status().selected) == (False, "foes[2]")

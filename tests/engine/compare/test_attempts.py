"""The list of attempts at a loop, pinning, and the sweep that is suggested."""

from numbered_games import HERO, game
from support import native
from timed_games import each_kind, walker

from framescope.engine.compare.queries import ComparisonQuery, SuggestSweepQuery, SweepArguments


def labels(rig):
    return [attempt.label for attempt in rig.query(ComparisonQuery()).attempts]


@each_kind
def test_a_pinned_attempt_stays_through_sweeps_and_passes(start, kind):
    rig = start(walker(kind))
    rig.ok("step 6; loop 2 6; set pace 20")
    assert labels(rig) == ["10", "20"]
    pinned = rig.ok("pin 1 n * " + ("pace.value" if kind == "native" else "pace"))
    assert (pinned["series"], pinned["least"], pinned["greatest"]) == ([30, 40, 50, 60], 30, 60)
    assert rig.ok("get pace") == 20
    rig.ok(f"sweep pace 1 2 2 {pinned['expression']}")
    rig.ok("pin 3; step 9")
    rig.ok(f"sweep pace 5 6 2 {pinned['expression']}")
    attempts = rig.query(ComparisonQuery()).attempts
    assert [(each.label, each.is_pinned, each.least, each.greatest) for each in attempts] == [
        ("5", False, 15, 30),
        ("6", False, 18, 36),
        ("1", True, 3, 6),
        ("10", True, 30, 60),
        ("20", False, None, None),
    ]
    assert len({each.color for each in attempts}) == 5
    rig.ok("clearSweep; unpin 3")
    assert [row["number"] for row in rig.ok("attempts") if row["series"]] == [1]
    assert "there is no attempt 99" in rig.fails("pin 99")
    rig.ok("loop 1 6")
    assert labels(rig) == ["as it is"]


def test_a_swept_value_replaces_a_change_that_was_made_within_the_loop(start):
    rig = start(walker("native"))
    rig.ok("step 4; set pace 3; step 2; loop 2 6; sweep pace 10 11 2 x")
    assert labels(rig) == ["10", "11", "10 (changed midway)"]
    assert rig.query(ComparisonQuery()).attempts[0].changes == (("pace", "10"),)
    rig.ok("set pace 10")
    assert [(each.label, each.is_present) for each in rig.query(ComparisonQuery()).attempts] == [
        ("10", True),
        ("11", False),
    ]


@each_kind
def test_the_selected_objects_own_numbers_are_suggested_first(start, kind):
    rig = start(game(kind, HERO))
    rig.ok("step 3; loop 1 3; select hero")
    suggestion = rig.query(SuggestSweepQuery())
    drivers = [row["name"] for row in rig.ok("tunables hero")]
    assert suggestion.arguments.name == drivers[0]
    assert [name for _, name in suggestion.cvars[:5]] == drivers[:5]


@each_kind
def test_a_value_that_was_edited_in_the_file_is_the_present_one(start, write, kind):
    rig = start(game(kind, HERO))
    rig.ok("step 4; loop 1 4; set DRAG 3")
    write(game(kind, HERO.replace("DRAG = 2", "DRAG = 4")))
    rig.ok("reload; sweep DRAG 3 4 2 hero.x")
    assert [(each.label, each.is_present) for each in rig.query(ComparisonQuery()).attempts] == [
        ("3", False),
        ("4", True),
    ]
    assert rig.ok("set DRAG 3; attempts")[0]["present"]


def test_one_drag_is_one_attempt(start):
    rig = start(walker("native"))
    rig.ok("step 6; loop 2 6; slide pace 11; slide pace 12; set pace 13")
    assert labels(rig) == ["10", "13"]


def test_a_sweep_is_suggested_round_the_last_change_and_the_selection(start):
    header = """
        speed = Cvar("speed", 4.0, max=5)
        class Hero:
            def __init__(self): self.x = self.y = 1
        hero = Hero()
        """
    rig = start(native(header=header))
    rig.ok("step 3; loop 1 3")
    suggestion = rig.query(SuggestSweepQuery())
    assert suggestion.arguments == SweepArguments()
    assert suggestion.cvars[:2] == (("speed", "speed"), ("Hero.x", "game.Hero.x"))
    assert rig.query(SuggestSweepQuery("speed")).arguments == ("speed", "2.5", "5", 6, "")
    rig.ok("set speed 2; select hero")
    suggestion = rig.query(SuggestSweepQuery())
    assert suggestion.arguments == ("speed", "1.4", "2.6", 7, "hero.y")
    assert suggestion.expressions == ("hero.y", "hero.x")
    rig.ok("sweep speed 0 1 3 hero.x")
    assert rig.query(SuggestSweepQuery()).arguments == ("speed", "0", "1", 3, "hero.x")

"""A stored value stays with its number as the file is edited, and never goes to another."""

import pytest
from numbered_games import game, literal

BEFORE = """
    class Hero:
        def __init__(self):
            self.log = []
            self.waves = [3, 5]
        def calm(self):
            self.pace = 1
        def move(self, wet):
            self.log.append(0.5)
            if wet:
                self.log.append(2)
            else:
                self.log.append(2)
    hero = Hero()
    def update(): pass
"""
READ = "eval [hero.move(True), hero.move(False), hero.log][-1]"


def relaunch(start, home, text, value, nth, old, new):
    rig = start(game("native", BEFORE), home=home)
    rig.ok(f"set {literal(rig, text, value, nth)} 9")
    assert old in BEFORE
    return start(game("native", BEFORE.replace(old, new, 1)), home=home)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("class Hero:", "LIMIT = 0.5\n    def first(): return [0.5]\n    class Hero:", [9, 2, 9, 2]),
        ("self.log.append(0.5)", "self.log.append(7)\n            self.log.append(0.5)", [7, 9, 2, 7, 9, 2]),
        ("self.log.append(0.5)", "if wet:\n                self.log.append( 0.5 )  # why", [9, 2, 2]),
    ],
)
def test_a_bare_number_is_kept_through_edits_elsewhere(start, home, old, new, expected):
    rig = relaunch(start, home, "append(0.5)", 0.5, 0, old, new)
    assert rig.ok(READ) == expected
    assert rig.logged("warning") == []
    rig.ok(f"reset {literal(rig, '0.5', 0.5, -1)}")
    assert 9 not in start(words=["game.py"], home=home).ok(READ)


@pytest.mark.parametrize(
    ("text", "value", "old", "new"),
    [
        ("append(0.5)", 0.5, "self.log.append(0.5)", "pass"),
        ("append(0.5)", 0.5, "self.log.append(0.5)", "self.log.append(0.75)"),
        ("append(0.5)", 0.5, "self.log.append(0.5)", "self.log.append(0.5)\n            self.log.append(0.5)"),
        ("append(2)", 2, "self.log.append(2)", "pass"),
        ("self.pace", 1, "self.pace = 1", "pass"),
        ("self.waves", 3, "[3, 5]", "[5]"),
    ],
)
def test_a_number_that_is_gone_is_reported_and_goes_to_no_other(start, home, text, value, old, new):
    rig = relaunch(start, home, text, value, 0, old, new)
    assert 9 not in rig.ok(READ) + rig.ok("eval hero.waves")
    (warning,) = rig.logged("warning")
    assert "is not applied, because its line in game.py is gone" in warning
    rig = start(game("native", BEFORE), home=home)
    assert 9 in [row["value"] for row in rig.ok("literals game.py")]


def test_reset_forgets_a_number_that_is_gone(start, home):
    relaunch(start, home, "self.pace", 1, 0, "self.pace = 1", "pass").ok("reset game.Hero.pace")
    assert start(words=["game.py"], home=home).logged("warning") == []


def test_a_name_that_passes_to_another_line_leaves_the_value_with_its_own(start, home):
    rig = relaunch(start, home, "self.pace", 1, 0, "self.log = []", "self.log = []\n            self.pace = 4")
    assert rig.ok("eval hero.pace, hero.calm(), hero.pace") == [4, None, 9]


def test_an_entry_of_a_list_is_kept_when_another_is_put_before_it(start, home):
    assert relaunch(start, home, "self.waves", 5, 0, "[3, 5]", "[1, 3, 5]").ok("eval hero.waves") == [1, 3, 9]


def test_a_pygame_game_keeps_its_numbers_too(start, home):
    rig = start(game("pygame", BEFORE), home=home)
    rig.ok(f"set {literal(rig, 'append(2)', 2, 1)} 9")
    assert start(game("pygame", "    import os" + BEFORE), home=home).ok(READ) == [0.5, 2, 0.5, 9]

"""A poke says which cvar its field has its value from, and `keepPoke` sets that cvar instead."""

import pytest
from numbered_games import HERO, both_kinds, game, literal

WORLD = """
    from dataclasses import dataclass
    from typing import NamedTuple
    PACE = 3
    KINDS = {"imp": {"hp": 30}, "bat": {"hp": 30}}
    SPOT = (11, 12)
    class Size(NamedTuple):
        w: int
        h: int
    @dataclass
    class Gun:
        rate: float = 0.75
    class Orc:
        armor = 3
        def __init__(self, speed=3, kind="imp"):
            self.speed = speed
            self.kind = kind
            self.hp = KINDS[kind]["hp"]
            self.pace = PACE
            self.stats = {"bite": 3}
            self.size = Size(21, 22)
            self.age = 3
            self.twice = 2 * PACE
            self.__secret = 8
            self.turn = 0
    class Boss(Orc): pass
    given = Orc(4)
    other = Orc(4, "bat")  # other
    boss = Boss()
    gun = Gun()
    crowd = [Orc(5) for _ in "ab"]
    crowd += [Orc(5) for _ in "cd"]  # more
    score = 0
    def update():
        global score
        score += 1
        given.age += 1
        given.turn = score // 100
"""


def offered(rig, path, value=77):
    """Poke PATH, and return what the notice says of it."""
    earlier = rig.session.target.status().notice
    rig.ok(f"poke {path} {value}")
    notice = rig.session.target.status().notice
    rig.ok("undo")
    return "" if notice in (None, earlier) else notice.text.removeprefix(path).partition(" (")[0].strip()


@both_kinds
def test_the_cvar_behind_each_kind_of_field_is_named_and_none_is_guessed(start, kind):
    rig = start(game(kind, WORLD))
    rig.ok("step 3")
    expected = {
        "given.speed": literal(rig, "given =", 4),
        "other.speed": literal(rig, "# other", 4),
        "boss.speed": "game.Orc.__init__.speed",
        "given.hp": "game.KINDS.imp.hp",
        "other.hp": "game.KINDS.bat.hp",
        "KINDS['bat']['hp']": "game.KINDS.bat.hp",
        "given.pace": "game.PACE",
        "PACE": "game.PACE",
        "SPOT[1]": "game.SPOT.1",
        "given.stats['bite']": "game.Orc.stats.bite",
        "given.size.h": literal(rig, "Size(21", 22),
        "boss.armor": "game.Orc.armor",
        "Orc.armor": "game.Orc.armor",
        "boss._Orc__secret": "game.Orc.__secret",
        "gun.rate": "game.Gun.rate",
    }
    found = {path: offered(rig, path) for path in expected}
    assert found == {path: f"has its value from {name}" for path, name in expected.items()}
    for path in ("given.age", "given.twice", "score", "given.kind"):
        assert offered(rig, path) == "", path
    assert offered(rig, "given.speed", "None") == ""
    assert offered(rig, "crowd[3].speed").startswith("may have")
    assert offered(rig, "given.turn").startswith("may have")  # It is 0 by chance.
    rig.ok("poke given.age 1")
    assert "no one cvar" in rig.fails("keepPoke given.age")
    assert "not poked" in rig.fails("keepPoke given.hp")


@both_kinds
def test_keeping_a_poke_stores_the_cvar_and_leaves_the_frames_since_as_they_were(start, kind, home, tmp_path):
    rig = start(game(kind, HERO), home=home)
    rig.ok("step 2; poke hero.jump 12; step 2; poke hero.jump 14; step 2")
    height = rig.ok("eval hero.y")
    assert rig.session.target.status().notice.command == ("keepPoke", "hero.jump")
    rig.ok("keepPoke hero.jump")
    assert rig.ok("pokes") == []
    assert rig.ok("eval hero.y, hero.jump, Hero(1).jump") == [height, 14, 14]
    assert rig.logged("warning") == []
    assert rig.session.target.status().notice is None
    assert rig.ok("undo; eval hero.jump") == 9
    assert rig.ok("redo; slide jump 15; set jump 14; seek 0; seek 6; eval hero.y, hero.jump") == [height, 14]
    assert "+        self.jump = 14.0" in rig.ok("diffSource")
    assert rig.ok("restart; step; eval hero.jump") == 14


@both_kinds
def test_a_poke_in_a_loop_is_kept_from_the_loops_start(start, kind):
    rig = start(game(kind, HERO))
    rig.ok("step 8; loop 2 8; seek 5; poke WALK 7; poke WALK 8")
    distance = rig.ok("eval hero.x")
    rig.ok("keepPoke WALK")
    assert rig.ok("pokes") == []
    assert rig.ok("eval hero.x, WALK") == [distance, 8]
    assert [variable.name for variable in rig.engine.cvars.tuned()] == ["game.WALK"]
    assert rig.ok("undo; get WALK") == 5


@pytest.mark.parametrize(
    ("path", "literal_text", "name", "value"),
    [("TINT", "(9, 8, 7)", "TINT", [9, 8, 7]), ("TITLE", "bob", "TITLE", "bob"), ("box.w", "33", "SIDE", 33)],
)
def test_a_hosted_games_other_constants_are_offered(start, path, literal_text, name, value):
    code = "TINT = (1, 2, 3)\nTITLE = 'ann'\nSIDE = 2 * 10\nbox = pygame.Rect(0, 0, SIDE, 5)\ndef update(): pass"
    rig = start(game("pygame", code))
    rig.ok(f"step; poke {path} {literal_text}")
    rig.ok(f"keepPoke {path}")
    assert rig.ok(f"eval {path}, {name}") == [value, value]
    assert [variable.name for variable in rig.engine.cvars.tuned()] == [f"game.{name}"]


@both_kinds
def test_a_data_files_number_is_offered_for_its_entry_and_for_a_copy(start, write, kind):
    path = write('{"orc": {"hp": 30}, "bat": {"hp": 30}}', "stats.json")
    code = f"""
        import json
        with open({str(path)!r}) as file:
            STATS = json.load(file)
        class Bat:
            def __init__(self): self.hp = STATS["bat"]["hp"]
        bat = Bat()
        def update(): pass
    """
    rig = start(game(kind, code))
    rig.ok("step")
    assert offered(rig, "STATS['orc']['hp']") == "has its value from stats.json.orc.hp"
    assert offered(rig, "bat.hp") == "has its value from stats.json.bat.hp"
    rig.ok("poke bat.hp 45; step; keepPoke bat.hp")
    assert rig.ok("eval bat.hp, STATS") == [45, {"orc": {"hp": 30}, "bat": {"hp": 45}}]

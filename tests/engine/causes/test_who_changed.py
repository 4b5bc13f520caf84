"""`whoChanged`: the frame, the line and the values of the last change, however it was made."""

import pytest
from attached import Attached
from cause_games import line_of, place
from support import free_port, hosted
from timed_games import each_kind, each_path, walker

from framescope.engine.causes.queries import InquiryQuery

WAYS = hosted(
    header="""
    import collections, dataclasses, random
    import numpy as np

    class Dart:
        def __init__(self, pos):
            self.pos = pos
        def fly(self):
            self.pos += (0, -3)  # alias

    class Slotted:
        __slots__ = ("hp",)

    @dataclasses.dataclass
    class Point:
        x: int = 0

    class Ship(pygame.sprite.Sprite):
        armour = 1
        def __init__(self):
            super().__init__()
            self.pos, self.rect, self.spot = pygame.Vector2(9, 9), pygame.Rect(0, 0, 4, 4), Point()
            self.is_grounded, self._fuel = True, 5
        @property
        def fuel(self):
            return self._fuel

    def fuel_left():
        return 4

    ship, slotted, deck, n = Ship(), Slotted(), list(range(9)), 0
    slotted.hp = 3
    fleet, dart, heights = pygame.sprite.Group(ship), Dart(ship.pos), np.zeros((30, 30))
    stock, grid, still, dice = collections.defaultdict(int), [[0] * 3 for _ in range(3)], 7, random.Random(1)
    """,
    loop="""
    pygame.event.get()
    n += 1
    if n == 2:
        dart.fly()  # caller
        ship.rect.move_ip(2, 0)  # rect
        random.shuffle(deck)  # library
        ship.kill()  # group
        heights[4, 5] += 2  # array
        slotted.hp -= 1  # slot
        stock["gems"] += 1  # dict
        grid[1][2] = 8  # nested
        setattr(ship.spot, "x", 6)  # setattr
        Ship.armour = 2  # class
        dice.random()  # state
        ship._fuel = fuel_left()  # property
    if n == 30:
        ship.is_grounded = False  # set
        ship.is_grounded = True  # back
    pygame.display.flip()
    dt = clock.tick(50 if n < 40 else 25)  # parked
    """,
)


def test_it_finds_each_way_of_changing_a_value(start):
    rig = start(WAYS)
    rig.ok("step 45")
    expected = {
        "ship.pos": ("alias", [9, 9], [9, 6]),
        "ship.pos.y": ("alias", 9, 6),
        "ship.rect": ("rect", [0, 0, 4, 4], [2, 0, 4, 4]),
        "ship.rect.center": ("rect", [2, 2], [4, 2]),
        "len(fleet)": ("group", 1, 0),
        "fleet": ("group", "<Group of 1>", "<Group of 0>"),
        "heights[4, 5]": ("array", 0, 2),
        "slotted.hp": ("slot", 3, 2),
        "stock": ("dict", {}, {"gems": 1}),
        "grid": ("nested", [[0] * 3] * 3, [[0] * 3, [0, 0, 8], [0] * 3]),
        "ship.spot.x": ("setattr", 0, 6),
        "ship.armour": ("class", 1, 2),
        "ship.fuel": ("property", 5, 4),
    }
    for path, (mark, old, new) in expected.items():
        found = rig.ok(f"whoChanged {path}")
        assert (found["frame"], found["line"], found["old"], found["new"]) == (2, line_of(WAYS, mark), old, new), path
    for path, mark in {"deck": "library", "heights": "array", "slotted": "slot", "dice": "state"}.items():
        assert rig.ok(f"whoChanged {path}")["line"] == line_of(WAYS, mark), path
    assert rig.ok("whoChanged grid")["part"] == "[1][2] from 0 to 8"

    found = rig.ok("whoChanged ship.pos")
    assert (found["file"], found["function"]) == (str(rig.engine.game.sources()[0]), "fly")
    assert [(entry["function"], entry["line"]) for entry in found["stack"]] == [
        ("<module>", line_of(WAYS, "caller")),
        ("fly", line_of(WAYS, "alias")),
    ]

    found = rig.ok("whoChanged ship.is_grounded")
    assert found["frame"] == 30
    assert [(change["line"], change["new"]) for change in found["changes"]] == [
        (line_of(WAYS, "set"), False),
        (line_of(WAYS, "back"), True),
    ]
    assert rig.ok("whoChanged ship")["line"] == line_of(WAYS, "back")
    found = rig.ok("whoChanged dt")
    assert (found["frame"], found["line"], found["new"]) == (41, line_of(WAYS, "parked"), 40)
    assert rig.ok("whoChanged still") is None
    assert "has no item 'coins'" in rig.fails("whoChanged stock['coins']")
    assert rig.ok("eval [n, list(stock)]") == [45, ["gems"]]
    assert rig.engine.frame == 45

    rig.ok("seek 1")
    assert rig.ok("whoChanged ship.pos") is None
    assert "shop does not exist" in rig.fails("whoChanged shop.pos")
    assert "'Ship' object has no attribute 'poss'" in rig.fails("whoChanged ship.poss")
    assert "SyntaxError" in rig.fails("whoChanged ship.")
    assert "over 20,000 values" in rig.fails("whoChanged [0] * 30000")
    assert "cannot be read" in rig.fails("whoChanged pygame.font.Font(None, 9)")


@each_kind
@each_path
def test_it_works_by_each_method_of_going_back(start, kind, path):
    source = walker(kind, "global lives\nif n == 4:\n    lives -= 1  # hit", "lives = 3")
    rig = start(source, sets=[] if path == "checkpoints" else [f"com_rewind {path}"])
    rig.ok("step 60")
    before = rig.ok("eval x"), rig.ok("hash")
    found = rig.ok("whoChanged lives")
    assert place(found) == (4, line_of(source, "hit"), "update")
    assert (found["old"], found["new"]) == (3, 2)
    assert (rig.engine.frame, rig.ok("eval x"), rig.ok("hash")) == (60, *before)
    rig.ok(f"seekLine {found['frame']} {found['file']}:{found['line']} {found['hit']}")
    assert rig.ok("eval lives") == 3
    rig.ok("seek 60; step 2; verify")


@each_kind
def test_it_names_the_edit_that_changed_a_value(start, kind):
    rig = start(
        walker(kind, header="class Hero:\n    def __init__(self): self.hp, self.jump = [3], 9.5\nhero = Hero()")
    )
    rig.ok("poke hero.hp[0] 4")
    found = rig.ok("whoChanged hero.hp")
    assert (found["frame"], found["function"], found["old"], found["new"]) == (0, "poke", [3], [4])
    rig.ok("step 5; set Hero.jump 12; poke hero.hp[0] 5; poke x 0; step 20")
    found = rig.ok("whoChanged hero.hp[0]")
    assert (found["frame"], found["edit"], found["file"], found["old"]) == (5, "poke hero.hp[0] 5", None, 4)
    found = rig.ok("whoChanged hero.jump")
    assert (found["frame"], found["edit"], found["old"], found["new"]) == (5, "set game.Hero.jump 12.0", 9.5, 12)
    rig.ok("poke x 1")
    assert [change["function"] for change in rig.ok("whoChanged x")["changes"]] == ["update", "poke"]
    rig.ok("eval hero.hp.append(1)")
    assert "an `eval` at frame 25" in rig.fails("whoChanged hero.hp")


@each_kind
@pytest.mark.parametrize("method", ["auto", "snapshot"])
def test_after_a_crash_it_looks_into_the_frame_that_crashed(start, kind, method):
    header = """
    class Hero:
        target = other = "wall"
        def aim(self):
            if n == 2:
                self.other = None  # earlier
            if n == 5:
                self.target = None  # lost
            self.target.upper()
    hero = Hero()
    """
    source = walker(kind, "hero.aim()", header)
    rig = start(source, sets=[f"com_rewind {method}"])
    assert "AttributeError" in rig.fails("step 9")
    assert place(rig.ok("whoChanged self.target")) == (5, line_of(source, "lost"), "aim")
    assert place(rig.ok("whoChanged hero.other")) == (2, line_of(source, "earlier"), "aim")
    assert (rig.engine.state, rig.engine.frame) == ("crashed", 4)


def test_it_follows_the_locals_of_the_loop_and_objects_that_come_and_go(start):
    source = """
import pygame
pygame.init()
screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
class Bat:
    def __init__(self, hp):
        self.hp = hp  # made
def frames(count):
    for _ in range(count):
        pygame.event.get(), pygame.display.flip(), clock.tick(50)
def play():
    level = 1  # entered
    score, bats = 0, [Bat(5), Bat(6), Bat(6)]
    frames(2)
    score += 10  # scored
    bats[2].hp -= 1  # bitten
    bats[1].hp -= 1
    frames(2)
    bats.pop(0)  # shifted
    frames(2)
    bats.append(Bat(9))  # born
    frames(99)
frames(3)
play()
"""
    rig = start(source)
    rig.ok("step 8")
    assert place(rig.ok("whoChanged score")) == (6, line_of(source, "scored"), "play")
    assert place(rig.ok("whoChanged level")) == (4, line_of(source, "entered"), "play")
    # The list has shifted, but the value at this path is the same. What matters is the bat that is there now.
    assert place(rig.ok("whoChanged bats[1].hp")) == (6, line_of(source, "bitten"), "play")
    assert place(rig.ok("whoChanged bats[2]")) == (8, line_of(source, "shifted"), "play")
    rig.ok("step 4")
    found = rig.ok("whoChanged bats[2].hp")
    assert place(found) == (10, line_of(source, "born"), "play")
    (earlier,) = (clue for clue in found["clues"] if clue["role"] == "earlier")
    assert rig.ok(f"askAbout {earlier['number']}")[0]["line"] == line_of(source, "made")


def test_it_names_the_line_of_a_timer_or_a_sleeping_thread(start):
    header = """
    import threading
    state = {"rung": 0, "beats": 0}
    def ring():
        state["rung"] = 1  # timer
    def beat():
        while True:
            time.sleep(0.25)
            state["beats"] += 1  # sleeper
    threading.Timer(0.1, ring).start()
    threading.Thread(target=beat, name="heart", daemon=True).start()
    """
    source = hosted(header=header)
    rig = start(source)
    rig.ok("step 20")
    assert rig.ok("whoChanged state['rung']")["line"] == line_of(source, "timer")
    found = rig.ok("whoChanged state['beats']")
    assert (found["line"], found["thread"], found["new"]) == (line_of(source, "sleeper"), "heart", 1)
    assert "busy_thread" not in found


def test_it_lists_the_last_of_very_many_changes_and_leaves_a_running_game_running(start):
    rig = start(walker("pygame", "for _ in range(150):\n    x += 1"), live=True)
    rig.ok("step 3; resume")
    found = rig.ok("whoChanged x")
    assert [change["hit"] for change in found["changes"]] == list(range(51, 151))
    assert "earlier changes in this frame" in found["clues"][0]["text"]
    assert rig.engine.state == "running"


def test_values_that_only_look_changed_or_unchanged(start):
    source = """
import functools, pygame
pygame.init()
screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
class Mob(pygame.sprite.Sprite):
    speed = 5
    def __init__(self):
        super().__init__()
        self.base_speed, self.vel, self.hp = self.speed, pygame.Vector2(), 2
    @functools.cached_property
    def strength(self):
        return 7
def main():
    boss, mobs = Mob(), pygame.sprite.Group(Mob())
    for n in range(1, 99):
        pygame.event.get()
        boss.vel.y *= -1
        if n == 3:
            bonus = 4  # first
            boss.speed = 9  # own
            mobs.add(Mob())  # added
        pygame.display.flip(), clock.tick(50)
main()
"""
    rig = start(source)
    rig.ok("step 6")
    for path, mark in {"bonus": "first", "boss.speed": "own", "mobs[1].hp": "added"}.items():
        assert place(rig.ok(f"whoChanged {path}")) == (3, line_of(source, mark), "main")
    assert rig.ok("whoChanged boss.vel") is None
    assert rig.ok("whoChanged boss.strength") is None
    assert rig.ok("eval 'strength' in vars(boss)") is False


def test_a_property_that_changes_the_replay_is_named_as_the_cause_and_harms_nothing(start):
    header = """
        class Lamp:
            reads = 0
            @property
            def level(self):
                self.reads += 1
                return 5
        lamp = Lamp()
    """
    rig = start(hosted("screen.fill((min(lamp.reads, 255), 0, 0))\npygame.display.flip()\nclock.tick(50)", header))
    assert "was evaluated after every line" in rig.fails("step 3; whoChanged lamp.level")
    assert rig.ok("step; eval lamp.reads") == 0


def test_a_change_from_before_a_reload_has_the_line_as_it_was(start, tmp_path):
    source = walker("pygame", "global lives\nif n == 2:\n    lives = 4  # hit", "lives = 9")
    rig = start(source)
    rig.ok("step 3")
    (tmp_path / "game.py").write_text(source.replace("lives = 9", "lives = 9\na = 1\nb = 2"))
    rig.ok("reload; step 2")
    found = rig.ok("whoChanged lives")
    assert (found["line"], found["clues"][0]["text"]) == (line_of(source, "hit"), "lives = 4  # hit")
    assert [clue["text"] for clue in found["clues"] if clue["role"] in ("caller", "number")] == [
        "update(pygame.key.get_pressed()[pygame.K_RIGHT], pace)"
    ]


def test_an_attached_game_can_be_asked(start, home):
    source = walker("pygame", "global lives\nif n == 4:\n    lives -= 1  # hit", "lives = 3")
    rig = start(source, live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    try:
        rig.ok("step 12; resume")
        assert place(client.ok("whoChanged", "lives")) == (4, line_of(source, "hit"), "update")
        assert [clue.role for clue in client.query(InquiryQuery()).clues[:3]] == ["question", "change", "read"]
        assert client.ok("diagnose") == []
    finally:
        client.target.close()

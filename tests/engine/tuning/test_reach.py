"""An edit reaches the live objects that still hold the value from that place, and no others."""

import textwrap

import pytest
from numbered_games import both_kinds, game, literal
from support import hosted

ORC = """
    class Orc:
        def __init__(self, speed=1, kind=""):
            self.speed = speed
            self.hp = 10
    def update(): pass
"""


def orcs(kind, code):
    return game(kind, textwrap.dedent(ORC) + textwrap.dedent(code))


@both_kinds
def test_an_object_that_the_game_has_changed_is_left_alone_and_the_count_is_told(start, kind):
    rig = start(orcs(kind, "orcs = [Orc() for _ in 'abc']\norcs[1].hp -= 4"))
    assert rig.ok("step; set hp 20; eval [orc.hp for orc in orcs], Orc().hp") == [[20, 6, 20], 20]
    assert rig.logged("notice") == ["game.Orc.hp reached 2 live objects, and left 1 with another value alone."]


@both_kinds
def test_a_slider_does_not_pick_up_an_object_whose_value_it_passes(start, kind):
    rig = start(orcs(kind, "orcs = [Orc(), Orc(), Orc(2)]\norcs[1].hp += 2"))
    rig.ok("step; slide hp 11; slide hp 12; step 70; back 1; slide hp 13; set hp 14")
    rig.ok("slide speed 2; slide speed 3")
    expected = [[14, 3], [12, 3], [14, 2]]
    assert rig.ok("eval [(orc.hp, orc.speed) for orc in orcs]") == expected
    assert rig.ok("step; seek 0; seek 71; eval [(orc.hp, orc.speed) for orc in orcs]") == expected


@pytest.mark.parametrize(
    ("code", "line", "read", "expected"),
    [
        ("a = Orc(3)\nb = Orc(3)", "a = ", "a.speed, b.speed", [7, 3]),
        ("a = Orc(speed=3)\nb = Orc(len('abc'))", "a = ", "a.speed, b.speed", [7, 3]),
        ("a = [Orc(3) for _ in 'ab']\nb = [Orc(3)]", "a = ", "[o.speed for o in a + b]", [7, 7, 3]),
        ("a = []\nfor _ in 'ab':\n    orc = Orc(3)\n    a.append(orc)\nb = Orc(3)", "orc = ",
         "[o.speed for o in [*a, b]]", [7, 7, 3]),
        ("a = Orc(3)\nb = Orc(3)\nboth = [a, b]", "a = ", "a.speed, b.speed", [7, 3]),
        ("def make(speed): return Orc(speed)\na = make(3)\nb = Orc(3)", "a = ", "a.speed, b.speed", [7, 3]),
        ("class Bat(Orc):\n    def __init__(self): super().__init__(3)\na, b = Bat(), Orc(3)", "super",
         "a.speed, b.speed", [7, 3]),
        ("class A:\n    def __init__(self): self.n = 3\nclass B(A):\n    def __init__(self):\n        self.n = 3\n"
         "a, b = A(), B()", "(self): self.n", "a.n, b.n", [7, 3]),
        ("KINDS = {\n'imp': {'speed': 3},\n'bat': {'speed': 3}}\nclass M:\n    def __init__(self, kind):\n"
         "        self.kind = kind\n        info = KINDS[kind]\n        self.speed = info['speed']\n"
         "a = [M(kind) for kind in KINDS]", "'imp'", "[m.speed for m in a], KINDS['imp']", [[7, 3], {"speed": 7}]),
        ("PACE = 3\nOTHER = 3\na = Orc(PACE)\nb = Orc(OTHER)", "PACE =", "a.speed, b.speed", [7, 3]),
        ("class A:\n    def __init__(self, at): self.at = list(at); self.first = at\na = A((1, 3))", "a = ",
         "a.at, a.first", [[1, 7], [1, 7]]),
        ("class A:\n    __slots__ = ('n',)\n    def __init__(self): self.n = float(3)\na = A()", "float",
         "repr(a.n)", "7.0"),
        ("import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass A:\n    n: int = 3\na, b = A(), A(n=3)",
         "n: int", "a.n, b.n, A().n", [7, 3, 7]),
        ("import typing\nclass A(typing.NamedTuple):\n    n: int\na = A(3)", "a = ", "a.n", 7),
        ("a = Orc()\na.speed = 3\nb = Orc(3)", "a.speed", "a.speed, b.speed", [7, 3]),
        ("a = Orc(3)\nb = [Orc(len(n)) for n in ('abc', 'a')]", "a = ", "[o.speed for o in [a, *b]]", [7, 3, 1]),
        ("class A:\n    def __init__(self, n=3): self.n = n\na = A()\nb = [A(len(n)) for n in ['abc']]", "n=3",
         "a.n, b[0].n", [7, 3]),
        ("class A:\n    def __init__(self, **more): self.__dict__.update(more)\na = A(n=3)", "a = ", "a.n", 7),
        ("class A:\n    def __init__(self, n=3): self.n = n\na, b = A(), A(len('abc'))", "n=3", "a.n, b.n", [7, 3]),
        ("TILE = 3\na = Orc(TILE)\nrow = [Orc(x * 3) for x in (0, 1)]", "TILE =", "a.speed, row[1].speed", [7, 3]),
        ("class A:\n    def __init__(self, **more): self.n = more.get('n', 3)\na, b = A(), A(n=3)", "more.get",
         "a.n, b.n", [7, 3]),
        ("class A:\n    def __init__(self, kind):\n        self.kind = kind\n        if kind == 'a':\n"
         "            self.n = 3\n        elif kind == 'b':\n            self.n = 3\na = [A(k) for k in 'ab']",
         "self.n = 3", "[o.n for o in a]", [7, 3]),
        ("class S:\n    def __init__(self): self.shot = 3\nclass A:\n    def __init__(self, s): self.n = s.shot\n"
         "a = A(S())\nkept = S()", "self.shot", "a.n", 7),
        ("shots = []\nshots.append(Orc(3))\nshots.append(Orc(-3))", "Orc(3)", "[o.speed for o in shots]", [7, -3]),
        ("class Bat(Orc):\n    def __init__(self):\n        super().__init__()\n        self.n = 5\n"
         "class Cat(Orc):\n    def __init__(self): self.n = 3\nclass Lion(Cat):\n"
         "    def __init__(self): self.n = 9\na, b = Cat(), Lion()", "self.n = 3", "a.n, b.n", [7, 9]),
        ("from dataclasses import *\n@dataclass\nclass A:\n    n: list = field(default_factory=lambda: [3])\na = A()",
         "lambda", "a.n, A().n", [[7], [7]]),
        ("def make():\n    step = 3\n    return lambda: step\na = make()", "step =", "a()", 7),
    ],
)  # fmt: skip
def test_an_edit_tells_its_objects_from_those_with_an_equal_value(start, code, line, read, expected):
    rig = start(orcs("native", code))
    assert rig.ok(f"set {literal(rig, line, 3)} 7; eval {read}") == expected
    assert rig.logged("warning") == []


@both_kinds
def test_a_default_argument_leaves_an_object_that_was_given_an_equal_value(start, kind):
    rig = start(orcs(kind, "a = Orc()\nb = Orc(1)"))
    assert rig.ok("set __init__.speed 7; eval a.speed, b.speed, Orc().speed") == [7, 1, 7]


def test_objects_that_cannot_be_told_apart_are_left_until_a_replay_from_the_start(start):
    rig = start(orcs("native", "orcs = []\norcs.append(Orc(3))\norcs.append(Orc(3))"))
    assert rig.ok(f"step 2; set {literal(rig, 'append', 3)} 7; eval [orc.speed for orc in orcs]") == [3, 3]
    assert "may have it from another number" in rig.logged("warning")[0]
    assert rig.ok("applyFromStart; eval [orc.speed for orc in orcs]") == [7, 3]


def test_an_edit_reaches_a_running_functions_locals_and_pygames_own_types(start):
    main = """
        class Ball:
            def __init__(self, size):
                self.rect = pygame.Rect(0, 0, size, size)
                self.pull = pygame.Vector2(0, 1.5)
        def main(rate):
            gravity = 2
            ball = Ball(8)
            y = 0
            while True:
                pygame.event.get()
                y += gravity * rate
                pygame.display.flip()
        main(10)
    """
    rig = start(hosted(header=main))
    rig.ok(f"step; set gravity 3; set {literal(rig, 'main(10)', 10)} 100; set {literal(rig, 'Vector2', 1.5)} 4")
    size = literal(rig, "Ball(8)", 8)
    assert rig.ok(f"set {size} 9.5; set {size} 12; step; eval y, ball.rect.size, ball.pull.y") == [320, [12, 12], 4]
    assert rig.logged("warning") == []


@both_kinds
def test_a_value_that_was_used_up_is_replayed_from_the_start_with_the_same_input(start, kind):
    code = """
        class Hero:
            def __init__(self):
                self.x = 100
                self.step = 3 * len("ab")
        hero = Hero()
        def update(): hero.x += hero.step
    """
    rig = start(game(kind, code))
    rig.ok(f"step 4; set Hero.x 0; set {literal(rig, 'self.step =', 3)} 1")
    assert rig.ok("eval hero.x") == 124
    first, second = rig.logged("warning")
    assert "the game has changed it since" in first
    assert "objects that exist already took it" in second
    assert rig.ok("applyFromStart; verify; eval hero.x") == 8
    assert rig.engine.frame == 4
    assert "every change has reached all of the game" in rig.fails("applyFromStart")


@both_kinds
def test_reading_another_class_attribute_of_the_same_name_is_no_use_of_the_value(start, kind):
    code = """
        class Player:
            speed = 10
        class Alien:
            speed = 10
            def __init__(self):
                self.top_speed = Alien.speed
                self.facing = -Alien.speed
        alien = Alien()
        def update(): pass
    """
    rig = start(game(kind, code))
    assert rig.ok("step; set Player.speed 30; eval Player.speed, alien.top_speed") == [30, 10]
    assert rig.logged("warning") == []
    assert rig.ok("set Alien.speed 20; eval alien.top_speed") == 20
    assert "objects that exist already took it" in rig.logged("warning")[0]


def test_a_recording_from_before_constants_reached_objects_replays_as_it_did(start):
    rig = start(orcs("pygame", "PACE = 3\na = Orc(PACE)"))
    del rig.engine.journal.tables["setup"]["followsConstants"]
    assert rig.ok("step; set PACE 7; step; eval a.speed, PACE") == [3, 7]


def test_a_value_used_up_before_an_inner_main_loop_is_noted(start):
    main = """
        def play():
            limit = 3 * len("ab")
            while True:
                pygame.event.get()
                pygame.display.flip()
        while True:
            play()
    """
    rig = start(hosted(header=main))
    assert rig.ok(f"step; set {literal(rig, 'limit', 3)} 4; applyFromStart; eval limit") == 8


def test_an_edit_among_hundreds_of_like_calls_is_answered(start):
    rig = start(orcs("native", "orcs = []\n" + "orcs.append(Orc(3))\n" * 600))
    assert rig.ok(f"set {literal(rig, 'append', 3, 1)} 7; applyFromStart; eval [o.speed for o in orcs[:3]]") == [
        3,
        7,
        3,
    ]

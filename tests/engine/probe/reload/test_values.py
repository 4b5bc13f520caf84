"""What a reload does to constants, their copies and the game's state."""

import sys

import pytest

NOTHING = {"functions": [], "constants": [], "needs_restart": []}


def test_constants_reach_what_is_derived_from_them_in_every_module(project):
    toy = project.load(
        """
        import settings
        from settings import W as WIDE
        from other import *
        from pygame import Color, Rect, Vector2
        MIDDLE = Vector2(WIDE / 2, H)
        AREA: Rect = Rect(0, 0, settings.W, 5).inflate(2, 2)
        SKY = Color(1, 2, 3)
        OWN = 100
        class Ship:
            speed = HALF + 1
            twice = speed * 2
            HALF = HALF
            def go(self, by=speed, *, to=settings.W): return by, to
        """,
        settings="W, H = 100, 50\nHALF = W // 2\nOWN = W\nROWS = [n * W for n in range(2)]",
        other="from settings import *",
    )
    sys.modules["settings"].H = 51
    result = project.edit("100, 50", "200, 50", "ROWS", "FRESH = 1\nROWS", name="settings")
    assert toy.WIDE == 200
    assert toy.HALF == 100
    assert toy.ROWS == [0, 200]
    assert toy.FRESH == 1
    assert toy.OWN == 100
    assert toy.settings.H == 51
    assert tuple(toy.MIDDLE) == (100, 50)
    assert toy.AREA.width == 202
    assert toy.Ship.twice == 202
    assert toy.Ship().go() == (101, 200)
    assert result["needs_restart"] == []
    assert toy.Ship.HALF == 100
    assert result["constants"][:2] == ["settings.W", "settings.HALF"]
    report = project.edit("1, 2, 3", "4, 5, 6")
    assert report == {**NOTHING, "constants": ["toy.SKY"]}
    assert tuple(toy.SKY) == (4, 5, 6, 255)


@pytest.mark.parametrize(
    "settings",
    [
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import world\nSPEED = 1",
        "SPEED = 1\ndef reset():\n    import world",
        "SPEED = 1\nimport world",
    ],
)
def test_a_constant_reaches_a_module_that_its_own_module_imports(project, settings):
    toy = project.load("import settings, world", settings=settings, world="from settings import *\nFAST = SPEED * 2")
    report = project.edit("= 1", "= 2", name="settings")
    assert report["needs_restart"] == []
    assert toy.world.SPEED == 2
    assert toy.world.FAST == 4


def test_a_constant_reaches_the_rest_of_its_package(project):
    (project.folder / "pack").mkdir()
    files = {
        "pack/__init__": "from .settings import *\nfrom .ship import *", "pack/base": "Z = 0",
        "pack/settings": "from .base import Z\nW = 1", "pack/ship": "from .settings import W\nP = W * 2",
    }  # fmt: skip
    toy = project.load("from pack.settings import W\nimport pack", **files)
    project.edit("= 1", "= 2", name="pack/settings")
    assert toy.W == 2
    assert toy.pack.W == 2
    assert toy.pack.P == 4


def test_a_module_that_is_new_copies_the_new_constants(project):
    toy = project.load("import settings", settings="W = 1", fresh="from settings import W")
    sources = project.edited("import", "from fresh import W\nimport") | project.edited("1", "2", name="settings")
    project.codebase.reload(sources, [])
    assert toy.W == 2


@pytest.mark.parametrize(
    ("source", "edit", "expression", "expected"),
    [
        ("X = 1\nX = 2\nY = X * 2", ("X = 2\n", ""), "X, Y", (1, 2)),
        ("from parts import *\nX = 2", ("X = 2", ""), "X", 7),
        ("def f(): return 1\ndef f(): return 2", ("def f(): return 2", ""), "f()", 1),
        ("def f(): return 2", ("def", "def f(): return 1\ndef"), "f()", 2),
        ("from other import X", ("from", "from parts import *\nfrom"), "X", 8),
        ("ON = False\nX = 1\nif ON:\n    X = 2", ("    X = 2", "    pass\nX = 2"), "X", 2),
        ("import collections\nN = 1\nq = collections.deque(maxlen=N)", ("= 1", "= 2"), "q.maxlen", 2),
        ("import numpy\nG = numpy.array([0, 1.0])\nH = G[1]\nI = H * 2", ("1.0", "3.0"), "H, I", (3, 6)),
        (
            "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def f(self): ...\n"
            "class B(A): pass\nclass C(B): pass",
            ("B(A): pass", "B(A):\n    def f(self): return 3"), "C().f()", 3,
        ),
        (
            "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: int = 1",
            ("= 1", "= 2\n@dataclass\nclass B(A): pass"), "B().x", 2,
        ),
    ],
)  # fmt: skip
def test_an_edit_gives_what_a_fresh_start_would(project, source, edit, expression, expected):
    toy = project.load(source, parts="X = 7", other="X = 8")
    report = project.edit(*edit)
    assert report["needs_restart"] == []
    assert eval(expression, vars(toy)) == expected


def test_a_copy_follows_the_import_that_gave_it(project):
    toy = project.load("from a import *\nfrom b import *\nON = False\nif ON:\n    X = 0", a="X = 1", b="X = 1")
    project.edit("1", "2", name="a")
    assert toy.X == 1
    project.edit("1", "3", name="b")
    assert toy.X == 3


@pytest.mark.parametrize(
    ("source", "edit", "line"),
    [
        ("import enum\nN = 1\nclass A(enum.Enum):\n    B = N", ("= 1", "= 2"), 4),
        ("N = 1\nclass V:\n    def __init__(self, x): pass\ndef f(v=V(N)): pass", ("= 1", "= 2"), 4),
        ("N = 1\ndef cost(n): return lambda kind: kind\n@cost(N)\nclass A: pass", ("= 1", "= 2"), 4),
        ("def make(): return [1]\nLEVEL = make()", ("1", "2"), 2),
        ("def cost(f):\n    f.cost = 1\n    return f\n@cost\ndef g(): pass", ("1", "2"), 5),
        ("class A:\n    def f(s): pass\nclass B(A):\n    def f(self): pass", ("def f(self): pass", "pass"), 4),
        ("class Old: pass\nthings = []\nthings.append(Old())", ("Old: pass", "New: pass"), 1),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: int = 1",
            ("= 1", "= 1\n    def __post_init__(self): pass"), 3,
        ),
    ],
)  # fmt: skip
def test_an_edit_that_cannot_take_effect_is_reported(project, source, edit, line):
    project.load(source)
    report = project.edit(*edit)
    assert [note.split(": ")[0] for note in report["needs_restart"]] == [f"toy.py:{line}"]


def test_a_cache_is_cleared_when_its_inputs_change_unless_it_holds_a_singleton(project):
    toy = project.load(
        """
        from functools import cache
        TILE = 1
        def side(): return TILE
        @cache
        def size(n): return n * side()
        @cache
        def world(): return [TILE]
        @cache
        def other(n): return [n]
        """
    )
    toy.size(3)
    world = toy.world()
    other = toy.other(1)
    (note,) = project.edit("= 1", "= 2")["needs_restart"]
    assert toy.size(3) == 6
    assert note.startswith("toy.py:7: world() has cached")
    project.edit("return TILE", "return -TILE")
    assert toy.size(3) == -6
    assert toy.world() is world
    assert toy.other(1) is other


def test_a_constant_is_not_recomputed_from_state(project):
    toy = project.load("x = 10\nFAR = 100\nGOAL = x + FAR")
    toy.x = 13
    (note,) = project.edit("100", "200")["needs_restart"]
    assert toy.GOAL == 110
    assert note.startswith("toy.py:3: the game has changed GOAL, or what")


def test_a_new_line_does_not_overwrite_state(project):
    toy = project.load(
        """
        import parts
        from parts import lives
        class Ship: pass
        def play():
            global lives
            lives, Ship.made, parts.best = 1, 2, 3
        for turn in range(5):
            last = turn
        """,
        parts="lives = 9\n#end",
    )
    toy.play()
    notes = project.edit("import lives", "import *", "Ship: pass", "Ship:\n    made = 0", "for", "last = 0\nfor")
    assert len(notes["needs_restart"]) == 3
    report = project.edit("#end", "best = 0", name="parts")
    assert len(report["needs_restart"]) == 1
    assert toy.lives == 1
    assert toy.Ship.made == 2
    assert toy.parts.best == 3
    assert toy.last == 4


def test_only_the_branch_that_ran_applies(project):
    toy = project.load("HARD = False\nif HARD:\n    LIVES = 1\nelse:\n    LIVES = 3\n")
    report = project.edit("= 1", "= 2")
    assert report == NOTHING
    report = project.edit("= 3", "= 4")
    assert report["constants"] == ["toy.LIVES"]
    report = project.edit("False", "True")
    assert report["needs_restart"] == ["toy.py:2: this ran once, at the start, with the old values"]
    assert toy.LIVES == 4


def test_state_is_kept_and_reported(project):
    toy = project.load(
        """
        class Player:
            def __init__(self, x): self.x = x
        score = 0
        shots = []
        player = Player(1)
        print("hello")
        def play():
            global score, best
            score = best = 5
            shots.append(player)
        """
    )
    toy.play()
    player = toy.player
    result = project.edit(
        "score = 0",
        "score = 1",
        "[]",
        "[1]",
        "Player(1)",
        "Player(2)",
        "hello",
        "bye",
        "= x",
        "= -x",
        "def play",
        "best = 0\nrival = Player(3)\ndef play",
    )
    assert toy.score == 5
    assert toy.best == 5
    assert toy.shots == [player]
    assert toy.player == player
    assert toy.rival.x == -3
    assert [note.split(": ")[0] for note in result["needs_restart"]] == [f"toy.py:{line}" for line in range(2, 8)]
    assert result["constants"] == ["toy.rival"]


def test_a_default_of_a_field_applies_but_fields_bases_and_members_do_not(project):
    toy = project.load(
        """
        import dataclasses, enum, typing
        @dataclasses.dataclass(slots=True)
        class A:
            x: int = 1
        class B(typing.NamedTuple):
            y: int = 2
        class C(enum.Enum):
            ONE = 3
        class D: pass
        FIRST = {C.ONE: B(4)}
        """
    )
    report = project.edit("= 1", "= 10", "= 2", "= 20", "B(4)", "B(5)")
    assert report["needs_restart"] == []
    assert toy.A().x == 10
    assert toy.B().y == 20
    assert toy.FIRST[toy.C.ONE].y == 5
    notes = project.edit("= 10", "= 10\n    z: int = 0", "= 3", "= 4", "D:", "D(A):")["needs_restart"]
    assert [note.split(": ")[0] for note in notes] == ["toy.py:3", "toy.py:8", "toy.py:10"]
    assert toy.C.ONE.value == 3
    assert not hasattr(toy.A, "z")


def test_what_was_read_through_an_instance_is_reported_as_kept(project):
    toy = project.load("class Config:\n    speed = 3\nconfig = Config()\nDASH = config.speed * 2\n")
    (note,) = project.edit("= 3", "= 4")["needs_restart"]
    assert note == "toy.py:4: DASH was made once, at the start, and is kept as it is"
    assert toy.config.speed == 4
    assert toy.DASH == 6

"""Reloads real module files in this process, as a hosted game's and as a native game's."""

import builtins
import gc
import importlib
import json
import sys
import textwrap
from types import ModuleType

import pytest

from framescope.engine.core.cvar import declaring_into
from framescope.engine.core.spec import GameSpec
from framescope.engine.native.copying import StateCopy
from framescope.engine.native.importing import GameModules
from framescope.engine.probe import hashing
from framescope.engine.probe.declarations import CLASS_HOOK, portable_digest, source_digest
from framescope.engine.probe.reloading.codebase import ReloadError
from framescope.engine.probe.tunables import Tunables

NOTHING = {"functions": [], "constants": [], "needs_restart": []}


class Project:
    def __init__(self, folder, is_hosted):
        self.folder, self.digests = folder, {}
        if is_hosted:
            self.tunables = Tunables(self)
            self.tunables.install()
            self.codebase = self.tunables.codebase
        else:
            spec = GameSpec("native", folder, sys.executable, entry_file=folder / "toy.py")
            self.modules = GameModules(spec, lambda: True, lambda _, file, digest: self.digests.update({file: digest}))
            sys.meta_path.insert(0, self.modules)
            vars(builtins)[CLASS_HOOK] = hashing.hash_by_counter
            self.codebase = self.modules.codebase

    def overridden(self, names):
        return []

    def compiled(self, module, filename, source):
        self.digests[filename] = portable_digest(source)

    def file(self, name="toy"):
        return str(self.folder / f"{name}.py")

    def load(self, source, **others):
        for name, text in {"toy": source, **others}.items():
            data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
            (self.folder / f"{name}.py").write_bytes(data)
        importlib.invalidate_caches()
        return importlib.import_module("toy")

    def edited(self, *pairs, name="toy"):
        source = self.codebase.source_of(self.file(name))
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old.encode() in source
            source = source.replace(old.encode(), new.encode(), 1)
        return {self.file(name): source}

    def edit(self, *pairs, name="toy"):
        stack, frame = [], sys._getframe()
        while frame := frame.f_back:
            stack.append(frame)
        return json.loads(json.dumps(self.codebase.reload(self.edited(*pairs, name=name), stack)))


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before, made = dict(vars(builtins)), []

    def make(is_hosted):
        made.append(Project(tmp_path, is_hosted))
        builtins.project = made[0]
        return made[0]

    yield make
    for module in made[0].codebase.modules:
        sys.modules.pop(module.name, None)
    for name in vars(builtins).keys() - before.keys():
        delattr(builtins, name)
    vars(builtins).update(before)


@pytest.fixture(params=["hosted", "native"])
def project(make, request):
    return make(request.param == "hosted")


@pytest.fixture
def hosted(make):
    return make(True)


@pytest.fixture
def native(make):
    return make(False)


def test_every_kind_of_function_follows_and_state_stays(project):
    toy = project.load(
        """
        import functools
        from parts import helper
        def logged(f):
            @functools.wraps(f)
            def wrapper(): return f() + "a0"
            return wrapper
        @logged
        def decorated(): return "b0"
        @functools.cache
        def cached(): return "c0"
        def counter():
            n = 0
            def count():
                nonlocal n
                n += 1
                return f"d0{n}"
            return count
        class Thing:
            def method(self): return "e0"
            @property
            def size(self): return "f0"
            @size.setter
            def size(self, value): self.got = "g0"
            @staticmethod
            def static(): return "h0"
            @classmethod
            def maker(cls): return "i0"
            def __repr__(self): return "j0"
        short = lambda: "k0"
        thing, count = Thing(), counter()
        bound = thing.method
        """,
        parts="def helper(): return 'l0'",
    )
    thing, _ = toy.thing, (toy.count(), toy.cached())
    result = project.edit(*(letter + digit for letter in "abcdefghijk" for digit in "01"))
    assert project.edit("l0", "l1", name="parts") == {**NOTHING, "functions": ["parts.helper"]}
    thing.size = 0
    got = toy.decorated(), toy.cached(), toy.count(), toy.bound(), thing.size, thing.got, thing.static(), thing.maker()
    assert got == ("b1a1", "c1", "d12", "e1", "f1", "g1", "h1", "i1")
    assert (repr(thing), toy.short(), toy.helper(), toy.thing) == ("j1", "k1", "l1", thing)
    assert result["constants"] == result["needs_restart"] == []
    assert {"toy.counter.<locals>.count", "toy.Thing.method"} < set(result["functions"])
    assert "toy.counter" not in result["functions"]


def test_comments_move_lines_and_are_not_reported(project):
    toy = project.load('"""Doc."""\nprint\nclass A:\n    def __init__(self):\n        self.x = lambda: 1\na = A()\n')
    old = toy.A.__init__.__code__
    assert (
        project.edit("Doc", "Other", "print", "# one\n\nprint  # two", "        self.x", "\n        self.x") == NOTHING
    )
    assert toy.a.x.__code__.co_firstlineno == project.codebase.line_now(old, 5) == 8
    assert project.codebase.line_now(toy.A.__init__.__code__, 5) == 5


def test_an_inserted_lambda_takes_the_place_of_no_other(project):
    toy = project.load(
        """
        def build():
            first = lambda: 1
            second = lambda: 1
            table = {"a": lambda: 10, "b": lambda: 20}
            return [first, second, *table.values(), lambda: "left", lambda: "right"]
        made = build()
        """
    )
    project.edit(
        "first = lambda: 1", "zero = lambda: 1\n    first = lambda: 2", '{"a"', '{"z": lambda: 10, "a"',
        '10, "b', '11, "b', 'lambda: "left"', 'lambda: 99, lambda: "lefts"',
    )  # fmt: skip
    assert [each() for each in toy.made] == [2, 1, 11, 20, "lefts", "right"]


def test_a_table_of_lambdas_gains_one_which_follows_later_edits(project):
    toy = project.load("KEYS = {'a': lambda: 1}")
    assert project.edit("{", "{'b': lambda: 2, ")["constants"] == ["toy.KEYS"]
    project.edit(": 2", ": 3")
    assert {key: each() for key, each in toy.KEYS.items()} == {"a": 1, "b": 3}


def test_a_method_gains_and_loses_super(project):
    toy = project.load(
        """
        class A:
            def f(self): return 1
        class B(A):
            def f(self): return 2
        def local():
            class C(A):
                def f(self): return 3
            return C()
        bound, inner = B().f, local()
        """
    )
    plain = project.codebase.snapshot()
    assert project.edit("return 2", "return super().f() + 10", "return 3", "return super().f()")["needs_restart"] == []
    assert (toy.bound(), toy.inner.f()) == (11, 1)
    project.edit("super().f() + 10", "5")
    assert toy.bound() == 5
    project.codebase.restore(plain)
    assert (toy.bound(), toy.inner.f()) == (2, 3)


def test_a_closure_that_captures_more_keeps_its_code(project):
    toy = project.load("def make(a, b):\n    return lambda: a\nf = make(1, 2)")
    (note,) = project.edit("lambda: a", "lambda: a + b")["needs_restart"]
    assert note.startswith("toy.py:2: <lambda>() now captures")
    assert (toy.f(), toy.make(1, 2)()) == (1, 3)
    assert project.edit("f =", "# moved\nf =") == NOTHING


def test_new_definitions_are_added_and_removed_ones_stay(project):
    toy = project.load(
        """
        from __future__ import annotations
        class A:
            def f(self): return 1
        class B(A):
            __secret = 4
        def gone(): return "here"
        b = B()
        """,
        extra="VALUE = 7",
    )
    added = """__secret = 4
    def f(self, by=__secret) -> Unknown: return super().f() + self.__secret + by
    @functools.cached_property
    def slow(self): return 6
class New:
    def g(self): return sqrt(VALUE + 2)
try:
    import no_such_thing
except ImportError:
    no_such_thing = None
"""
    imports = "import functools\nfrom math import sqrt\nfrom extra import *\nclass A"
    result = project.edit("class A", imports, "__secret = 4\n", added, 'def gone(): return "here"', "")
    assert result == {**NOTHING, "functions": ["toy.B.f", "toy.B.slow", "toy.New.g"]}
    assert (toy.b.f(), toy.b.slow, toy.New().g(), toy.gone(), toy.no_such_thing) == (9, 6, 3, "here", None)
    assert (toy.B.f.__qualname__, toy.New.__hash__) == ("B.f", toy.A.__hash__)
    assert toy.New.__hash__ is not object.__hash__
    project.edit("+ by", "- by", "+ 2", "+ 9")
    assert (toy.b.f(), toy.New().g()) == (1, 4)


def test_defaults_and_decorators_apply(project):
    toy = project.load(
        """
        def twice(f): return lambda: f() * 2
        def f(a=1, seen=[], *, k=2):
            seen.append(a)
            return a, k, len(seen)
        def g(): return 4
        class A:
            def x(self): return 5
        made = [lambda i=i: i for i in range(2)]
        """
    )
    toy.f()
    project.edit("a=1", "a=STEP", "k=2", "k=3", "def f", "STEP = 7\ndef f", "def g", "@twice\ndef g")
    project.edit("    def x", "    @property\n    def x", "i=i: i", "i=i, by=10: i + by")
    assert (toy.f(), toy.g(), toy.A().x, [each() for each in toy.made]) == ((7, 3, 2), 8, 5, [10, 11])
    project.edit("@twice\n", "")
    assert toy.g() == 4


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
    assert (toy.WIDE, toy.HALF, toy.ROWS, toy.FRESH, toy.OWN, toy.settings.H) == (200, 100, [0, 200], 1, 100, 51)
    assert (tuple(toy.MIDDLE), toy.AREA.width, toy.Ship.twice, toy.Ship().go()) == ((100, 50), 202, 202, (101, 200))
    assert result["needs_restart"] == []
    assert toy.Ship.HALF == 100
    assert result["constants"][:2] == ["settings.W", "settings.HALF"]
    assert project.edit("1, 2, 3", "4, 5, 6") == {**NOTHING, "constants": ["toy.SKY"]}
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
    assert project.edit("= 1", "= 2", name="settings")["needs_restart"] == []
    assert (toy.world.SPEED, toy.world.FAST) == (2, 4)


def test_a_constant_reaches_the_rest_of_its_package(project):
    (project.folder / "pack").mkdir()
    files = {
        "pack/__init__": "from .settings import *\nfrom .ship import *", "pack/base": "Z = 0",
        "pack/settings": "from .base import Z\nW = 1", "pack/ship": "from .settings import W\nP = W * 2",
    }  # fmt: skip
    toy = project.load("from pack.settings import W\nimport pack", **files)
    project.edit("= 1", "= 2", name="pack/settings")
    assert (toy.W, toy.pack.W, toy.pack.P) == (2, 2, 4)


def test_a_module_that_is_new_copies_the_new_constants(project):
    toy = project.load("import settings", settings="W = 1", fresh="from settings import W")
    sources = project.edited("import", "from fresh import W\nimport") | project.edited("1", "2", name="settings")
    project.codebase.reload(sources, [])
    assert toy.W == 2


@pytest.mark.parametrize(
    ("source", "edit", "expression", "wanted"),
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
def test_an_edit_gives_what_a_fresh_start_would(project, source, edit, expression, wanted):
    toy = project.load(source, parts="X = 7", other="X = 8")
    assert project.edit(*edit)["needs_restart"] == []
    assert eval(expression, vars(toy)) == wanted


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
    assert [note.split(": ")[0] for note in project.edit(*edit)["needs_restart"]] == [f"toy.py:{line}"]


def test_a_cache_follows_what_it_was_filled_from_unless_it_holds_one_object(project):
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
    _, world, other = toy.size(3), toy.world(), toy.other(1)
    (note,) = project.edit("= 1", "= 2")["needs_restart"]
    assert (toy.size(3), note.startswith("toy.py:7: world() has cached")) == (6, True)
    project.edit("return TILE", "return -TILE")
    assert (toy.size(3), toy.world() is world, toy.other(1) is other) == (-6, True, True)


def test_a_constant_is_not_worked_out_again_from_state(project):
    toy = project.load("x = 10\nFAR = 100\nGOAL = x + FAR")
    toy.x = 13
    (note,) = project.edit("100", "200")["needs_restart"]
    assert (toy.GOAL, note.startswith("toy.py:3: the game has changed GOAL, or what")) == (110, True)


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
    assert len(project.edit("#end", "best = 0", name="parts")["needs_restart"]) == 1
    assert (toy.lives, toy.Ship.made, toy.parts.best, toy.last) == (1, 2, 3, 4)


def test_only_the_branch_that_ran_applies(project):
    toy = project.load("HARD = False\nif HARD:\n    LIVES = 1\nelse:\n    LIVES = 3\n")
    assert project.edit("= 1", "= 2") == NOTHING
    assert project.edit("= 3", "= 4")["constants"] == ["toy.LIVES"]
    assert project.edit("False", "True")["needs_restart"] == [
        "toy.py:2: this ran once, at the start, with the old values"
    ]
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
        "score = 0", "score = 1", "[]", "[1]", "Player(1)", "Player(2)", "hello", "bye", "= x", "= -x",
        "def play", "best = 0\nrival = Player(3)\ndef play",
    )  # fmt: skip
    assert (toy.score, toy.best, toy.shots, toy.player, toy.rival.x) == (5, 5, [player], player, -3)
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
    assert project.edit("= 1", "= 10", "= 2", "= 20", "B(4)", "B(5)")["needs_restart"] == []
    assert (toy.A().x, toy.B().y, toy.FIRST[toy.C.ONE].y) == (10, 20, 5)
    notes = project.edit("= 10", "= 10\n    z: int = 0", "= 3", "= 4", "D:", "D(A):")["needs_restart"]
    assert [note.split(": ")[0] for note in notes] == ["toy.py:3", "toy.py:8", "toy.py:10"]
    assert (toy.C.ONE.value, hasattr(toy.A, "z")) == (3, False)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("def (", "SyntaxError"),
        ("return", "SyntaxError"),
        ("Y = 1 / 0", "ZeroDivisionError"),
        ("import no_such_thing", "ModuleNotFoundError"),
        ("def g(a=nowhere): pass", "NameError"),
        ("@nowhere\ndef g(): pass", "NameError"),
        ("Y = __import__('sys').exit('a\\nb')", "SystemExit: a b"),
    ],
)
def test_a_failure_changes_nothing(project, line, cause):
    toy = project.load(
        "import parts\nX = 1\ndef f(a=X): return a\n#end", parts="Z = 1\ndef h(): return 1", extra="E = 1"
    )
    before, source, code = dict(vars(toy)), project.codebase.source_of(project.file()), toy.f.__code__
    sources = project.edited("X = 1", "import extra; X = 2", "return a", "return -a", "#end", line)
    with pytest.raises(ReloadError, match=f"^toy.py:4: {cause}") as caught:
        project.codebase.reload(sources | project.edited("= 1", "= 2", "n 1", "n 2", name="parts"), [])
    assert (caught.value.file, caught.value.line) == (project.file(), 4)
    assert (vars(toy), toy.f(), toy.parts.Z, toy.parts.h()) == (before, 1, 1, 1)
    assert (project.codebase.source_of(project.file()), toy.f.__code__) == (source, code)
    assert "extra" not in sys.modules
    assert [module.name for module in project.codebase.modules] == ["toy", "parts"]


def test_a_running_function_is_reported_and_what_it_makes_follows_the_next_reload(project):
    toy = project.load(
        """
        def loop():
            while True:
                yield lambda: 1
        def other(): yield 0
        """
    )
    running = toy.loop()
    first = next(running)
    notes = project.edit("lambda: 1", "lambda: 2", "yield 0", "yield 9")["needs_restart"]
    assert notes == ["toy.py:3: loop() is still running, with the old code"]
    second = next(running)
    assert (first(), second()) == (2, 1)
    assert project.edit("def loop", "\n\ndef loop") == NOTHING
    assert (second(), project.codebase.line_now(running.gi_code, 3)) == (2, 5)
    assert project.edit("True:", "True:\n        x = 1")["needs_restart"][0].startswith("toy.py:5: loop() is still")


def test_a_main_loop_at_the_top_level_is_still_running(project):
    toy = project.load(
        """
        SPEED = 1
        seen = []
        for frame in range(2):
            seen.append(SPEED + 10)
            if not frame:
                result = project.edit("= 1", "= 2", "+ 10", "+ 20", "LAST = 3\\n", "LAST = 4\\n")
        LAST = 3
        """
    )
    assert (toy.seen, toy.LAST, toy.result["constants"]) == ([11, 12], 3, ["toy.SPEED"])
    assert [note.split(": ")[0] for note in toy.result["needs_restart"]] == ["toy.py:4", "toy.py:7"]
    assert all("still running" in note for note in toy.result["needs_restart"])


def test_encodings_and_line_ends_read_as_python_reads_them(project):
    toy = project.load(b"# coding: latin-1\r\nNAME = '\xe9'\r\ndef f(): return 1\r\n")
    assert project.codebase.reload({project.file(): "\ufeff#\nNAME = 'é'\ndef f(): return 1\n".encode()}, []) == NOTHING
    project.codebase.reload({project.file(): b"# coding: latin-1\r\nNAME = '\xe8'\r\n"}, [])
    assert toy.NAME == "è"


def test_the_games_objects_are_neither_hashed_nor_asked_anything(project):
    toy = project.load(
        """
        asked = []
        class Nosy:
            def __getattribute__(self, name): asked.append(name)
            def __eq__(self, other): asked.append("eq")
            def __bool__(self): return not asked.append("bool")
        class Plain: pass
        N = 1
        nosy, plain = Nosy(), Plain()
        both = [nosy, plain, N]
        held = [0]
        held[0] = nosy
        if nosy:
            M = N
        def f(a=nosy, b=plain): return 1
        """
    )
    toy.asked.clear()
    last_hash = hashing.counter[0]
    project.edit("N = 1", "N = 2", "held = [0]", "held = [1]", "return 1", "return 2")
    assert (toy.asked, hashing.counter[0], toy.f(), toy.M) == ([], last_hash, 2, 2)


def test_frozen_objects_are_found(project):
    toy = project.load("def f(): return 1")
    gc.freeze()
    try:
        project.edit("1", "2")
    finally:
        gc.unfreeze()
    assert toy.f() == 2


def test_a_substitute_is_compiled_and_reported_in_place_of_the_file(project):
    project.codebase.substitutes[project.file()] = b"X = 2"
    assert project.load("X = 1").X == 2
    assert project.digests[project.file()] == portable_digest(b"X = 2")


def test_checkpoints_go_back_and_forward_and_across(native):
    toy = native.load("X = 1\nclass A:\n    def __call__(self, by=1): return X + by\n#end")
    thing = toy.A()

    def checkpoint():
        return native.codebase.snapshot(), StateCopy([(toy, None)], [], ["toy"])

    def go_to(snapshot, state):
        native.codebase.restore(snapshot)
        state.put_back()
        return thing(), "__len__" in vars(toy.A), b"#end" in native.codebase.source_of(native.file())

    first = checkpoint()
    native.edit("X = 1", "X = 10", "by=1", "by=2", "#end", "    def __len__(self): return 1")
    second = checkpoint()
    assert go_to(*first) == (2, False, True)
    native.edit("X + by", "X - by")
    third = checkpoint()
    assert [go_to(*each) for each in (second, third, first)] == [(12, True, False), (0, False, True), (2, False, True)]
    native.codebase.substitutes["a"] = b""
    native.modules.forget()
    assert (native.codebase.modules, native.codebase.substitutes) == ([], {"a": b""})


def test_copies_of_a_constant_follow_after_a_checkpoint_is_put_back(native):
    toy = native.load(
        "import dataclasses, settings\nfrom settings import G\n@dataclasses.dataclass\nclass A:\n    g: float = G",
        settings="G = 9.5",
    )
    StateCopy([(toy, None), (toy.settings, None)], [], ["toy", "settings"]).put_back()
    native.edit("9.5", "1.5", name="settings")
    assert toy.G == toy.A().g == 1.5


def test_cvars_are_updated_rather_than_declared_again(native):
    declared = []
    with declaring_into(lambda variable: declared.append(variable) or variable):
        toy = native.load(
            """
            from framescope.engine import Cvar, Game
            G = Cvar("g", 900, min=0, help="old")
            TUNED = Cvar("tuned", 1)
            class Toy(Game):
                def start(self, engine): self.x = 1
            game = Toy()
            """
        )
        handle, toy.TUNED.value, before = toy.G, 50, native.codebase.snapshot()
        with pytest.raises(ReloadError, match="outside its range"):
            native.edit("900", "5", "TUNED =", 'A = Cvar("a", 1)\nTUNED =', '"tuned", 1', '"tuned", 1, min=2')
        assert (handle.value, len(declared)) == (900, 2)
        result = native.edit(
            '900, min=0, help="old"', '700.5, min=1, help="new"', '"tuned", 1', '"tuned", 2, max=9',
            "class", 'NEW = Cvar("new", True)\nclass', "x = 1", "x = 2",
        )  # fmt: skip
    assert toy.G is handle
    assert [(each.name, each.value, each.default) for each in declared] == [
        ("g", 700.5, 700.5), ("tuned", 9, 2), ("new", True, True),
    ]  # fmt: skip
    assert (declared[0].minimum, declared[0].help) == (1, "new")
    assert result["needs_restart"] == ["toy.py:6: objects that exist have already run Toy.start()"]
    native.codebase.restore(before)
    assert (handle.default, declared[0].help) == (900, "old")


def test_tunables_follow(hosted):
    toy = hosted.load("G = 900\nJUMP = 5\nHALF = G / 2\nGONE = 1\ndef f(a=G): return a")
    tunables = hosted.tunables
    tunables.write("toy.G", 500, [])
    tunables.write("toy.JUMP", 6, [])
    tunables.changes(True)
    hosted.edit("G = 900", "NEW = 3\nG  = 700  # down", "GONE = 1\n", "", "a=G", "a=NEW")
    changes = {each["name"]: each for each in tunables.changes(False)}
    assert changes["toy.G"] == {
        "name": "toy.G", "value": 700, "default": 700, "help": "down", "file": hosted.file(), "line": 2,
        "literals": ((2, 5, 2, 8),), "digest": source_digest(hosted.codebase.source_of(hosted.file())),
    }  # fmt: skip
    pairs = [(changes[f"toy.{name}"]["value"], changes[f"toy.{name}"]["default"]) for name in ("JUMP", "HALF", "NEW")]
    assert (pairs, changes["toy.GONE"]["literals"]) == ([(6, 5), (350, 350), (3, 3)], ())
    tunables.write("toy.NEW", 4, [])
    assert toy.f() == 4


def test_a_tuned_value_that_is_written_to_the_source_reaches_what_is_derived(hosted):
    toy = hosted.load("G = 900\nHALF = G / 2")
    hosted.tunables.write("toy.G", 500, [])
    assert hosted.edit("900", "500") == {**NOTHING, "constants": ["toy.HALF"]}
    assert toy.HALF == 250


def test_an_edited_formula_takes_the_tuned_value(hosted):
    toy = hosted.load("G = 900\nHALF = G / 2")
    hosted.tunables.write("toy.G", 500, [])
    assert (hosted.edit("/ 2", "/ 4")["needs_restart"], toy.HALF) == ([], 125)


def test_a_file_that_is_both_run_and_imported_changes_in_both(hosted, monkeypatch):
    source = b"X = 1\nif __name__ == '__main__':\n    Y = 1\ndef f(): return X"
    monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
    exec(hosted.tunables.compile(source, hosted.file(), "toy", vars(main)), vars(main))
    toy = hosted.load(source)
    result = hosted.edit("X = 1", "X = 2", "Y = 1", "Y = 2", "return X", "return -X")
    assert result == {"functions": ["toy.f"], "constants": ["toy.X", "toy.Y"], "needs_restart": []}
    assert (main.f(), toy.f(), main.Y, hasattr(toy, "Y")) == (-2, -2, 2, False)

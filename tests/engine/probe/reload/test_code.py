"""What a reload does to a game's code, and what it does when it cannot."""

import gc
import sys

import pytest

from framescope.engine.probe.determinism import stable_hash
from framescope.engine.probe.reload.codebase import ReloadError
from framescope.engine.probe.source.instrument import portable_digest

NOTHING = {"functions": [], "constants": [], "needs_restart": []}


def test_every_kind_of_function_gets_its_new_code_and_keeps_its_state(project):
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
    thing = toy.thing
    toy.count()
    toy.cached()
    result = project.edit(*(letter + digit for letter in "abcdefghijk" for digit in "01"))
    report = project.edit("l0", "l1", name="parts")
    assert report == {**NOTHING, "functions": ["parts.helper"]}
    thing.size = 0
    assert toy.decorated() == "b1a1"
    assert toy.cached() == "c1"
    assert toy.count() == "d12"
    assert toy.bound() == "e1"
    assert thing.size == "f1"
    assert thing.got == "g1"
    assert thing.static() == "h1"
    assert thing.maker() == "i1"
    assert repr(thing) == "j1"
    assert toy.short() == "k1"
    assert toy.helper() == "l1"
    assert toy.thing == thing
    assert result["constants"] == result["needs_restart"] == []
    assert {"toy.counter.<locals>.count", "toy.Thing.method"} < set(result["functions"])
    assert "toy.counter" not in result["functions"]


def test_comments_move_lines_and_are_not_reported(project):
    toy = project.load('"""Doc."""\nprint\nclass A:\n    def __init__(self):\n        self.x = lambda: 1\na = A()\n')
    old = toy.A.__init__.__code__
    report = project.edit("Doc", "Other", "print", "# one\n\nprint  # two", "        self.x", "\n        self.x")
    assert report == NOTHING
    assert toy.a.x.__code__.co_firstlineno == project.codebase.current_line(old, 5) == 8
    assert project.codebase.current_line(toy.A.__init__.__code__, 5) == 5


def test_an_inserted_lambda_is_not_mistaken_for_an_existing_one(project):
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
        "first = lambda: 1",
        "zero = lambda: 1\n    first = lambda: 2",
        '{"a"',
        '{"z": lambda: 10, "a"',
        '10, "b',
        '11, "b',
        'lambda: "left"',
        'lambda: 99, lambda: "lefts"',
    )
    assert [function() for function in toy.made] == [2, 1, 11, 20, "lefts", "right"]


def test_a_lambda_added_to_a_table_gets_later_edits(project):
    toy = project.load("KEYS = {'a': lambda: 1}")
    report = project.edit("{", "{'b': lambda: 2, ")
    assert report["constants"] == ["toy.KEYS"]
    project.edit(": 2", ": 3")
    assert {key: function() for key, function in toy.KEYS.items()} == {"a": 1, "b": 3}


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
    report = project.edit("return 2", "return super().f() + 10", "return 3", "return super().f()")
    assert report["needs_restart"] == []
    assert toy.bound() == 11
    assert toy.inner.f() == 1
    project.edit("super().f() + 10", "5")
    assert toy.bound() == 5
    project.codebase.restore(plain)
    assert toy.bound() == 2
    assert toy.inner.f() == 3


def test_a_closure_that_captures_more_keeps_its_code(project):
    toy = project.load("def make(a, b):\n    return lambda: a\nf = make(1, 2)")
    (note,) = project.edit("lambda: a", "lambda: a + b")["needs_restart"]
    assert note.startswith("toy.py:2: <lambda>() now captures")
    assert toy.f() == 1
    assert toy.make(1, 2)() == 3
    report = project.edit("f =", "# moved\nf =")
    assert report == NOTHING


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
    assert toy.b.f() == 9
    assert toy.b.slow == 6
    assert toy.New().g() == 3
    assert toy.gone() == "here"
    assert toy.no_such_thing is None
    assert toy.B.f.__qualname__ == "B.f"
    assert hash(toy.New()) == stable_hash.counter[0]
    project.edit("+ by", "- by", "+ 2", "+ 9")
    assert toy.b.f() == 1
    assert toy.New().g() == 4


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
    assert toy.f() == (7, 3, 2)
    assert toy.g() == 8
    assert toy.A().x == 5
    assert [function() for function in toy.made] == [10, 11]
    project.edit("@twice\n", "")
    assert toy.g() == 4


REGISTERED = """
    import abc, functools
    table = {}
    def on(key): return lambda f: table.setdefault(key, f)
    def only(f): table["only"] = f
    def tagged(f):
        f.tag = 1
        return f
    @on("up")
    def jump(): pass
    @only
    def shoot(): pass
    @tagged
    def duck(): pass
    @functools.lru_cache(9)
    def slow(n): pass
    @functools.singledispatch
    def show(thing): pass
    @show.register
    def _(thing: int): return 1
    """


@pytest.mark.parametrize(
    ("old", "new", "lasting"),
    [
        ('"up"', '"w"', "@on('up') did with jump()"), ("@only\n", "", "@only did with shoot()"),
        ("thing: int", "thing: str", "@show.register did with _()"), ("return 1\n", "return 2\n", ""),
        ("@tagged\n", "", ""), ("(9)", "(5)", ""), ('@on("up")', '@on("w")\n@on("up")', ""),
    ],
)  # fmt: skip
def test_a_registration_that_an_edit_cannot_undo_is_reported(project, old, new, lasting):
    project.load(REGISTERED)
    notes = [note.partition(": ")[2] for note in project.edit(old, new)["needs_restart"]]
    assert notes == ([f"what {lasting} at the start is still in force"] if lasting else [])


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
    before = dict(vars(toy))
    source = project.codebase.source_of(project.file())
    code = toy.f.__code__
    sources = project.edited("X = 1", "import extra; X = 2", "return a", "return -a", "#end", line)
    with pytest.raises(ReloadError, match=f"^toy.py:4: {cause}") as caught:
        project.codebase.reload(sources | project.edited("= 1", "= 2", "n 1", "n 2", name="parts"), [])
    assert caught.value.file == project.file()
    assert caught.value.line == 4
    assert vars(toy) == before
    assert toy.f() == 1
    assert toy.parts.Z == 1
    assert toy.parts.h() == 1
    assert project.codebase.source_of(project.file()) == source
    assert toy.f.__code__ == code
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
    assert first() == 2
    assert second() == 1
    report = project.edit("def loop", "\n\ndef loop")
    assert report == NOTHING
    assert second() == 2
    assert project.codebase.current_line(running.gi_code, 3) == 5
    report = project.edit("True:", "True:\n        x = 1")
    assert report["needs_restart"][0].startswith("toy.py:5: loop() is still")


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
    assert toy.seen == [11, 12]
    assert toy.LAST == 3
    assert toy.result["constants"] == ["toy.SPEED"]
    assert [note.split(": ")[0] for note in toy.result["needs_restart"]] == ["toy.py:4", "toy.py:7"]
    assert all("still running" in note for note in toy.result["needs_restart"])


def test_encodings_and_line_ends_read_as_python_reads_them(project):
    toy = project.load(b"# coding: latin-1\r\nNAME = '\xe9'\r\ndef f(): return 1\r\n")
    report = project.codebase.reload({project.file(): "\ufeff#\nNAME = 'é'\ndef f(): return 1\n".encode()}, [])
    assert report == NOTHING
    project.codebase.reload({project.file(): b"# coding: latin-1\r\nNAME = '\xe8'\r\n"}, [])
    assert toy.NAME == "è"


def test_a_reload_calls_no_special_method_of_the_games_objects(project):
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
    last_hash = stable_hash.counter[0]
    project.edit("N = 1", "N = 2", "held = [0]", "held = [1]", "return 1", "return 2")
    assert toy.asked == []
    assert stable_hash.counter[0] == last_hash
    assert toy.f() == 2
    assert toy.M == 2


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
    toy = project.load("X = 1")
    assert toy.X == 2
    assert project.digests[project.file()] == portable_digest(b"X = 2")

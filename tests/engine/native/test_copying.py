"""Going back in a native game restores its objects whole, whatever they say about pickling."""

import pytest
from support import native

HEADER = """
    import array, collections, copyreg, dataclasses, datetime, decimal, fractions, random, types, typing
    import numpy
    calls = []
    def refuse(*_): raise RuntimeError("only for the game's own saves")
    class Lossy:
        __slots__ = ()
        __getstate__ = __setstate__ = __reduce__ = __reduce_ex__ = __getnewargs__ = __getnewargs_ex__ = refuse
    class Forgetful:
        def __getstate__(self): return {"hp": 1}
        def __setstate__(self, state): self.rage = 0
    class Registered: pass
    copyreg.pickle(Registered, lambda _: (Registered, ()))
    class Slotted(Lossy): __slots__ = ("rage", "__hidden", "empty")
    class Picky:
        def __new__(cls, name): return super().__new__(cls)
        def __getattr__(self, name): return self.parts[name]
    class Guarded:
        __slots__ = ("rage",)
        def __setattr__(self, name, value): object.__setattr__(self, name, value + ("step" not in calls))
    class Borg:
        shared = {}
        def __init__(self): self.__dict__ = self.shared
    class Stack(Lossy, list): append = extend = __iter__ = refuse
    class Table(Lossy, dict): __setitem__ = items = refuse
    class Point(Lossy, collections.namedtuple("Point", "x y")): pass
    class Fault(Lossy, Exception):
        def __init__(self, a, b): super().__init__(a + b)
    class Grid(Lossy, numpy.ndarray): pass
    def sub(base, *arguments): return type("Sub", (Lossy, base), {"__module__": __name__})(*arguments)
    def picky():
        made = Picky("x"); made.parts = {}
        return made
"""
BODY = """
    def start(self, engine):
        self.thing = {make}
        self.thing.rage = 0
        self.known = {{id: self.thing}}
    def frame(self, engine):
        calls.append("step"); self.thing.rage += 1; calls.clear()
"""


@pytest.mark.parametrize(
    ("make", "expression", "expected"),
    [
        ("Forgetful()", "list(vars(t))", ["rage"]),
        ("Registered()", "list(vars(t))", ["rage"]),
        ("Slotted()", "hasattr(t, 'empty')", False),
        ("picky()", "t.parts", {}),
        ("Guarded()", "t in {t}", True),
        ("Borg()", "vars(t) is Borg.shared", True),
        ("Stack([1, 2])", "t[:]", [1, 2]),
        ("Table(a=1)", "t['a']", 1),
        ("Point(1, 2)", "t.y", 2),
        ("Fault(1, 2)", "t.args", [3]),
        ("numpy.arange(3).view(Grid)", "t.tolist()", [0, 1, 2]),
        ("sub(set, [4])", "4 in t", True),
        ("sub(frozenset, [4])", "4 in t", True),
        ("sub(str, 'ab')", "t + ''", "ab"),
        ("sub(float, 1.5)", "t + 0", 1.5),
        ("sub(collections.deque, [1], 3)", "t.maxlen, t[0]", [3, 1]),
        ("sub(collections.defaultdict, int, {1: 2})", "t[1], t[5]", [2, 0]),
        ("sub(collections.OrderedDict, {2: 0, 1: 0})", "list(t)", [2, 1]),
        ("sub(collections.Counter, 'aab')", "t['a']", 2),
        ("sub(random.Random, 3)", "t.getstate() == random.Random(3).getstate()", True),
        ("sub(types.SimpleNamespace)", "list(vars(t))", ["rage"]),
        ("sub(datetime.date, 2020, 1, 2)", "t.day", 2),
        ("sub(decimal.Decimal, '1.10')", "str(t)", "1.10"),
        ("sub(fractions.Fraction, 1, 3)", "t.denominator", 3),
        ("sub(array.array, 'i', [7])", "t[0]", 7),
    ],
)
def test_an_object_comes_back_whole_from_a_checkpoint(start, make, expression, expected):
    rig = start(native(BODY.format(make=make), HEADER))
    before = rig.ok("step 30; step 29; eval game.thing.rage")
    rig.ok("step; back 1")
    assert rig.ok("eval game.thing.rage") == before
    assert rig.ok("eval game.known[id] is game.thing")
    assert rig.ok(f"eval (lambda t: ({expression}))(game.thing)") == expected
    assert rig.engine.game.why_no_checkpoints == ""


def test_a_bound_method_comes_back_as_the_same_function(start):
    header = """
    class Base:
        def act(self): return "base"
        def __secret(self): return "secret"
        def actions(self): return [Base.act.__get__(self), self.__secret]
    class Child(Base):
        def act(self): return "child"
    """
    rig = start(native("def start(self, engine): self.actions = Child().actions()", header))
    rig.ok("step 30; step 30; back 1")
    assert rig.ok("eval [act() for act in game.actions]") == ["base", "secret"]


def test_the_games_own_slots_and_the_attributes_of_an_enums_members_come_back(start):
    header = "import enum\nclass Weapon(enum.Enum):\n    BOW = 1\n    def __init__(self, _): self.shots = 0"
    body = """
    __slots__ = ("steps",)
    def start(self, engine): self.steps = 0
    def frame(self, engine): self.steps += 1; Weapon.BOW.shots += 1
    """
    rig = start(native(body, header))
    rig.ok("step 30; step 30; back 1")
    assert rig.ok("eval game.steps, Weapon.BOW.shots, Weapon(1).name") == [59, 59, "BOW"]

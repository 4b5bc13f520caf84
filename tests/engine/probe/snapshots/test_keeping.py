"""Each kind of object comes back in place, as it was. What cannot be kept is refused by its path."""

import gc
import sys
import textwrap
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.engine.probe.snapshots.digest import first_difference
from framescope.engine.probe.snapshots.keeper import Keeper, Refusal
from framescope.engine.probe.snapshots.layouts import Surroundings
from framescope.engine.probe.toolkits.pygame.kept_types import pygame_parts

HEADER = """
import array, collections, dataclasses, enum, functools, io, itertools, queue, random, threading, types
import numpy, pygame
class Thing:
    def __init__(self, **fields):
        for name, value in fields.items(): setattr(self, name, value)
class Other(Thing): pass
class Slots: __slots__ = ("a", "b")
def counter(total=0):
    def bump():
        nonlocal total
        total += 1
        return total
    return bump
"""


class Toy:
    """A module that counts as a game's own, and a keeper for it."""

    def __init__(self, source):
        self.names = vars(ModuleType("toy"))
        source = HEADER + textwrap.dedent(source)
        self.run(source)
        module = SimpleNamespace(name="toy", file="toy.py", namespace=self.names, source=source.encode())
        codebase = SimpleNamespace(
            modules=[module],
            snapshot=lambda: None,
            restore=lambda saved: None,
            numbers=SimpleNamespace(awaited={}, notes={}, marks={}),
            data=SimpleNamespace(containers={}),
        )
        self.keeper = Keeper(codebase, Surroundings(pygame_parts, ["pygame"], keeps_libraries=False), seed=0)

    def run(self, source):
        exec(source, self.names)

    def value(self, expression):
        return eval(expression, self.names)

    def take(self, max_bytes=1 << 30):
        snapshot = self.keeper.take([], [], (), max_bytes)
        self.keeper.count(snapshot)
        return snapshot

    def restore(self, snapshot):
        self.keeper.restore(snapshot, ())

    def digest(self):
        return self.keeper.digest([], ())


# How `t` is made, a change to it, and a reading that shows the change.
KEPT = {
    "attributes": ("Thing(a=1, b=2)", "t.a = 5; del t.b; t.c = 3", "t.a, hasattr(t, 'b'), hasattr(t, 'c')"),
    "attribute order": ("[Thing(a=1, b=2), Thing(b=3, a=4)]", "del t[1].b; t[1].b = 9", "list(vars(t[1]).items())"),
    "a replaced __dict__": ("Thing(a=1)", "t.__dict__ = {'z': 0}", "dict(vars(t))"),
    "a changed class": ("Thing()", "t.__class__ = Other", "type(t).__name__"),
    "class attributes": ("Thing", "t.level = 2; del t.__init__", "sorted(vars(t))"),
    "slots": ("Slots(); t.a = 1", "del t.a; t.b = 2", "getattr(t, 'a', 0), getattr(t, 'b', 0)"),
    "a closure": ("counter()", "t()", "t.__closure__[0].cell_contents"),
    "a default argument": ("lambda seen=[]: seen", "t().append(1)", "list(t())"),
    "a function's attribute": ("counter", "t.calls = 1", "hasattr(t, 'calls')"),
    "the globals of a function from exec": (
        "eval('lambda: seen', {'seen': []})",
        "t().append(1); t.__globals__['new'] = 1",
        "list(t()), 'new' in t.__globals__",
    ),
    "a module that was not imported": (
        "types.ModuleType('level1'); t.__file__, t.count = 'level1.py', 0",
        "t.count += 1",
        "t.count",
    ),
    "a bound method": ("[].append", "t(1)", "list(t.__self__)"),
    "a partial": ("functools.partial(print, [])", "t.args[0].append(1)", "list(t.args[0])"),
    "a dict's order": ("{'a': 1, 'b': 2}", "t['a'] = t.pop('a')", "list(t)"),
    "an OrderedDict": ("collections.OrderedDict(a=1, b=2)", "t.move_to_end('a')", "list(t.items())"),
    "a deque": ("collections.deque([1, 2], 2)", "t.append(3)", "list(t)"),
    "a set's order": ("set(range(40)); t -= set(range(1, 32))", "t.pop(); t.update(range(900))", "list(t)"),
    "a bytearray": ("bytearray(b'ab')", "t += b'c'", "bytes(t)"),
    "an array": ("array.array('i', [1])", "t.append(2)", "t.tolist()"),
    "a stream": ("io.StringIO('abc')", "t.read(1); t.close()", "t.closed or t.tell()"),
    "a queue": ("queue.Queue(); t.put(1)", "t.get()", "t.qsize()"),
    "a simple queue": ("queue.SimpleQueue(); t.put(1)", "t.put(2)", "t.qsize()"),
    "a lock": ("threading.Lock()", "t.acquire()", "t.locked()"),
    "a thread's own data": ("threading.local(); t.a = 1", "t.a = 2", "t.a"),
    "a random generator": ("random.Random(1)", "t.gauss(0, 1)", "t.getstate()"),
    "a used-up iterator": ("iter([1, 2])", "list(t)", "t.__length_hint__()"),
    "a count": ("itertools.count(5)", "next(t)", "repr(t)"),
    "an lru_cache": (
        "functools.lru_cache(2)(lambda a, b=0: [a]); t(1); t(2, b=3)",
        "t(2, b=3).append(0); t(4)",
        "t.cache_info().currsize, list(t(2, b=3))",
    ),
    "a typed cache": (
        "functools.lru_cache(None, True)(lambda *a, b=0: []); t(1); t(1.0, b=2)",
        "t(1.0, b=2).append(0); t(7)",
        "t.cache_info().currsize, list(t(1.0, b=2))",
    ),
    "a numpy array": ("numpy.zeros((4, 4), order='F')", "t[1, 2] = 7", "t.tolist()"),
    "a view of one": ("numpy.arange(9)[::2]", "t.base[1] = 7", "t.base.tolist()"),
    "an array of objects": ("numpy.array([Thing(a=1), None])", "t[0].a = 2; t[0] = 3", "getattr(t[0], 'a', 0)"),
    "numpy's generators": (
        "numpy.random.default_rng(1), numpy.random.RandomState(1)",
        "[g.random() for g in t]",
        "t[0].bit_generator.state, t[1].get_state()[2]",
    ),
    "rects and vectors": (
        "[pygame.Rect(1, 2, 3, 4), pygame.Vector2(), pygame.Color('red')]",
        "t[0].x = 9; t[1].y = -0.0; t[2].g = 5",
        "repr(t), str(t[1].y)",
    ),
    "a subclass of Rect": (
        "type('Box', (pygame.Rect,), {})(1, 2, 3, 4)",
        "t.w = 9; t.tag = 1",
        "tuple(t), dict(vars(t))",
    ),
    "a large surface": ("pygame.Surface((400, 400))", "t.set_at((399, 399), 'red')", "tuple(t.get_at((399, 399)))"),
    "a subsurface": ("pygame.Surface((9, 9)).subsurface(1, 1, 2, 2)", "t.fill('red')", "tuple(t.get_at((0, 0)))"),
    "a surface's settings": (
        "pygame.Surface((2, 2))",
        "t.set_alpha(9); t.set_colorkey('red'); t.set_clip(0, 0, 1, 1)",
        "t.get_alpha(), t.get_colorkey(), t.get_clip(), t.get_flags()",
    ),
    "blending": ("pygame.Surface((2, 2), pygame.SRCALPHA)", "t.set_alpha(None)", "t.get_alpha(), t.get_flags()"),
    "a palette": ("pygame.Surface((2, 2), depth=8)", "t.set_palette_at(1, (9, 8, 7))", "tuple(t.get_palette_at(1))"),
    "a mask": ("pygame.Mask((70, 3))", "t.set_at((69, 2))", "t.count()"),
    "an event": ("pygame.event.Event(pygame.USEREVENT, a=1)", "t.a = 2", "t.a"),
}


@pytest.mark.parametrize("name", KEPT)
def test_an_object_goes_back_and_forward_in_place(name):
    make, change, reading = KEPT[name]
    toy = Toy(f"t = {make}")
    thing = toy.value("t")
    first = toy.take()
    before = toy.value(reading)
    toy.restore(first)  # The reading may have changed it.
    toy.run(change)
    second = toy.take()
    after = toy.value(reading)
    assert after != before
    for snapshot, expected in [(first, before), (second, after), (first, before)]:
        toy.restore(snapshot)
        assert toy.value("t") is thing
        assert toy.value(reading) == expected


def test_iterators_go_on_from_where_they_were():
    toy = Toy(
        "t = [itertools.cycle('abc'), enumerate(zip(range(99), map(str, itertools.count()))), reversed([0, 1] * 9)]"
    )
    toy.run("[next(each) for each in t]")
    snapshot = toy.take()
    reading = "[[next(each) for each in t] for _ in range(7)]"
    first = toy.value(reading)
    toy.restore(snapshot)
    assert toy.value(reading) == first


@given(st.lists(st.tuples(st.sampled_from(["add", "discard"]), st.integers(0, 70)), max_size=120), st.integers(0, 120))
def test_a_restored_set_goes_on_in_the_same_order(steps, when):
    toy = Toy("t = set()")
    numbers = toy.value("t")

    def play(some):
        for method, number in some:
            getattr(numbers, method)(number * 8)
        return list(numbers), numbers.pop() if numbers else None

    play(steps[:when])
    snapshot = toy.take()
    expected = play(steps[when:])
    toy.restore(snapshot)
    assert play(steps[when:]) == expected


def test_taking_a_snapshot_gives_no_object_a_dict():
    """That would slow every later access to its attributes."""
    toy = Toy("t = Thing(a=[1])")
    toy.restore(toy.take())
    toy.digest()
    assert dict not in map(type, gc.get_referents(toy.value("t")))


def test_restoring_leaves_no_reference_behind():
    toy = Toy("member = Thing(); t = [{member}, iter([member]), functools.lru_cache(1)(lambda _: member)]; t[2](0)")
    snapshot = toy.take()
    member = toy.value("member")
    before = sys.getrefcount(member)
    for _ in range(5):
        toy.run("t[0].clear(); list(t[1]); t[2](1)")
        toy.restore(snapshot)
    assert sys.getrefcount(member) == before


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("t = Thing(steps=[(n for n in range(3))])", "`t.steps[0]` is a running generator"),
        ("t = {'log': open(types.__file__)}", "`t['log']` is an open file"),
        ("import hashlib; t = hashlib.md5()", "`t` is a _hashlib.HASH, whose state is hidden in C"),
        ("t = iter({1: 2})", "`t` is a dict_keyiterator, whose state is hidden in C"),
        ("s = pygame.Surface((1, 1)); t = pygame.surfarray.pixels2d(s)", "`s` is locked by an array"),
        ("a = Thing(); t = __import__('weak' 'ref').ref(a)", "`t` is a weak reference to a Thing"),
        ("t = type('Noisy', (), {'__del__': lambda _: 0})()", "`t` is a Noisy, which has a finalizer"),
        ("def f():\n    import weakref", "imports weakref"),
        ("t = bytearray(2 << 20)", "larger than com_historyMB"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_name(source, why):
    toy = Toy(source)
    with pytest.raises(Refusal) as refused:
        toy.take(max_bytes=1 << 20)
    assert why in str(refused.value)
    toy.run("[each.close() for each in t.values()] if type(globals().get('t')) is dict else 0")


def test_a_change_that_cannot_be_undone_is_refused():
    toy = Toy("t = numpy.zeros(4)")
    snapshot = toy.take()
    toy.run("t.resize(9, refcheck=False)")
    with pytest.raises(Refusal, match="`t` has changed in a way that cannot be undone"):
        toy.restore(snapshot)


def test_snapshots_share_what_has_not_changed():
    toy = Toy("t = pygame.Surface((1000, 1000))")
    first = toy.take()
    toy.run("t.set_at((0, 0), 'red')")
    second = toy.take()
    assert second.new_bytes < first.new_bytes / 10
    toy.keeper.drop(first)
    assert toy.keeper.weight_of(second) > 4_000_000
    toy.keeper.drop(second)
    assert toy.keeper.total_bytes == 0


STATE = "t = Thing(hp=3, items=[{'gold': 1}], box=pygame.Rect(1, 2, 3, 4), grid=numpy.zeros(3), tags={int, str})"


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ("t.hp = 3.0", "`t.hp` is 3.0, and was 3"),
        ("t.items[0]['gold'] = None", "`t.items[0]['gold']` is None, and was 1"),
        ("t.items.append(0)", "`len(t.items)` is 2, and was 1"),
        ("t.items = ()", "`t.items` is a tuple, and was a list"),
        ("t.box.y = 5", "`t.box.y` is 5, and was 2"),
        ("t.grid[1] = 1", "`t.grid` is bytes with the CRC"),
        ("del t.hp", "`t.hp` is missing"),
        ("Thing.level = 2", "`Thing.level` is new"),
        ("t.items[0] = {'silver': 1}", "`list(t.items[0])[0]` is 'silver', and was 'gold'"),
    ],
)
def test_a_digest_names_the_first_path_that_differs(change, difference):
    one, other = Toy(STATE), Toy(STATE)
    vars(other.value("t"))  # It has a `__dict__` now, which is no difference.
    assert one.digest() == other.digest()
    other.run(change)
    assert one.digest().value != other.digest().value
    assert first_difference(one.digest().description, other.digest().description).startswith(difference)

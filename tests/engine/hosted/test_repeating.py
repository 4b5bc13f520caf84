import pytest
from support import hosted

HEADER = """
    import dataclasses, enum, random, numpy
    class Plain: pass
    class Slotted: __slots__ = ("n",)
    class Sprite(pygame.sprite.Sprite): pass
    def order(kind):
        things = [kind() for _ in range(60)]
        del things[::3]
        things += [kind() for _ in range(30)]
        return [things.index(thing) for thing in set(things)]
"""


@pytest.mark.parametrize(
    "expression",
    ["order(Plain)", "order(Slotted)", "order(Sprite)", "order(pygame.sprite.Sprite)", "list(set('abcdefghij'))",
     "[random.Random().random() for _ in 'ab']", "(random.seed(), random.random())",
     "[numpy.random.default_rng().random() for _ in 'ab']", "(numpy.random.seed(), numpy.random.rand())"],
)  # fmt: skip
def test_two_runs_with_one_seed_agree(start, expression):
    rig = start(hosted(header=HEADER))
    first = rig.ok(f"eval {expression}")
    assert rig.ok(f"restart; eval {expression}") == first
    assert len(set(first)) == len(first)


def test_another_seed_gives_other_numbers(start):
    look = "eval __import__('random').Random().random(), __import__('numpy').random.default_rng().random()"
    assert not set(start(hosted(), seed=1).ok(look)) & set(start(hosted(), seed=2).ok(look))


def test_classes_that_hash_by_value_still_do_and_no_object_is_marked_or_kept_alive(start):
    header = """
    @dataclasses.dataclass(frozen=True)
    class Cell(Plain): x: int
    @dataclasses.dataclass
    class Changing(Plain): x: int
    class Pair(Plain, tuple): pass
    class Mode(Plain, str, enum.Enum): EASY = "easy"
    import weakref
    thing = Plain(); {thing}; attributes = dict(vars(thing)); gone = weakref.ref(thing); del thing
    """
    look = "len({Cell(1), Cell(1)}), Changing.__hash__, Pair((1, 2)) in {(1, 2)}, "
    look += "Mode('easy') in {Mode.EASY}, attributes, gone()"
    assert start(hosted(header=HEADER + header)).ok(f"eval {look}") == [1, None, True, True, {}, None]

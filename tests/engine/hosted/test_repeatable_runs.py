"""With the same seed, a hosted game gets the same random numbers and the same order in its sets."""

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
    [
        "order(Plain)",
        "order(Slotted)",
        "order(Sprite)",
        "order(pygame.sprite.Sprite)",
        "list(set('abcdefghij'))",
        "[random.Random().random() for _ in 'ab']",
        "(random.seed(), random.random())",
        "[numpy.random.default_rng().random() for _ in 'ab']",
        "(numpy.random.seed(), numpy.random.rand())",
    ],
)
def test_two_runs_with_one_seed_agree(start, expression):
    rig = start(hosted(header=HEADER))
    first = rig.ok(f"eval {expression}")
    assert rig.ok(f"restart; eval {expression}") == first
    assert len(set(first)) == len(first)


def test_another_seed_gives_other_numbers(start):
    numbers = "eval __import__('random').Random().random(), __import__('numpy').random.default_rng().random()"
    with_seed_1 = start(hosted(), seed=1).ok(numbers)
    with_seed_2 = start(hosted(), seed=2).ok(numbers)
    assert set(with_seed_1).isdisjoint(with_seed_2)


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
    rig = start(hosted(header=HEADER + header))
    assert rig.ok("eval len({Cell(1), Cell(1)})") == 1
    assert rig.ok("eval Changing.__hash__") is None
    assert rig.ok("eval Pair((1, 2)) in {(1, 2)}") is True
    assert rig.ok("eval Mode('easy') in {Mode.EASY}") is True
    assert rig.ok("eval attributes") == {}
    assert rig.ok("eval gone()") is None

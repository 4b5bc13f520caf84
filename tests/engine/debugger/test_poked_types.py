"""A poke keeps the type of what it replaces, or is refused."""

from support import hosted

HEADER = """
    import array, datetime, pathlib, numpy
    from collections import Counter, OrderedDict, UserList, defaultdict, deque, namedtuple
    from decimal import Decimal
    from fractions import Fraction
    class Hand(list):
        def __init__(self, owner): self.owner = owner
        def __repr__(self): return f"Hand({self.owner}, {self[:]})"
    class Health(int):
        def __repr__(self): return f"Health({int(self)})"
    class Pair(tuple):
        def __repr__(self): return f"Pair{self[:]}"
    class Enemy:
        def __repr__(self): return "Enemy"
    Price = namedtuple("Price", "name cost")
"""
# The old value, the text that is poked, and the new value.
ACCEPTED = [
    ("Decimal('1.1')", "2.50", "Decimal('2.50')"),
    ("Decimal('1.1')", "'7'", "Decimal('7')"),
    ("Decimal('1.1')", "None", "None"),
    ("Fraction(1, 2)", "1/3", "Fraction(1, 3)"),
    ("Fraction(1, 2)", "0.1", "Fraction(1, 10)"),
    ("deque([1], maxlen=3)", "[7]", "deque([7], maxlen=3)"),
    ("deque([pygame.Vector2()])", "[(1, 2)]", "deque([pygame.Vector2(1, 2)])"),
    ("defaultdict(list)", "{1: [2]}", "defaultdict(list, {1: [2]})"),
    ("OrderedDict()", "{2: 0, 1: 0}", "OrderedDict({2: 0, 1: 0})"),
    ("Counter('a')", "{'b': 2}", "Counter('bb')"),
    ("{'gold': Decimal(1), 'name': ''}", "{'gold': 0.1}", "{'gold': Decimal('0.1')}"),
    ("{1}", "[2]", "{2}"),
    ("{1}", "{}", "set()"),
    ("frozenset()", "{2}", "frozenset({2})"),
    ("[1]", "2, 3", "[2, 3]"),
    ("(1, 2)", "[3]", "(3,)"),
    ("Hand('ann')", "[4]", "(hand := Hand('ann'), hand.append(4))[0]"),
    ("Health(3)", "9", "Health(9)"),
    ("Pair((1, 2))", "3, 4", "Pair((3, 4))"),
    ("Price('a', Decimal(1))", "'b', 2.5", "Price('b', Decimal('2.5'))"),
    ("UserList([1])", "[2]", "UserList([2])"),
    ("bytearray(1)", "b'ab'", "bytearray(b'ab')"),
    ("array.array('h')", "[1]", "array.array('h', [1])"),
    ("numpy.uint8(1)", "200", "numpy.uint8(200)"),
    ("numpy.float64(1)", "2", "numpy.float64(2)"),
    ("pathlib.Path('a')", "saves/b", "pathlib.Path('saves/b')"),
    ("datetime.date(2020, 1, 1)", "2021-12-24", "datetime.date(2021, 12, 24)"),
    ("0.5", "2", "2.0"),
    ("1", "2.5", "2.5"),
    ("False", "1", "True"),
    ("'ann'", "42", "'42'"),
    ("None", "[1]", "[1]"),
]
# The old value, the text that is poked, and a part of the error message.
REFUSED = [
    ("Decimal('1.1')", "plenty", "of type Decimal"),
    ("Decimal('1.1')", "[1]", "of type Decimal"),
    ("Fraction(1, 2)", "1/0", "of type Fraction"),
    ("deque([1], maxlen=2)", "[1, 2, 3]", "at most 2 items"),
    ("deque([1])", "5", "of type deque"),
    ("defaultdict(list)", "[1]", "of type defaultdict"),
    ("Health(3)", "2.5", "of type Health"),
    ("numpy.uint8(1)", "2.5", "of type uint8"),
    ("Price('a', 1)", "1, 2, 3", "takes 2 values"),
    ("Enemy()", "5", "of type Enemy"),
]


def game_with_values(table):
    return hosted(header=HEADER + f"    values = [{', '.join(old for old, _, _ in table)}]")


def type_and_repr(rig, expression):
    return rig.ok(f"eval (lambda value: [type(value).__name__, repr(value)])({expression})")


def test_the_type_is_kept_and_again_in_a_replay(start):
    rig = start(game_with_values(ACCEPTED))
    expected = [type_and_repr(rig, new) for _, _, new in ACCEPTED]
    rig.ok("step 2")
    for index, (_, literal, _) in enumerate(ACCEPTED):
        rig.ok(f"poke values[{index}] {literal}")
    for script in ("step", "seek 0; seek 3"):
        rig.ok(script)
        assert [type_and_repr(rig, f"values[{index}]") for index in range(len(ACCEPTED))] == expected


def test_what_the_type_cannot_hold_is_refused(start):
    rig = start(game_with_values(REFUSED))
    for index, (old, literal, message) in enumerate(REFUSED):
        assert message in rig.fails(f"poke values[{index}] {literal}")
        assert type_and_repr(rig, f"values[{index}]") == type_and_repr(rig, old)


def test_an_item_of_a_tuples_subclass_gives_another_of_that_class(start):
    rig = start(hosted(header=HEADER + "    pair = Pair((1, 2))"))
    assert rig.ok("poke pair[0] 5; eval repr(pair)") == "Pair(5, 2)"

"""`_count` gives the instances that the game holds."""

from timed_games import each_kind, walker

HEADER = """
class Bullet:
    def __init__(self): self.me = self  # So it lingers until a collection.
class Gun:
    spares = {"first": Bullet()}
def keeping(bullet): return lambda: bullet
bullets, kept = [], keeping(Bullet())
"""


@each_kind
def test_neither_garbage_nor_the_objects_from_before_a_rewind_count(start, kind):
    rig = start(walker(kind, "bullets.append(Bullet()); del bullets[:-3]", HEADER))
    commands = ("step", "step 39", "seek 30", "seek 2")
    assert [rig.ok(f"{each}; eval _count(Bullet)") for each in commands] == [3, 5, 5, 4]

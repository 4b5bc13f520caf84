"""`_count` gives the instances that the game holds."""

from timed_games import each_kind, results_after, walker

HEADER = """
class Bullet:
    def __init__(self): self.me = self  # So it lingers until a collection.
class Gun:
    spares = {"first": Bullet()}
def closure_over(bullet): return lambda: bullet
bullets, closure = [], closure_over(Bullet())
"""


@each_kind
def test_neither_garbage_nor_the_objects_from_before_a_rewind_count(start, kind):
    rig = start(walker(kind, "bullets.append(Bullet()); del bullets[:-3]", HEADER))
    counts = results_after(rig, ["step", "step 39", "seek 30", "seek 2"], "eval _count(Bullet)")
    assert counts == [3, 5, 5, 4]

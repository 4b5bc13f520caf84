"""Searches read inside C types where they can, and say so when they could not see all of a value."""

from timed_games import walker

from framescope.engine.debugger.queries import SearchQuery, SearchResult

# An object, and a statement that changes it.
CHANGES = {
    "io.BytesIO()": "{}.write(b'a')",
    "pygame.mask.Mask((4, 4))": "{}.set_at((1, 1))",
    "random.Random(1)": "{}.random()",
    "itertools.count()": "next({})",
    "iter([1, 2])": "next({})",
    "(each for each in 'ab')": "next({})",
    "[Day(2020, 1, 1)]": "{}[0] = Day(2020, 1, 2)",
    "[datetime.time(1)]": "{}[0] = datetime.time(1, tzinfo=datetime.timezone.utc)",
}


def test_last_change_sees_the_insides_of_c_types(start):
    header = f"import datetime, io, itertools\nclass Day(datetime.date): pass\nthings = [{', '.join(CHANGES)}]"
    lines = [f"if n == 3: {change.format(f'things[{index}]')}" for index, change in enumerate(CHANGES.values())]
    rig = start(walker("pygame", "\n".join(lines), header))
    rig.ok("step 5")
    for index, thing in enumerate(CHANGES):
        assert rig.ok(f"lastChange things[{index}]") == 3, thing


def test_last_change_does_not_say_never_of_what_it_cannot_read(start):
    rig = start(
        walker("pygame", "font.bold = n > 2\nbox[0] = n > 1", "font = pygame.font.Font(None, 9)\nbox = [False, font]")
    )
    assert "not known, because the state of a Font cannot be read" in rig.fails("step 5; lastChange font")
    assert rig.ok("lastChange box") == 2
    assert "may have changed since frame 2" in rig.logged("warning")[-1]


def test_a_search_by_name_says_if_it_left_items_out(start):
    rig = start(walker("pygame", header="words = [''] * 3000 + ['needle']"))
    rig.ok("step")
    assert rig.query(SearchQuery("needle")) == SearchResult(rows=(), is_complete=False)

"""`logAt`: the value of an expression each time that a line ran."""

import pytest
from attached import Attached
from support import free_port
from timed_games import each_kind, each_path, look, walk, walker

from framescope.engine.debugger import line_logs
from framescope.engine.debugger.queries import HoverQuery, LogRowsQuery

HEADER = """
    items = list(range(1000))
    def twice(value):
        doubled = sum(
            [value for _ in range(2)]
        )
        return doubled
    twice(-1)
    """
FRAME = "for i in range(2):\n    x += twice(n + i)\nx += len(items)"


def pairs(rows):
    return [(row["frame"], row["value"]) for row in rows]


def values_until(last):
    return [(0, -1), *((n, n + i) for n in range(1, last + 1) for i in range(2))]


@each_kind
@each_path
def test_a_log_has_the_whole_past_and_goes_on(start, kind, path, at):
    rig = start(walker(kind, FRAME, HEADER), sets=[f"com_rewind {path}"])
    rig.ok("step 150; seek 100")
    before = look(rig)
    log = f"logAt {at('doubled =')} value"
    assert pairs(rig.ok(log)) == values_until(150)
    assert look(rig) == before
    rig.ok("seek 150; step 5")
    assert rig.ok("logs")[0]["values"] == 311
    assert rig.ok("seekLog 1 7 2; eval n, value") == [7, 8]
    assert pairs(rig.ok(f"logAt {at('return doubled')} (n, str(doubled)) if value == 3")) == [
        (2, [2, "6"]),
        (3, [3, "6"]),
    ]
    assert rig.ok("eval n, value") == [7, 8]
    rig.ok("seek 152; poke n 0")
    assert pairs(rig.ok(log))[-7:] == [(152, 153), (153, 1), (153, 2), (154, 2), (154, 3), (155, 3), (155, 4)]
    assert rig.ok("restart; step; unlog 2; logs")[0]["values"] == 3
    assert rig.ok("unlog; logs") == []


@each_kind
def test_an_expression_cannot_harm_the_game(start, kind, at):
    expected = walk(start(walker(kind, FRAME, HEADER + "spare = [1] * 99")), 8)
    rig = start(walker(kind, FRAME, HEADER + "spare = [1] * 99"))
    rig.ok("step 4")
    place = at("x += len")
    assert "may have changed the game" in rig.fails(f"logAt {place} items.pop()")
    assert rig.ok("logs") == []
    assert len(rig.ok(f"logAt {place} spare.pop(), random.random()")) == 4
    assert walk(rig, 4) == {frame: expected[frame] for frame in range(5, 9)}
    assert rig.ok("fillLogs; logs")[0]["values"] == 8
    assert rig.ok("eval len(spare), len(items)") == [99, 1000]
    assert rig.ok("verify") is None


@each_kind
@pytest.mark.parametrize("past", [0, 2])
def test_a_property_of_the_games_runs_only_in_a_replay(start, kind, past, at):
    header = """
        class Tickets:
            given = 0
            @property
            def next(self):
                self.given += 1
                return 7
        tickets = Tickets()
        """
    rig = start(walker(kind, header=header))
    log = f"logAt {at('x += pace')} tickets.next"
    rig.ok(f"step {past}; logAt {at('x += pace')} n; {log}")
    assert rig.ok(f"step {4 - past}; eval tickets.given") == 0
    assert rig.ok("logs")[0]["values"] == 4
    assert pairs(rig.ok(log)) == [(frame, 7) for frame in range(1, 5)]
    assert rig.ok("eval tickets.given") == 0


def test_an_expression_that_reads_input_does_not_end_the_frame(start, at):
    rig = start(walker("pygame"))
    rig.ok("step 2; key right down; step 2")
    rows = rig.ok(f"logAt {at('clock.tick')} pygame.key.get_pressed()[pygame.K_RIGHT]")
    assert pairs(rows) == [(1, False), (2, False), (3, True), (4, True)]


@each_kind
def test_errors_limits_and_the_frame_that_crashed(start, kind, at, monkeypatch):
    rig = start(walker(kind, FRAME + "\nassert n < 4", HEADER))
    rig.fails("step 9")
    place = at("assert n")
    assert rig.ok(f"logAt {place} 6 / (n - 2)") == [
        {"frame": 1, "value": -6},
        {"frame": 2, "value": None, "error": "ZeroDivisionError: division by zero"},
        {"frame": 3, "value": 6},
        {"frame": 4, "value": 3},
    ]
    assert (rig.engine.state, rig.engine.frame) == ("crashed", 3)
    assert "expected an expression" in rig.fails(f"logAt {place}")
    assert "SyntaxError" in rig.fails(f"logAt {place} n +")
    assert "no log 7" in rig.fails("unlog 7")
    monkeypatch.setattr(line_logs, "MAX_VALUES", 4)
    assert pairs(rig.ok(f"logAt {at('doubled =')} value")) == values_until(2)[:4]
    assert "at most 4 values" in rig.ok("logs")[1]["error"]


@each_kind
def test_pointing_at_a_name_gives_its_value_and_runs_nothing(start, kind, at, tmp_path):
    header = """
        class Box:
            def __init__(self): self.sizes = [4, 5]
            @property
            def next(self): return self.sizes.pop()
        box = Box()
        def grow(x):
            return x + box.sizes[1] + (box.next if x < 0 else n)
        """
    rig = start(walker(kind, "grow(70)", header))
    line = int(at("return x +").partition(":")[2])
    text = (tmp_path / "game.py").read_text().splitlines()[line - 1]

    def hover(before):
        row = rig.query(HoverQuery(str(tmp_path / "game.py"), line, text.index(before) + len(before)))
        return row and (row.name, row.text)

    rig.ok("step 2")
    assert hover("return ") == ("x", "grow is not running")
    assert hover("else ") == ("n", "2")
    rig.ok(f"seekLine 1 game.py:{line}")
    assert hover("return ") == ("x", "70")
    assert hover("sizes[1") == ("box.sizes[1]", "5")
    assert "property is not run" in hover("(box.")[1]
    assert hover("ret") is None
    assert rig.ok("eval box.sizes") == [4, 5]


def test_a_statement_gives_one_value_each_time_that_it_runs(start, at):
    header = """
        from contextlib import nullcontext
        def count():
            for item in range(2):
                got = yield item
        """
    frame = """
        with nullcontext():
            total = (
                n +
                1
            )
        left = 2
        while left:
            left -= 1
        squares = [k * k for k in count()]
        """
    rig = start(walker("pygame", frame, header))
    rig.ok("step")
    runs = {"with nullcontext": 1, "total = (": 1, "while left": 3, "squares =": 1, "got = yield": 2}
    counts = {f"game.py:{row['line']}": row["count"] for row in rig.ok("lineCounts game.py")}
    assert {text: counts[at(text)] for text in runs} == runs
    assert {text: len(rig.ok(f"logAt {at(text)} n")) for text in runs} == runs


@each_kind
def test_an_attached_inspector_logs_and_goes_back(start, kind, at, home):
    rig = start(walker(kind, FRAME, HEADER), live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    try:
        client.ok("step", "3")
        assert pairs(client.ok("logAt", at("doubled ="), "value")) == values_until(3)
        assert client.query(LogRowsQuery(1, 3, 2)).rows == ((2, 1, "2", False), (2, 2, "3", False))
        client.ok("seekLog", "1", "2", "2")
        assert client.ok("stepBack")["function"] == "update"
        client.catch_up()
        assert client.target.status().stop == rig.engine.stop
    finally:
        client.target.close()

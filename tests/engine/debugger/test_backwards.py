"""Going back by lines, and stopping while the game loads or where it raises."""

from support import results
from timed_games import each_kind, each_path, look, walk, walker

HELPER = "def twice(value):\n    doubled = value * 2\n    return doubled"
FRAME = "for i in range(3):\n    x += twice(n + i)\nassert n < 9"


@each_kind
@each_path
def test_seek_line_works_between_frames_at_a_line_and_after_a_crash(start, kind, path, at):
    rig = start(walker(kind, FRAME, HELPER), sets=[f"com_rewind {path}"])
    expected = walk(rig, 8)
    assert rig.ok(f"breakAt {at('n += 1')}; seekLine 8 {at('doubled =')}")["function"] == "twice"
    assert rig.ok("eval n, value") == [8, 8]
    assert rig.ok(f"seekLine 3 {at('return doubled')} 3; eval n, doubled") == [3, 10]
    assert rig.ok(f"seekLine 3 {at('return doubled')} 2; eval n, doubled") == [3, 8]
    rig.ok("unbreak; step")
    assert look(rig) == expected[3]
    assert "did not run 4 times in frame 2" in rig.fails(f"seekLine 2 {at('doubled =')} 4")
    assert "no frame 9" in rig.fails(f"seekLine 9 {at('doubled =')}")
    assert "1 or more" in rig.fails(f"seekLine 2 {at('doubled =')} 0")
    assert "AssertionError" in rig.fails("step 20")
    assert rig.ok(f"seekLine 9 {at('assert n')}; eval n") == 9
    assert rig.ok(f"seekLine 1 {at('assert n')}; eval n") == 1
    rig.ok("seek 8")
    assert look(rig) == expected[8]


def where(rig):
    stop = rig.engine.stop
    return stop.frame, stop.stack[-1].line, rig.ok("eval n, x")


@each_kind
@each_path
def test_steps_back_undo_steps_in_across_frames(start, kind, path, at):
    rig = start(walker(kind, "x += twice(n)", HELPER), sets=[f"com_rewind {path}"])
    rig.ok(f"breakAt {at('x += twice')} if n == 2; step 9; unbreak")
    visited = [where(rig)]
    while visited[-1][:2] != (3, visited[0][1]):
        if rig.ok("stepInto") is not None:
            visited.append(where(rig))
    if path == "restart":
        visited = visited[-5:]
    for place in visited[-2::-1]:
        assert rig.ok("stepBack")["line"] == place[1]
        assert where(rig) == place
    rig.ok("step 3")
    assert rig.ok("verify") is None


@each_kind
def test_a_step_back_from_a_breakpoint_passes_over_a_call_or_goes_into_it(start, kind, at):
    rig = start(walker(kind, FRAME, HELPER))
    rig.ok(f"breakAt {at('for i in')} if n == 2; step 9; step; unbreak; stepOver; stepOver")
    assert f"game.py:{rig.ok('stepBackOver')['line']}" == at("x += twice")
    assert rig.ok("eval i") == 1
    rig.ok("stepOver")
    assert f"game.py:{rig.ok('stepBack')['line']}" == at("return doubled")
    assert rig.ok("stepBackOver; stepBackOver")["function"] == "update"
    assert rig.ok("eval i") == 1


@each_kind
@each_path
def test_reverse_continue_visits_each_hit_back_into_the_loading(start, kind, path, at):
    rig = start(walker(kind, FRAME, HELPER + "\ntwice(2)"), sets=[f"com_rewind {path}"])
    assert "no breakpoint to go back to" in rig.fails("reverseContinue")
    rig.fails("step 20")
    assert f"game.py:{rig.ok('stepBack')['line']}" == at("assert n")
    assert rig.logged("error").count("AssertionError") == 1
    rig.ok(f"breakAt {at('doubled =')} if value in (2, 10)")
    for frame, value in [(9, 10), (8, 10), (2, 2), (1, 2), (0, 2)]:
        rig.ok("reverseContinue")
        assert (rig.engine.stop.frame, rig.ok("eval value")) == (frame, value)
    assert "no breakpoint was hit" in rig.fails("reverseContinue")
    assert rig.ok("eval value") == 2
    assert rig.ok("unbreak; step; step 3; eval n") == 3


@each_kind
def test_last_ran_and_the_counts_of_lines_leave_the_cursor(start, kind, at):
    frame = "for i in range(n):\n    x += max(\n        [j for j in range(3)],\n    )\nif n == 3:\n    x += 7"
    rig = start(walker(kind, frame, HELPER))
    expected = walk(rig, 6)
    found = rig.ok(f"lastRan {at('x += 7')}")
    assert (found["frame"], found["hit"]) == (3, 1)
    assert rig.ok(f"lastRan {at('doubled =')}") is None
    assert rig.ok(f"lastRan {at('x = n = 0')}")["frame"] == 0

    def counts(*texts):
        by_line = {f"game.py:{row['line']}": row["count"] for row in rig.ok("lineCounts game.py")}
        return [by_line[at(text)] for text in texts]

    assert counts("n += 1", "for i in", "x += max", "x += 7", "doubled =") == [1, 7, 6, 0, 0]
    assert look(rig) == expected[6]
    rig.ok(f"seek 2; breakAt {at('x += 7')}; step")
    assert rig.ok(f"lastRan {at('x += 7')}") is None
    assert rig.ok(f"lastRan {at('x += max')}")["frame"] == 3
    assert counts("for i in", "x += max", "x += 7") == [4, 3, 0]
    assert rig.engine.stop.frame == 3


@each_kind
def test_a_breakpoint_waits_for_its_file_and_stops_the_loading(start, kind, at, tmp_path):
    (tmp_path / "late.py").write_text("SCALE = 3\ndef scaled(value):\n    return value * SCALE\n")
    game = walker(kind, "if n == 2:\n    import late\n    x += late.scaled(n)", HELPER + "\nfirst = twice(5)")
    rig = start(game)
    rig.ok("breakAt late.py:3; breakAt late:1; step 9")
    assert rig.ok("where")[-1]["function"] == "<module>"
    assert rig.ok("step; eval value * SCALE") == 6
    assert rig.ok("evalIn -2 n") == 2
    assert "NameError" in rig.fails("evalIn -2 value")
    assert "NameError" in rig.fails("stackLevel -2; eval value")
    assert rig.ok("stackLevel; eval value") == 2
    assert "no level 9" in rig.fails("evalIn 9 n")
    rig.ok(f"unbreak; breakAt {at('doubled =')}; restart")
    assert (rig.engine.stop.frame, rig.ok("eval value")) == (0, 5)
    assert "loading is stopped" in rig.fails("set pace 1")
    assert rig.ok("stepOver; eval doubled") == 10
    assert rig.ok("stepBack; stepBack")["function"] == "<module>"
    assert rig.ok("unbreak; step; eval first, n") == [10, 0]
    assert rig.ok("step 3; verify") is None
    assert rig.ok(f"seekLine 0 {at('return doubled')}; eval doubled") == 10


@each_kind
def test_the_command_line_sets_a_breakpoint_before_the_first_load(kind, at, tmp_path):
    (tmp_path / "game.py").write_text(walker(kind, "", HELPER + "\nfirst = twice(5)"))
    commands = "+set pace 3", "+eval value", "+step", "+step", "+eval first, n", "+get pace"
    replies = results(tmp_path / "game.py", "--break", at("doubled ="), *commands)
    assert (replies[1], *replies[4:]) == (5, [10, 1], 3)


@each_kind
def test_a_caught_exception_stops_where_it_is_raised(start, kind, at):
    helper = "def look_up(key):\n    return {1: 1}[key]"
    frame = """
        for key in (k for k in (n, 'a' * (n == 3) or 1)):
            try:
                look_up(key)
            except KeyError:
                pass
        """
    rig = start(walker(kind, frame, helper))
    rig.ok("breakOnRaise ValueError; step 2; unbreak; breakOnRaise LookupError; step 9")
    assert f"game.py:{rig.engine.stop.stack[-1].line}" == at("return {1")
    assert rig.ok("eval n, key, type(_exception).__name__") == [3, 3, "KeyError"]
    assert rig.ok("step; eval key") == "a"
    assert f"game.py:{rig.ok('stepBack')['line']}" == at("return {1")
    assert rig.ok("unbreak; breakOnRaise; reverseContinue; eval n, key") == [3, 3]
    assert rig.ok("reverseContinue; eval n, _exception.args") == [2, [2]]
    assert f"game.py:{rig.ok('stepOver')['line']}" == at("except Key")
    assert "exception's class" in rig.fails("breakOnRaise 3")


@each_kind
def test_a_frame_too_long_to_count_is_found_again_by_its_steps(start, kind, at):
    helper = "def busy():\n    for _ in range(160_000):\n        pass\n" + HELPER
    rig = start(walker(kind, "if n == 2: busy()\nx += twice(1)\nx += twice(2)", helper))
    rig.ok(f"step 2; seekLine 2 {at('twice(1)')}")
    assert rig.engine.stop.line_before is None
    rig.ok("stepOver; stepInto; stepOver")
    assert rig.ok("stepBack; eval value") == 2
    assert f"game.py:{rig.ok('stepBack; stepBack')['line']}" == at("return doubled")
    assert rig.ok("eval value") == 1


@each_kind
def test_a_long_search_finds_an_old_hit_and_can_be_cancelled(start, kind, at):
    rig = start(walker(kind, "if n in (20, 57):\n    x += 1"))
    rig.ok(f"step 400; breakAt {at('x += 1')}")
    replies = rig.submit("reverseContinue")
    rig.until(lambda: rig.target.status().search)
    rig.ok("cancel")
    assert not replies[0].ok
    assert rig.ok("eval n") == 400
    assert rig.ok("reverseContinue; eval n") == 57
    assert rig.ok("reverseContinue; eval n") == 20


@each_kind
def test_saved_breakpoints_stop_a_load_that_is_going_to_crash(start, kind, home):
    game = walker(kind, header="def level(size):\n    return 1 / size\nlevel(0)")
    rig = start(game, live=True, home=home)
    assert "ZeroDivisionError" in rig.engine.boot.failure
    assert rig.ok("breakOnRaise ZeroDivisionError; restart; eval size") == 0
    rig.session.close()
    rig = start(game, live=True, home=home)
    assert rig.ok("eval size") == 0
    assert "ZeroDivisionError" in rig.fails("stepBack")

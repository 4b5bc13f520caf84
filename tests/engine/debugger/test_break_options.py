"""Hit counts, messages and data breakpoints, forwards and backwards."""

import json

from marks import needs_symlinks
from support import native
from timed_games import each_kind, walker

from framescope.engine.debugger.queries import InspectQuery, RowsQuery, TreeNode

HELPER = "def twice(value):\n    doubled = value * 2\n    return doubled"
FRAME = "for i in range(3):\n    x += twice(n * 10 + i)"
BALL = """
class Ball:
    def __init__(self):
        self.spot = [0, 0]
        self.bounces = 0
    def move(self):
        step = 1
        self.spot[0] += step
        if n % 3 == 0:
            self.bounces = one() + self.bounces
def one():
    return 1
balls = [Ball(), Ball()]
"""


@each_kind
def test_hits_keep_their_numbers_whichever_way_the_game_goes(start, kind, at):
    rig = start(walker(kind, FRAME, HELPER))
    rig.ok(f"step; breakAt {at('doubled =')} hit %4 if value % 10")  # Frame 2 has the first two hits: 21 and 22.
    assert rig.ok("step 9; eval value") == 32
    assert rig.ok("stepBack; stepBack; stepBack; stepBack; step 9; eval value") == 32
    assert rig.ok("stepOver; step 9; eval value") == 52
    assert rig.ok("step 9; eval value") == 72
    assert rig.ok("breakpoints")[0]["hits"] == 12
    assert [rig.ok("reverseContinue; eval value") for _ in range(2)] == [52, 32]
    assert (rig.engine.stop.breakpoint, rig.engine.stop.why) == (1, "breakpoint")
    assert "no breakpoint was hit" in rig.fails("reverseContinue")
    assert rig.ok(f"unbreak; seek 1; breakAt {at('doubled =')} hit > 3; step 9; eval value") == 30
    assert rig.ok("step 9; eval value") == 31
    assert rig.ok(f"breakAt {at('doubled =')} hit 2; restart; step 9; eval value") == 11
    assert rig.ok("step 3") is None
    assert rig.engine.stop is None
    for rule in ("0", "%0", "often", "<3"):
        assert "expected a hit count" in rig.fails(f"breakAt {at('doubled =')} hit {rule}")


@each_kind
def test_a_message_is_logged_in_place_of_a_stop_and_not_in_a_seek(start, kind, at):
    rig = start(walker(kind, FRAME, HELPER))
    rig.ok(
        f"""breakAt {at("return doubled")} hit >=2 log "{{value}}; \\"{{ {{'a': doubled}}['a']:03}}\\"" if value < 21"""
    )
    rig.ok(f'breakAt {at("n += 1")} log "{{missing}}"; step 2; seek 0; seek 2')
    failure = "a breakpoint's message failed: NameError: name 'missing' is not defined"
    assert rig.logged("notice") == [failure, '11; "022"', '12; "024"', failure, '20; "040"']
    assert "no breakpoint to go back to" in rig.fails("reverseContinue")
    assert "SyntaxError" in rig.fails(f'breakAt {at("n += 1")} log "{{oops"')


def test_options_are_stored_and_a_script_leaves_a_stored_breakpoint_alone(start, home, at):
    source = walker("native", FRAME, HELPER)
    text = start(source, live=True, home=home).ok(f'breakAt {at("doubled =")} hit >= 2 log "é {{value}}" if n')["text"]
    assert text == f'{at("doubled =")} hit >=2 log "é {{value}}" if n'
    rig = start(source, live=True, home=home, breaks=[at("doubled =")])
    rig.ok("watch n")
    assert [row["text"] for row in rig.ok("breakpoints")] == [text, at("doubled =")]
    (file,) = home.rglob("debugger.json")
    (stored,) = json.loads(file.read_text())["breakpoints"]
    assert (stored["hit"], stored["message"]) == (">=2", "é {value}")
    file.write_text(file.read_text().replace(">=2", "%0"))
    assert "could not be read" in start(source, live=True, home=home).logged("warning")[0]


@each_kind
def test_a_data_breakpoint_stops_after_the_line_that_changed_its_value(start, kind, at):
    rig = start(walker(kind, "for ball in balls:\n    ball.move()", BALL))
    rig.ok(f"breakAt {at('self.spot[0] +=')} hit 2; step; unbreak")
    assert "one call of its function" in rig.fails("breakOnChange step")
    assert "nothing" in rig.fails("breakOnChange self.nothing")
    assert "expected PATH" in rig.fails("breakOnChange n + 1")
    assert rig.ok("breakOnChange self.bounces")["text"] == "balls[1].bounces"

    def stop_after(command):
        rig.ok(command)
        return rig.engine.stop.frame, rig.engine.stop.why

    stops = [stop_after("step 20") for _ in range(3)]
    place = at("self.bounces = one")
    assert stops == [(3 * n + 3, f"balls[1].bounces changed from {n} to {n + 1} at {place}") for n in range(3)]
    assert [stop_after("reverseContinue") for _ in range(2)] == stops[1::-1]
    assert "no breakpoint was hit" in rig.fails("reverseContinue")
    rig.ok("unbreak; breakOnChange balls[0].spot hit 2 if balls[0].spot[0] % 2 == 0")
    assert stop_after("step 20") == (6, f"balls[0].spot changed [0] from 5 to 6 at {at('self.spot[0] +=')}")
    assert rig.ok("unbreak; step 5; verify") is None


def test_a_change_in_a_frames_last_line_stops_after_that_frame(start):
    rig = start(native("def frame(self, engine):\n    self.count = engine.frame // 4"))
    rig.ok("breakOnChange game.count; step 20")
    assert (rig.engine.frame, rig.engine.stop) == (4, None)
    assert "changed from 0 to 1" in rig.target.status().notice.text
    assert rig.do("step 20").frame == 8
    assert rig.do("reverseContinue").frame == 4


@each_kind
def test_an_expression_is_described_in_its_function_and_its_items_are_paged(start, kind, at):
    rig = start(walker(kind, FRAME, HELPER + "\nnumbers = list(range(250))\ndoubled = 'global'"))
    rig.ok(f"breakAt {at('doubled = value')}; step")
    assert rig.query(InspectQuery("value", -1)).text == "10"
    assert rig.query(InspectQuery("i + n", -2)).text == "1"
    errors = []
    rig.target.query(InspectQuery("doubled", -1), errors.append, errors.append)
    rig.until(lambda: errors)
    assert "NameError" in errors[0]
    built = rig.query(InspectQuery("numbers[:40]", -1))
    assert (built.text, built.has_children) == (str(list(range(40))), False)
    held = rig.query(InspectQuery("[numbers][i]", -2))
    assert held.item_count == 250
    (page,) = rig.query(RowsQuery((TreeNode(held.path, 248, 260),))).pages
    assert [row.text for row in page.rows] == ["248", "249"]


def test_a_saved_line_is_counted_in_the_file_on_disk(start, write, at):
    source = walker("native", FRAME, HELPER)
    rig = start(source)
    running = at("return doubled")
    write("\n\n\n" + source)
    rig.ok(f"breakAt {at('return doubled')} saved; step")
    assert f"game.py:{rig.engine.stop.stack[-1].line}" == running


@needs_symlinks
def test_a_breakpoint_may_name_its_file_through_a_link(start, tmp_path, tmp_path_factory, at):
    rig = start(walker("native", FRAME, HELPER))
    link = tmp_path_factory.mktemp("links") / "link"
    link.symlink_to(tmp_path, target_is_directory=True)
    assert rig.ok(f"breakAt {link / at('doubled =')}; step; eval value") == 10

"""Whole sessions with `framescope dap`, as an editor has them."""

import json
import subprocess
from pathlib import Path

import pytest
from dap_client import NodeEditor, needs_node, real_editor
from other_python import GAME_PYTHON
from support import free_port, headless, launched, run
from timed_games import each_kind, walker

HEADER = """
print("loading é")
class Ball:
    bounces = 0
    def __init__(self):
        self.bounces = 0
        self.trail = list(range(250))
    @property
    def double(self):
        return 2 * self.bounces
    def move(self, push):
        gain = push + 1
        if n % 4 == 0:
            self.bounces += gain
        return gain
ball = Ball()
"""
FRAME = """
ball.move(n)
try:
    {}[n] if n == 14 else None
except KeyError:
    pass
assert n < 15, "too far"
"""


def line_of(file, text):
    lines = Path(file).read_text("utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@needs_node
def test_aliens_stops_at_a_breakpoint_from_before_the_launch_steps_back_and_runs_back_to_the_hit_before():
    find = "import importlib.util as util; print(util.find_spec('pygame.examples.aliens').origin)"
    aliens = subprocess.check_output([GAME_PYTHON, "-c", find], text=True).splitlines()[-1]
    line = line_of(aliens, "self.frame = self.frame + 1")
    with NodeEditor() as editor:
        assert editor.initialize()["supportsStepBack"]
        (pending,) = editor.break_at(aliens, {"line": line})
        assert not pending["verified"]
        editor.launch(module="pygame.examples.aliens", seed=1)
        assert editor.event("breakpoint")["breakpoint"]["verified"]
        assert editor.go("configurationDone")["hitBreakpointIds"] == [pending["id"]]
        places = []
        for _ in range(2):
            editor.go("continue")
            places.append(editor.value("self.frame, self.rect.x"))
        top = editor.stack()[0]
        assert (top["name"], top["line"], top["source"]["path"]) == ("update", line, aliens)
        assert editor.go("stepBack")["reason"] == "step"
        assert editor.stack()[0]["line"] == line_of(aliens, "if not SCREENRECT.contains(self.rect)")
        stop = editor.go("reverseContinue")
        assert (stop["reason"], stop["description"]) == ("breakpoint", "Paused in frame 2")
        assert (editor.stack()[0]["line"], editor.value("self.frame, self.rect.x")) == (line, places[0])
        assert places[0] != places[1]
        editor.ok("disconnect")


@each_kind
def test_breakpoints_values_and_exceptions_in_both_directions(write, kind):
    game = write(walker(kind, FRAME, HEADER), "my game.py")
    gain, returning = line_of(game, "gain = push"), line_of(game, "return gain")
    with real_editor() as editor:
        editor.initialize(supportsVariablePaging=True, supportsProgressReporting=True, supportsInvalidatedEvent=True)
        editor.launch(game)
        breakpoints = editor.break_at(
            game,
            {"line": line_of(game, "ball = Ball()")},
            {"line": gain - 1, "condition": "push % 2", "hitCondition": "2"},
            {"line": returning, "logMessage": 'gain "{gain}"', "condition": "n < 3"},
            {"line": 1, "condition": "1 +"},
            {"line": 9999},
        )
        assert [each["verified"] for each in breakpoints] == [True, True, True, False, False]
        assert "SyntaxError" in breakpoints[3]["message"]
        editor.ok(
            "setExceptionBreakpoints",
            filters=["uncaught"],
            filterOptions=[{"filterId": "raised", "condition": "KeyError"}],
        )
        assert editor.go("configurationDone")["description"] == "Paused while loading"
        assert editor.output("stdout").endswith("loading é\n")

        editor.break_at(
            game,
            {"line": gain, "condition": "push % 2", "hitCondition": "2"},
            {"line": returning, "logMessage": 'gain "{gain}"', "condition": "n < 3"},
        )
        assert editor.go("continue")["description"] == "Paused in frame 3"
        assert 'gain "2"\ngain "3"\n' in editor.output("console")
        assert [frame["name"] for frame in editor.stack()[:2]] == ["move", "update"]
        assert len(editor.ok("stackTrace", threadId=1, startFrame=1, levels=1)["stackFrames"]) == 1

        # Reading values
        variables = editor.variables(editor.scope("Locals"))
        assert variables["push"]["value"] == "3"
        assert editor.variables(editor.scope("Globals"))["n"]["value"] == "3"
        fields = editor.variables(variables["self"]["variablesReference"])
        trail = fields["trail"]
        assert trail["indexedVariables"] == 250
        page = editor.variables(trail["variablesReference"], filter="indexed", start=90, count=200)
        assert [row["value"] for row in page.values()] == [str(index) for index in range(90, 250)]
        assert editor.variables(trail["variablesReference"], filter="named") == {}
        assert list(editor.variables(trail["variablesReference"])) == ["[0:100]", "[100:200]", "[200:250]"]
        assert [row["value"] for row in editor.variables(fields["double"]["variablesReference"]).values()] == ["0"]
        assert "bounces" in editor.variables(editor.evaluate("self", "hover")["variablesReference"])
        assert editor.evaluate("held, n", depth=1)["result"] == "(False, 3)"
        assert "does not run" in editor.fails("evaluate", expression="ball.move(1)", context="hover")
        assert "ZeroDivisionError" in editor.fails("evaluate", expression="1 / 0", context="repl")
        assert editor.ok("completions", text="ball.bou", column=9)["targets"] == [{"label": "bounces"}]

        # Changing them
        stale = editor.scope("Locals")
        editor.go("next")
        assert "may have moved" in editor.fails("variables", variablesReference=stale)
        editor.go("stepOut")
        editor.break_at(game, {"line": gain + 1})
        editor.go("continue")
        scope = editor.scope("Locals")
        assert editor.ok("setVariable", variablesReference=scope, name="gain", value="50")["value"] == "50"
        assert "not a literal" in editor.fails("setVariable", variablesReference=scope, name="gain", value="what")
        assert editor.evaluate("self.trail[0] = -1", "repl")["result"] == "-1"
        assert "in frame 4, at line" in editor.evaluate("+pokes", "repl")["result"]

        # Data breakpoints
        assert editor.ok("dataBreakpointInfo", variablesReference=scope, name="gain")["dataId"] is None
        owner = editor.variables(scope)["self"]["variablesReference"]
        data = editor.ok("dataBreakpointInfo", variablesReference=owner, name="bounces")["dataId"]
        editor.break_at(game)
        assert editor.ok("setDataBreakpoints", breakpoints=[{"dataId": data}])["breakpoints"][0]["verified"]
        stops = [editor.go("continue") for _ in range(2)]
        assert stops[0]["reason"] == "data breakpoint"
        assert "from 0 to 50" in stops[0]["text"]
        assert "from 50 to 59" in stops[1]["text"]
        assert editor.go("reverseContinue") == stops[0]
        assert editor.go("reverseContinue")["description"] == "Paused in frame 4"
        assert "no breakpoint was hit" in editor.output("important")
        editor.ok("setDataBreakpoints", breakpoints=[])

        # Exceptions
        assert editor.go("continue")["text"] == "KeyError: 14"
        assert editor.ok("exceptionInfo", threadId=1)["breakMode"] == "always"
        assert editor.go("continue")["reason"] == "exception"
        info = editor.ok("exceptionInfo", threadId=1)
        assert (info["exceptionId"], info["description"], info["breakMode"]) == (
            "AssertionError",
            "too far",
            "unhandled",
        )
        assert (editor.stack()[0]["line"], editor.value("n")) == (line_of(game, "too far"), "15")
        assert editor.go("stepBack")["description"] == "Paused in frame 15"

        assert editor.go("restart")["text"] == "KeyError: 14"
        assert editor.value("ball.bounces") == "27"
        editor.go("continue")
        editor.ok("continue", threadId=1)
        assert editor.event("exited") == {"exitCode": 1}
        editor.event("terminated")
        editor.ok("disconnect")


def test_a_running_game_pauses_and_the_editor_follows_a_move_that_it_did_not_ask_for(write):
    source = walker("native")
    game = write(source)
    with real_editor() as editor:
        editor.initialize(linesStartAt1=False, pathFormat="uri")
        editor.launch(game, headless=False, stopOnEntry=True)
        assert editor.go("configurationDone")["reason"] == "entry"
        line = line_of(game, "n += 1")
        editor.break_at(game.as_uri(), {"line": line - 1, "condition": "n == 2"})
        editor.go("continue")
        top = editor.stack()[0]
        assert (top["line"], top["source"]["path"]) == (line - 1, game.as_uri())
        editor.break_at(game.as_uri(), {"line": line - 1, "condition": "n == 3", "logMessage": "running"})
        editor.ok("continue", threadId=1)
        while "running" not in editor.event("output")["output"]:
            pass
        assert editor.go("pause")["reason"] == "pause"
        assert editor.stack()[0]["name"].startswith("(after frame")
        assert "game" in editor.variables(editor.scope("Game"))
        editor.evaluate("+seek 1", "repl")
        editor.event("continued")
        assert editor.event("stopped")["description"] == "Paused after frame 1"

        editor.evaluate("+set com_hotReload 0", "repl")
        write("\n" + source)
        editor.go("stepIn")
        old = editor.stack()[0]["source"]
        assert editor.ok("source", sourceReference=old["sourceReference"])["content"] == source
        editor.ok("disconnect")


def test_a_recording_plays_up_to_its_breakpoints_and_its_crash(write):
    game = write(walker("pygame", "assert n < 6"))
    headless(game, "--record", "crash.fsrec", "+step 9")
    with real_editor() as editor:
        editor.initialize()
        editor.launch(game, replay="crash.fsrec")
        editor.break_at(game, {"line": line_of(game, "assert n"), "hitCondition": "2"})
        assert editor.go("configurationDone")["description"] == "Paused in frame 2"
        assert editor.go("continue")["reason"] == "exception"
        assert editor.value("n") == "6"
        editor.break_at(game)
        assert editor.go("restart")["description"] == "Paused after frame 5"
        editor.ok("disconnect")


@pytest.mark.parametrize(
    ("source", "status"), [("import sys\nprint(sys.argv[1:], os.environ['LEVEL'])", 0), ("1 +", 1)]
)
def test_a_game_that_ends_or_cannot_load_ends_the_session(write, source, status):
    game = write(f"import os, pygame\npygame.display.set_mode((8, 8))\npygame.event.get()\n{source}")
    with real_editor() as editor:
        editor.initialize()
        assert "cannot find the game" in editor.fails("launch", program="missing.py", headless=True)
        assert "either `program`" in editor.fails("launch")
        editor.launch(game, args=["+x", "--two words"], env={"LEVEL": "3"})
        editor.ok("setExceptionBreakpoints", filters=[])
        editor.ok("configurationDone")
        assert editor.event("exited") == {"exitCode": status}
        assert (
            "SyntaxError" in editor.output("stderr") if status else "['+x', '--two words'] 3" in editor.output("stdout")
        )
        assert "there is no game" in editor.fails("stackTrace", threadId=1)


def test_a_crash_while_loading_is_a_stop_and_restart_loads_the_mended_file(write):
    game = write(walker("native", header="def share(total):\n    return total / 0\nshare(3)"))
    with real_editor() as editor:
        editor.initialize()
        editor.launch(game, stopOnEntry=True)
        assert editor.go("configurationDone")["description"] == "Paused while loading"
        assert editor.variables(editor.scope("Locals"))["total"]["value"] == "3"
        write(walker("native"))
        assert editor.go("restart")["reason"] == "entry"


def test_attaching_needs_the_token_and_leaving_takes_the_breakpoints_along(write, tmp_path):
    game = write(walker("native"))
    port = free_port()
    with launched(tmp_path, "play", game, "--dedicated", "--listen", port):
        with real_editor() as editor:
            editor.initialize()
            assert "token is wrong" in editor.fails("attach", port=port, tokenFile=str(write("0" * 64, "wrong.token")))
            editor.ok("attach", port=port)
            editor.break_at(game, {"line": line_of(game, "n += 1")})
            editor.go("configurationDone")
            before = editor.value("n")
            editor.go("continue")
            editor.go("reverseContinue")
            assert editor.value("n") == before
        done = run("attach", port, "--headless", "--json", "+breakpoints", "+status")
        breakpoints, status = (json.loads(line)["result"] for line in done.stdout.splitlines())
        assert (breakpoints, status["state"]) == ([], "running")

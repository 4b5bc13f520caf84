"""What `run.py` measures of an editor's requests: how much each adds to the engine's own work, on a paused game."""

import contextlib
import tempfile
from functools import partial
from pathlib import Path

from clients_probe import MOST_MS, median_ms
from dap_client import Editor
from support import Rig
from timed_games import KINDS, walker

from framescope.engine.debugger.queries import InspectQuery, RowsQuery, SourceQuery, TreeNode

FRAME = "scores = list(range(20))\nx += len(scores)"


def _in_process(game, line):
    """The time of the query or the command behind each request."""
    rig = Rig(game)
    with contextlib.closing(rig.session):
        rig.ok(f"step 30; breakAt game.py:{line}; step")
        scores = rig.query(InspectQuery("scores", -1)).path
        return {
            "evaluate": median_ms(partial(rig.query, InspectQuery("n + 1", -1))),
            "variables": median_ms(partial(rig.query, RowsQuery((TreeNode(scores),)))),
            "stackTrace": median_ms(partial(rig.query, SourceQuery(str(game)))),
            "a console command": median_ms(partial(rig.ok, "eval n + 1")),
        }


def _from_an_editor(game, line):
    """The time includes that of a client in Python."""
    with Editor() as editor:
        editor.initialize()
        editor.launch(game)
        editor.break_at(game, {"line": line, "condition": "n == 31"})
        editor.go("configurationDone")
        frame = editor.stack()[0]["id"]
        scores = editor.evaluate("scores")["variablesReference"]

        def timed(command, **arguments):
            def request():
                assert editor.response(editor.send(command, **arguments))["success"]

            return median_ms(request)

        return {
            "evaluate": timed("evaluate", expression="n + 1", frameId=frame),
            "variables": timed("variables", variablesReference=scores),
            "stackTrace": timed("stackTrace", threadId=1),
            "a console command": timed("evaluate", expression="+eval n + 1", context="repl"),
        }


def dap(report):
    met = []
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            game = Path(folder, "game.py").resolve()
            source = walker(kind, FRAME)
            game.write_text(source, encoding="utf-8")
            line = 1 + source.splitlines().index("    x += len(scores)")
            alone = _in_process(game, line)
            for name, ms in _from_an_editor(game, line).items():
                figure = f"{ms - alone[name]:+.2f} ms, {ms / alone[name]:.1f}x ({ms:.2f} and {alone[name]:.2f} ms)"
                met.append(report(f"{kind}: {name} adds at most {MOST_MS} ms", figure, ms - alone[name] <= MOST_MS))
    return all(met)

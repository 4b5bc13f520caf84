"""Running commands: their errors, `eval`, `exec` and completion."""

import os

import numpy as np
import pytest
from PIL import Image
from support import native

from framescope.engine.target.queries import CompletionsQuery

GAME = native("def render(self, draw): draw.rect(self.count, 0, 4, 4, 'red')", "text = Cvar('g_text', '')")
SCRIPT = '// Tuning; quit\nset g_text "café 5€"\n/* a\nb */ STEP\t2'


@pytest.mark.parametrize(
    ("text", "error"),
    [("step x", "step FRAMES: expected a whole number, got 'x'"),
     ("step -1", "step FRAMES: expected 0 or more, got -1"),
     ("step 1 2", "too many arguments; usage: step [FRAMES]"), ("get", "NAME is missing; usage: get NAME"),
     ("stepp", "no command or cvar named stepp; did you mean step?"), ("get nope", "no cvar named nope"),
     ("mouse 1 1 left", "say whether the left button goes down or up"), ("eval 1 +", "SyntaxError: invalid syntax"),
     ("eval 1 / 0", "ZeroDivisionError: division by zero"), ("eval exit()", "SystemExit: None"),
     ("screenshot a.nope", "cannot save a picture as .nope; try .png")],
)  # fmt: skip
def test_a_wrong_command_fails_with_the_reason(start, text, error):
    assert start(GAME).fails(text) == error


@pytest.mark.parametrize(
    ("expression", "value"),
    [("7 // 2", 3), ("{'a': (1, None)}", {"a": [1, None]}), ("{1: 2}", "{1: 2}"), ("float('nan')", "nan"),
     ("[game.count for _ in 'a']", [0]), ("__import__('numpy').float32(0.5)", 0.5),
     ("(a := [], a.append(a))[0]", "[[...]]")],
)  # fmt: skip
def test_eval_gives_the_value_if_json_can_hold_it_and_else_its_repr(start, expression, value):
    assert start(GAME).ok(f"eval {expression}") == value


def test_a_screenshot_is_the_games_pixels_and_the_hash_follows_them(start, tmp_path):
    rig = start(GAME)
    assert rig.ok("screenshot shots/a.png") == str(tmp_path / "shots" / "a.png")
    assert np.array_equal(np.asarray(Image.open("shots/a.png")), rig.pixels())
    before = rig.ok("hash")
    assert rig.ok("hash") == before
    rig.ok("step")
    assert rig.ok("hash") != before


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_config_reads_the_same_however_it_was_saved(start, tmp_path, encoding, newline):
    (tmp_path / "my-tuning.cfg").write_bytes(SCRIPT.replace("\n", newline).encode(encoding))
    rig = start(GAME)
    rig.ok("exec my-tuning")
    assert rig.ok("get g_text") == "café 5€"
    assert rig.engine.frame == 2


def test_exec_fails_with_file_and_line_and_the_other_lines_still_run(start, write):
    write('step\nnope\nset g_text "open\nstep', "a.cfg")
    rig = start(GAME)
    assert rig.fails("exec a.cfg") == "a.cfg:2: no command or cvar named nope (and 1 more, in the log)"
    assert rig.engine.frame == 2
    assert rig.logged("error")[0] == 'a.cfg:3: a " quote is never closed'


def test_exec_refuses_what_it_cannot_run(start, write, tmp_path):
    write("exec b.cfg", "a.cfg")
    write("exec a.cfg; exec a.cfg", "b.cfg")
    (tmp_path / "big.cfg").write_bytes(b" " * (2**20 + 1))
    (tmp_path / "binary.cfg").write_bytes(b"PK\3\4\0\0\1")
    getattr(os, "mkfifo", os.mkdir)("pipe.cfg")  # Windows keeps its pipes outside the file system.
    rig = start(GAME)
    with pytest.raises(FileNotFoundError) as missing:  # Each system has its own words for it.
        os.stat("no.cfg")
    reasons = {
        "a": "runs itself",
        "big": "larger than",
        "binary": "not a text",
        "pipe": "ordinary file",
        "no": missing.value.strerror,
    }
    for name, reason in reasons.items():
        assert reason in rig.fails(f"exec {name}.cfg")


def completed(rig, text):
    completions = rig.query(CompletionsQuery(text))
    return [completions.head + word for word in completions.words]


@pytest.mark.parametrize(
    ("text", "offers"),
    [("scr", ["screenshot"]), ("step; get G_T", ["step; get g_text"]), ("key spa", ["key space"]),
     ("mouse 1 2 m", ["mouse 1 2 middle"]), ("set timescale ", ["set timescale 1"]), ("exec ga", ["exec game.py"]),
     ("get hang", ["get com_hangSeconds"]), ("nope x", [])],
)  # fmt: skip
def test_completion_follows_the_signature(start, text, offers):
    assert completed(start(GAME), text) == offers


def test_a_path_with_a_space_is_completed_step_by_step(start, write):
    write("", "my saves/slot.cfg")
    rig = start(GAME)
    (folder,) = completed(rig, 'exec "my s')
    assert folder == f'exec "my saves{os.sep}"'
    assert completed(rig, folder + "s") == [f'exec "my saves{os.sep}slot.cfg"']
    assert completed(rig, 'exec "my saves/') == ['exec "my saves/slot.cfg"']

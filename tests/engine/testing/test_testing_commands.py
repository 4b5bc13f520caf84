"""`valueOf`, `comparePicture`, `draftTest` and `saveTest`. tests/app/testing/ runs the tests that are saved."""

import ast
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marks import needs_linux
from PIL import Image
from support import hosted, native

from framescope.engine.core.commands.parser import join
from framescope.engine.history.recording.reader import read_recording
from framescope.engine.testing.checks import Check, as_python, parse_checks
from framescope.engine.testing.source import SavedTest

VALUES = """
import collections, enum, random
import numpy
State = enum.Enum("State", "ALIVE DEAD")
scores = collections.defaultdict(int)
loop = []
loop.append(loop)
"""
TICK = """
ticks = []
def tick():
    ticks.append(1)
    assert len(ticks) < 3
"""
SQUARE = """
def render(self, draw):
    draw.clear("#204060")
    draw.rect(self.count, 10, 4, 4, "#2a4060")
"""


@pytest.mark.parametrize("make", [native, hosted], ids=["native", "pygame"])
def test_value_of_gives_all_of_a_value_and_leaves_the_game_alone(start, make):
    rig = start(make(header=VALUES))
    rig.ok("step 2")
    assert rig.ok("valueOf 0.1 + 0.2, 'x' * 900, list(range(500))") == [0.1 + 0.2, "x" * 900, list(range(500))]
    assert rig.ok("valueOf State.DEAD, {3, 1, 2}, {(1, 2): None}, float('inf'), numpy.eye(2), numpy.int8(3)") == [
        "State.DEAD", [1, 2, 3], {"[1, 2]": None}, "inf", [[1, 0], [0, 1]], 3,
    ]  # fmt: skip
    assert rig.ok("valueOf scores['new'], random.random()") == rig.ok("valueOf len(scores), random.random()")
    assert "a Random is not plain data" in rig.fails("valueOf [random.Random()]")
    assert "holds itself" in rig.fails("valueOf loop")
    assert "same as text" in rig.fails("valueOf {1: 'a', '1': 'b'}")
    assert "NameError" in rig.fails("valueOf nothing")
    if make is hosted:
        assert rig.ok("valueOf screen.get_rect(), pygame.Vector2(1 / 3, 2)") == [[0, 0, 64, 48], [1 / 3, 2]]
    rig.ok("stepInto")
    assert rig.ok("valueOf 1 + 1") == 2


def test_compare_picture_counts_pixels_and_draws_a_diff(start, write):
    rig = start(native(SQUARE))
    rig.ok("step; screenshot one.png")
    assert rig.ok("comparePicture one.png 0 0 diff.png") == {"pixels": 0, "largest": 0, "rect": None}
    assert not Path("diff.png").exists()

    rig.ok("step")
    assert "in 8 pixels, by up to 10 of 255, within the rect [1, 10, 5, 4]" in rig.fails(
        "comparePicture one.png 9 7 diff.png"
    )
    assert rig.ok("comparePicture one.png 10")["pixels"] == 0
    assert rig.ok("comparePicture one.png 0 8")["pixels"] == 8
    sheet = np.asarray(Image.open("diff.png"))
    assert (sheet[:, :64] == np.asarray(Image.open("one.png"))).all()
    assert (sheet[:, 72:136] == rig.pixels()).all()
    rows, columns = np.nonzero((sheet[:, 144:] == (255, 0, 0)).all(axis=2))
    assert (set(rows), set(columns)) == ({10, 11, 12, 13}, {1, 5})

    Image.new("P", (70, 20)).save("other.png")
    assert "is 64x48, but" in rig.fails("comparePicture other.png 254 99999 diff.png")
    assert "is not a picture" in rig.fails(join(["comparePicture", str(write("text", "text.png"))]))
    assert "other than FILE" in rig.fails("comparePicture one.png 0 0 one.png")
    assert "from 0 to 254" in rig.fails("comparePicture one.png -1")


def test_save_test_writes_the_watches_and_the_input_up_to_the_cursor(start, tmp_path):
    rig = start(native(header="SPEED = 2"), ["--", "a b"], sets=["SPEED 3", "sys_lang french"])
    rig.ok("key a down; step 5; key b down; step 5; seek 3; watch game.count; watch game.count / 8; watchValue game")
    rig.ok("stepInto")  # A test that is saved at a line runs that line's frame.

    draft = rig.ok("draftTest")
    assert [(row["value"], bool(row["error"])) for row in draft["checks"]] == [("4", False), ("0.5", False), ("", True)]
    assert (draft["frame"], draft["file"]) == (4, str(tmp_path / "test_game_4.py"))
    source = Path(rig.ok("saveTest checks/test_count")).read_text("utf-8")

    assert "The recording sets game.SPEED" in source
    assert " ".join(source[source.index("with launch") :].split()) == (
        'with launch( HERE / "../game.py", "--cwd", HERE / "..", "--replay", HERE / "test_count.fsrec", '
        '"+set", "sys_lang", "french", "--", "a b", ) as game: game.seek(4) '
        'assert game.value("game.count") == 4 assert game.value("game.count / 8") == pytest.approx(0.5)'
    )
    assert "game is left out of the test" in rig.logged("warning")[-1]
    recording = read_recording(tmp_path / "checks" / "test_count.fsrec")
    assert (len(recording), list(recording.events), len(recording.hashes)) == (4, [1], 0)
    assert rig.ok("history")["newest"] == len(rig.engine.journal.hashes) == 10


@pytest.mark.parametrize("make", [native, hosted], ids=["native", "pygame"])
def test_a_draft_at_a_line_of_a_live_frame_finishes_the_frame_or_expects_its_crash(start, make):
    loop = "pygame.event.get()\ntick()\npygame.display.flip()\nclock.tick(50)"
    source = make(loop if make is hosted else "def frame(self, engine): tick()", header=TICK)
    line = source.splitlines().index("def tick():") + 2
    rig = start(source)
    rig.ok(f"watch len(ticks); step; breakAt game.py:{line}; breakAt game.py:{line + 1}; step")
    assert rig.engine.stop is not None
    draft = rig.ok("draftTest")
    assert (draft["frame"], draft["checks"][0]["value"], draft["crash"]) == (2, "2", "")

    rig.ok("step")
    assert rig.engine.stop is not None
    draft = rig.ok("draftTest")
    assert (draft["frame"], draft["checks"][0]["value"]) == (2, "2")
    assert "AssertionError" in draft["crash"]


@needs_linux("ldconfig and gcc")
def test_a_search_for_a_shared_library_leaves_the_recording_complete(start):
    rig = start(hosted(header="import ctypes.util, tempfile\nctypes.util.find_library('nowhere')"))  # as pyglet does
    assert rig.ok("step; draftTest")["notes"] == []
    rig = start(hosted(header="import tempfile\ntempfile.NamedTemporaryFile().close()"))
    assert "kept only on the machine" in rig.ok("step; draftTest")["notes"][0]


def test_save_test_refuses_mistakes_and_replaces_no_file(start, write, tmp_path):
    rig = start(native())
    write("mine", "test_mine.py")
    write("mine", "test_new.fsrec")
    for words, error in {
        "test_mine.py": "is there already",
        "game.py": "pytest would not find",
        "game.py/test_inside.py": "cannot write",
        "test_a.py game.count ==": "three words",
        "test_a.py game.count = 1": "expected one of ==",
        "test_a.py game.count == dead": "with its quotes",
        "test_a.py game.count == 1e999": "expected a value",
        "test_a.py game.count < None": "only with == or !=",
        "test_a.py game.count+ == 1": "SyntaxError",
    }.items():
        assert error in rig.fails(f"saveTest {words}")
    assert not list(tmp_path.glob("test_a*"))

    rig.ok("watch game.count; saveTest test_new.py none")

    assert "test_new_2.fsrec" in Path("test_new.py").read_text("utf-8")
    assert "assert" not in Path("test_new.py").read_text("utf-8")
    assert Path("test_mine.py").read_text("utf-8") == Path("test_new.fsrec").read_text("utf-8") == "mine"


TEXTS = st.text(st.characters(exclude_categories=()) | st.sampled_from("\"'\\\n\r\0#{}"), max_size=20)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=9),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text(max_size=3), parts, max_size=3),
    max_leaves=5,
)


@given(TEXTS)
def test_any_text_stays_text_in_a_saved_test(text):
    checks = [Check(text, "==", text)]
    test = SavedTest(Path.cwd() / "test_it's ½.py", [text], 7, checks, crash=f"Error: {text}", notes=[text])

    (function,) = [node for node in ast.parse(test.source().encode()).body if isinstance(node, ast.FunctionDef)]

    (block,) = function.body
    _, assertion, _ = block.body
    assert block.items[0].context_expr.args[0].value == text
    assert assertion.test.left.args[0].value == assertion.test.comparators[0].value == text


@given(DATA)
def test_a_value_that_is_not_edited_reads_back_the_same(value):
    assert repr(parse_checks(["x", "==", as_python(value)])[0].expected) == repr(value)

"""A `.pyxapp` file is unpacked, and its files are then the game's own."""

from pathlib import Path

import pytest
from support import pack
from toolkit_games import WITH_TOOLKITS, pyxel_game

from framescope.app import pyxel_apps
from framescope.app.arguments import UsageError, parse_arguments
from framescope.app.locate import locate, unpack

APP = {
    "ball/.pyxapp_startup_script": "src\\start.py\n",  # as `pyxel package` writes it on Windows
    "ball/src/start.py": pyxel_game("log.append(str(rules.fall()))", header="import rules"),
    "ball/src/rules.py": "GRAVITY = 2\ndef fall():\n    return GRAVITY\n",
}


def located(*words):
    return locate(parse_arguments([str(word) for word in words]))


def end_runs():
    while pyxel_apps._locks:
        pyxel_apps._locks.pop().close()


@pytest.fixture
def app(tmp_path):
    yield pack(tmp_path / "ball.pyxapp", APP)
    end_runs()


def test_its_files_are_the_games_own_code(start, app):
    rig = start(words=["-m", "pyxel", *WITH_TOOLKITS, "--", "play", "ball"])
    assert rig.ok("step; set rules.GRAVITY 5; step; eval log") == ["2", "5"]
    rig.ok("breakAt rules.py:3")
    rig.ok("restart; step")
    assert rig.ok("eval GRAVITY") == 5
    assert rig.engine.stop is not None


def test_each_way_to_name_a_game(app, write):
    spec = located(app)
    assert (spec.kind, spec.name, spec.command_line()[0]) == ("pyxel", "ball", app)
    assert located("-m", "pyxel", "--", "play", app.name) == spec
    assert unpack(spec).command_line() == spec.command_line()
    script = write("import helper")
    for words in (("run", "game"), ("watch", ".", "game.py")):
        spec = located("-m", "pyxel", "--", *words)
        assert (spec.kind, spec.script, spec.arguments) == ("pyxel", script, ())


def test_each_run_gets_fresh_files_in_a_folder_that_no_other_is_using(app, capsys):
    first = unpack(located(app))
    assert unpack(located(app)).folder != first.folder
    (first.folder / "scores.txt").write_text("9")
    end_runs()
    assert unpack(located(app)) == first
    assert sorted(file.name for file in first.folder.iterdir()) == ["rules.py", "start.py"]
    assert capsys.readouterr().err == ""

    (first.folder / "rules.py").write_text("edited")
    end_runs()
    assert unpack(located(app)) == first
    assert (first.folder / "rules.py").read_text() == APP["ball/src/rules.py"]
    kept = first.folder.parents[2] / "edited-1"
    assert str(kept) in capsys.readouterr().err
    assert (kept / "ball/src/rules.py").read_text() == "edited"


@pytest.mark.parametrize("edited", ["never", "before", "after"])
def test_the_games_own_saves_are_not_taken_for_edits(start, tmp_path, capsys, edited):
    saving = "for name in ('best.txt', 'level.py'):\n    with open(name, 'a') as file: file.write('1')"
    files = {**APP, "ball/src/start.py": pyxel_game(saving), "ball/src/best.txt": "0"}
    app = pack(tmp_path / "ball.pyxapp", files)
    rig = start(words=[app, *WITH_TOOLKITS])
    best = Path(rig.ok("eval __file__")).with_name("best.txt")
    if edited == "before":
        best.write_text("edited")
    rig.ok("step 2")
    assert best.read_text().endswith("11")
    if edited == "after":
        best.write_text("edited")
    rig.session.close()
    end_runs()
    unpack(located(app))
    end_runs()
    assert best.read_text() == "0"
    kept = [file.read_text()[:6] for file in best.parents[3].glob("edited-*/ball/src/best.txt")]
    assert kept == ([] if edited == "never" else ["edited"])


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"ball/main.py": ""}, "it has no .pyxapp_startup_script"),
        ({**APP, "ball/.pyxapp_startup_script": "other.py"}, "its startup script, 'other.py', is not in it"),
        ({**APP, "ball/.pyxapp_startup_script": "../../game.py"}, "leads outside it"),
        ({**APP, "ball/.pyxapp_startup_script": b"\xff"}, "can't decode"),
        *(({**APP, name: ""}, "leads outside it") for name in ("../x.py", "/x.py", "a\\..\\..\\x.py", "C:x", ".. /x")),
        ({**APP, "ball/src": ""}, "cannot unpack"),
        ({**APP, "ball/huge": bytes(5000)}, "it holds more than"),
    ],
)
def test_a_bad_archive_is_refused(app, files, problem, monkeypatch, tmp_path):
    monkeypatch.setattr(pyxel_apps, "_MAX_BYTES", 4000)
    with pytest.raises(UsageError, match=problem):
        unpack(located(pack(app, files)))
    assert not list(tmp_path.rglob("x.py"))


def test_a_damaged_archive_is_refused(app):
    whole = app.read_bytes()
    for data in (b"", b"import pyxel", whole[:-30], whole[:130] + bytes(20) + whole[150:]):
        app.write_bytes(data)
        with pytest.raises(UsageError, match="is not a pyxel app that can be opened"):
            unpack(located(app))

import json
import sys

from marks import needs_windows
from support import wait_until

from framescope.widgets.common.external_editor import editor_command, open_in_editor


def test_an_editors_path_needs_no_quotes(write, monkeypatch):
    editor = str(write("", "My Programs/subl"))
    monkeypatch.setenv("FRAMESCOPE_EDITOR", editor)
    assert editor_command("game.py", 3) == [editor, "game.py:3"]


@needs_windows("backslashes in paths")
def test_a_windows_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setenv("FRAMESCOPE_EDITOR", r"C:\O'Brien\Code.CMD")
    assert editor_command(r"D:\a b\game.py", 3) == [r"C:\O'Brien\Code.CMD", "--goto", r"D:\a b\game.py:3"]
    monkeypatch.setenv("FRAMESCOPE_EDITOR", r'"C:\Program Files\edit.exe" /l {line} {file}')
    assert editor_command("game.py", 3) == [r"C:\Program Files\edit.exe", "/l", "3", "game.py"]


@needs_windows("batch files")
def test_an_editor_that_is_a_batch_file_gets_the_whole_path(write, tmp_path, monkeypatch):
    script = write("import json, sys\nprint(json.dumps(sys.argv[1:]), file=open('got', 'w'), flush=True)", "edit.py")
    write(f'@"{sys.executable}" "{script}" %*\n', "bin/code.cmd")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=";")
    monkeypatch.setenv("FRAMESCOPE_EDITOR", "code")
    assert open_in_editor(r"C:\R&D\game.py", 3) == ""
    got = tmp_path / "got"
    assert json.loads(wait_until(lambda: got.exists() and got.read_text(), "it")) == ["--goto", r"C:\R&D\game.py:3"]

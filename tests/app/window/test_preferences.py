import json
import sys

from support import run

from framescope.app.window.preferences import Preferences, StoredValues


def save_light_theme(home):
    preferences = Preferences(home)
    preferences.values.theme = "light"
    preferences.save()


def edit(home, **changes):
    file = home / "window.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_saved_file_that_was_edited_is_checked(home):
    save_light_theme(home)
    edit(home, history=["step"])
    assert Preferences(home).values == StoredValues(theme="light", history=["step"])
    edit(home, recent=[[1]])
    preferences = Preferences(home)
    assert preferences.values == StoredValues()
    assert "could not be read" in preferences.file.problem


def test_the_window_loads_without_msgspec_until_there_is_a_file_to_check(home):
    script = f"""
import pathlib, sys
from framescope.app.runners.inspector import Preferences
print(Preferences(pathlib.Path({str(home)!r})).values.theme, "msgspec" in sys.modules)
"""
    assert run("-c", script, program=sys.executable).stdout.split() == ["dark", "False"]

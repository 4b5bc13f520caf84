"""Stored JSON files are checked against a schema, and one that does not fit is never destroyed."""

import json
import subprocess
import sys

import pytest

from framescope.engine.core.errors import CommandError
from framescope.engine.systems.config.presets import Presets


def test_unknown_fields_and_lone_surrogates_are_accepted(tmp_path):
    presets = {"moon": {"g_name": "caf\udce9"}}
    (tmp_path / "presets.json").write_text(json.dumps({"version": 1, "presets": presets, "later": [1]}))
    assert Presets(tmp_path).read() == presets


@pytest.mark.parametrize("presets", [None, [], {"moon": []}, {"moon": {"g_gravity": 200}}])
def test_a_file_of_the_wrong_shape_is_set_aside(tmp_path, presets):
    text = json.dumps({"version": 1, "presets": presets})
    (tmp_path / "presets.json").write_text(text)
    with pytest.raises(CommandError, match="does not hold what is expected"):
        Presets(tmp_path).read()
    assert (tmp_path / "presets.json.damaged-1").read_text() == text


def test_msgspec_is_not_imported_when_there_is_no_file(tmp_path):
    program = (
        "import pathlib, sys\n"
        "from framescope.engine.systems.config import install, presets\n"
        "presets.Presets(pathlib.Path(sys.argv[1])).read()\n"
        "print('msgspec' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout == "False\n"

"""The host reaches the operating system and the game library only through their interfaces."""

import subprocess
import sys

from support import ROOT

PROBE = ROOT / "engine" / "probe"

# The sandbox chooses its own modules by platform, so it is imported before anything is blocked.
IMPORT_THE_HOST = """
import sys
import framescope.engine.probe.sandbox.sandbox
sys.modules["fcntl"] = sys.modules["pygame"] = None
import framescope.engine.probe.main
import framescope.engine.hosted.game
print([name for name in sys.modules if name.startswith("framescope") and "host.posix" in name])
"""


def test_the_host_is_imported_without_posix_modules_or_a_game_library():
    done = subprocess.run([sys.executable, "-c", IMPORT_THE_HOST], capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout == "[]\n"


def test_no_file_of_the_host_names_pygame():
    sources = {path.name: path.read_text() for path in (PROBE / "host").rglob("*.py")}
    assert "host.py" in sources
    assert [name for name, source in sources.items() if "pygame" in source or "pgzero" in source] == []

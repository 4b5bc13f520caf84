"""A game that fails for its working folder or its package layout is told the command that works."""

import re
import shlex
import shutil
from pathlib import Path

import pygame
import pytest
from marks import IS_WINDOWS
from PIL import Image
from support import headless, hosted, write_wave

PACKAGE = {"top/pkg/__init__.py": "", "top/pkg/rules.py": "LIVES = 3"}
DATA = {"top/data/a.txt": ""}
# The files, of which main.py holds only the game's first lines; then the words that start it.
LAYOUTS = {
    "open beside the script": ({"top/main.py": "open('data/a.txt')", **DATA}, "top/main.py"),
    "image": ({"top/main.py": "pygame.image.load('a.png')"}, "top/main.py"),
    "font": ({"top/main.py": "pygame.font.Font('a.ttf', 9)"}, "top/main.py"),
    "sound": ({"top/main.py": "pygame.mixer.Sound('a.wav')"}, "top/main.py"),
    "music": ({"top/main.py": "pygame.mixer.music.load('a.wav')"}, "top"),
    "folder above": ({"top/src/main.py": "import os; os.listdir('data')", **DATA}, "top/src/main.py"),
    "two dots": ({"top/code/main.py": "open('../data/a.txt')", **DATA}, "top/code/main.py"),
    "getcwd": ({"top/main.py": "import os; open(os.getcwd() + '/data/a.txt')", **DATA}, "top/main.py"),
    "raised again": (
        {"top/main.py": "try: open('data/a.txt')\nexcept OSError: raise RuntimeError('no art')", **DATA},
        "top/main.py",
    ),
    "relative import": ({"top/pkg/main.py": "from . import rules", **PACKAGE}, "top/pkg/main.py"),
    "relative import and assets": (
        {"top/pkg/main.py": "from .rules import LIVES; open('b.txt')", "top/pkg/b.txt": "", **PACKAGE},
        "top/pkg/main.py",
    ),
    "relative import, no __init__": (
        {"my game-2/in/main.py": "from .. import rules", "my game-2/rules.py": ""},
        "'my game-2/in/main.py'",
    ),
    "own package": ({"top/pkg/main.py": "from pkg import rules", **PACKAGE}, "top/pkg/main.py"),
    "own package and neighbour": ({"top/pkg/main.py": "import pkg.rules, rules", **PACKAGE}, "top/pkg/main.py"),
    "named like its package": (
        {"top/main/main.py": "import main.rules", "top/main/rules.py": ""},
        "top/main/main.py",
    ),
    "package beside its folder": ({"top/demos/main.py": "import pkg.rules", **PACKAGE}, "top/demos/main.py"),
    "module with a neighbour": ({"top/pkg/main.py": "import rules", **PACKAGE}, "-m pkg.main --cwd top"),
    "module with assets": (
        {"top/pkg/main.py": "open('a.txt')", "top/pkg/a.txt": "", **PACKAGE},
        "-m pkg.main --cwd top",
    ),
    "module elsewhere": ({"top/pkg/main.py": "", **PACKAGE}, "-m pkg.main"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_command_that_is_advised_works(write, tmp_path, layout):
    files, words = LAYOUTS[layout]
    for name, text in files.items():
        write(hosted(header=f"import sys\n{text}") if name.endswith("main.py") else text, name)
    (tmp_path / "top").mkdir(exist_ok=True)
    Image.new("RGB", (2, 2)).save(tmp_path / "top/a.png")
    shutil.copy(Path(pygame.__file__).with_name("freesansbold.ttf"), tmp_path / "top/a.ttf")
    write_wave(tmp_path / "top/a.wav", [0] * 99)
    done, _ = headless(*shlex.split(words), "+step", "--", "a b")
    assert done.returncode != 0
    command = re.search(r"tart it with `(.+?)`", done.stderr)[1]
    if IS_WINDOWS:  # It is written for cmd.exe.
        command = re.sub(r'^set (".*?") &&', r"\1", command).replace("\\", "\\\\")
    advised = shlex.split(command)
    environment = dict(word.split("=", 1) for word in advised[: advised.index("framescope")])
    options = advised[advised.index("framescope") + 1 : advised.index("--")]
    arguments = advised[advised.index("--") :]
    done, replies = headless(*options, "+step 2", "+eval sys.argv[1:]", *arguments, **environment)
    assert done.returncode == 0, done.stderr
    assert replies[-1].get("result") == ["a b"], done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "open('nowhere.txt')",
        "import no_such_library",
        "import os; open(os.path.dirname(__file__) + '/../a.txt')",
        "import os; os.chdir('/'); open('a.txt')",
        "import notes",
    ],
)
def test_no_command_is_advised_where_none_would_help(write, line):
    write("", "top/a.txt")
    write("", "notes/unrelated.py")
    done, _ = headless(write(hosted(header=line), "top/main.py"), "+step")
    assert done.returncode == 1
    assert "tart it with" not in done.stderr


@pytest.mark.parametrize("module", ["lessons.20_views", "my-games.first-try"])
def test_a_module_need_not_have_a_name_that_import_can_spell(start, write, module):
    write(hosted(header="SPEED = 2"), module.replace(".", "/") + ".py")
    assert start(words=["-m", module]).ok("set SPEED 3; step; eval __spec__.name, SPEED") == [module, 3]

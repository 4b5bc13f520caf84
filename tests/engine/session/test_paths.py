"""A game's files can be named in this system's own ways, wherever the game is and however its lines end."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from marks import IS_WINDOWS
from support import hosted
from timed_games import each_kind, walker

from framescope.engine.core.file_names import files_named


@each_kind
def test_a_game_with_crlf_lines_in_an_awkward_folder_is_debugged_tuned_and_reloaded(start, tmp_path, kind):
    folder = tmp_path / "My Gäme 游戏"
    (folder / "Parts").mkdir(parents=True)
    (folder / "game.py").write_bytes(walker(kind, "x = hero.jump()", "from Parts import Hero as hero").encode())
    hero = folder / "Parts" / "Hero.py"
    hero.write_bytes(b"def jump():\r\n    height = 12\r\n    return height\r\n")
    names = [str(hero), os.path.join("Parts", "Hero.py")]
    if IS_WINDOWS:
        names += [str(hero).lower(), hero.as_posix(), "PARTS/hero.py"]
    rig = start(words=[folder / "game.py"])
    for name in names:
        (row,) = rig.ok(f'literals "{name}:2"')
        assert (row["file"], row["value"]) == (str(hero), 12)
        assert rig.ok(f"breakAt {name}:3")["file"] == str(hero)
    rig.ok("step")
    assert rig.ok("eval height") == 12
    rig.ok(f"unbreak; step; set {row['name']} 30; step; writeSource")
    assert hero.read_bytes() == b"def jump():\r\n    height = 30\r\n    return height\r\n"
    hero.write_bytes(hero.read_bytes().replace(b"return height", b"return -height"))
    assert rig.ok("reload; step; eval x") == -30


def test_a_name_that_matches_exactly_wins_over_one_in_another_case():
    files = [os.path.abspath(name) for name in ("a/Hero.py", "b/hero.py", "b/superhero.py")]
    assert files_named("hero.py", files) == [files[1]]
    assert files_named("HERO.py", files) == ([] if sys.platform == "linux" else files[:2])
    assert files_named(files[0], files) == [files[0]]


def test_a_game_runs_in_the_virtual_environment_beside_it(start, write, tmp_path):
    environment = tmp_path / "my game" / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (packages,) = environment.glob("[Ll]ib/**/site-packages")
    (packages / "pygame.pth").write_text(str(Path(pytest.importorskip("pygame").__file__).parents[1]))
    rig = start(words=[write(hosted(header="import sys"), "my game/game.py")])
    assert rig.ok("step 3; back; eval sys.prefix") == str(environment)

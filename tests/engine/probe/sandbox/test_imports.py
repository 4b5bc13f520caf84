"""A replay imports the modules that the game has written, as they were at that frame."""

import os
import textwrap

import pytest
from timed_games import each_kind, walker


@each_kind
def test_a_module_that_the_game_writes_is_imported_as_it_wrote_it(start, kind):
    rig = start(walker(kind, "if n == 9: open('made.py', 'w').write(f'size = {pace}'); import made; x += made.size"))
    rig.ok("step 12; seek 0; set pace 3; seek 12")
    assert rig.ok("eval __import__('made').size") == 3


IMPORTS = {
    "a module": "open('levels/made.py', 'w').write(source); import levels.made as made",
    "a package": "os.mkdir('levels/made'); open('levels/made/__init__.py', 'w').write(source); from levels import made",
    "a folder on the path": """
        os.mkdir('levels/new'); open('levels/new/made.py', 'w').write(source)
        sys.path.append(os.path.abspath('levels/new')); import made
        """,
    "a file by its name": """
        open('levels/made.py', 'w').write(source)
        spec = importlib.util.spec_from_file_location('made', 'levels/made.py')
        spec.loader.exec_module(made := importlib.util.module_from_spec(spec))
        """,
    "runpy": """
        open('levels/made.py', 'w').write(source)
        made = types.SimpleNamespace(**runpy.run_path('levels/made.py'))
        """,
}


@each_kind
@pytest.mark.parametrize("way", IMPORTS)
def test_a_module_that_exists_only_in_a_replay_can_be_imported(start, write, kind, way):
    write("", "levels/__init__.py")
    header = "import importlib.util, runpy, sys, types\ndef load(source):\n"
    header += textwrap.indent(textwrap.dedent(IMPORTS[way]), "    ") + "\n    return made.size"
    rig = start(walker(kind, "global size\nif n == 3 and pace == 3: size = load('size = 7')", header))
    rig.ok("step 5; seek 1; set pace 3; seek 5")
    assert rig.ok("eval size") == 7
    assert set(os.listdir("levels")) <= {"__init__.py", "__pycache__"}


@each_kind
def test_a_replay_does_not_find_a_module_that_the_game_writes_later(start, kind):
    each_frame = """
        if n == 4: open('later.py', 'w').close()
        importlib.invalidate_caches()
        x += 100 * (importlib.util.find_spec('later') is None)
        """
    rig = start(walker(kind, each_frame, "import importlib.util"))
    rig.ok("step 6; verify")

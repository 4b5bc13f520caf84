"""Each usual way to use files replays as it ran, and leaves the real files alone."""

import os

import pytest
from marks import needs_posix
from timed_games import each_kind, walker

# Each entry has the lines that run once, and those that run in every frame.
FILE_APIS = {
    "numpy's text files": (
        "import numpy\nnumpy.savetxt('a.txt', [1, 2])",
        "x += int(numpy.loadtxt('a.txt')[0]); numpy.savetxt('a.txt', [n, 2])",
    ),
    "images, by keyword": (
        "import pathlib, pygame\nnamed = getattr(pygame, 'IS_CE', False)",
        """
        surface, file = pygame.Surface((n, 1)), pathlib.Path('shot.png')
        pygame.image.save(surface=surface, file=file) if named else pygame.image.save(surface, file)
        x += pygame.image.load_extended('shot.png').get_width()
        """,
    ),
    "a working folder that is removed later": (
        "import shutil",
        """
        if n == 4: os.mkdir('level'); os.chdir('level')
        if n == 18: os.chdir('..'); shutil.rmtree('level')
        with open('log.txt', 'a') as file: file.write('x')
        x += os.path.getsize('log.txt') + len(os.getcwd())
        """,
    ),
    "the order of a listing": (
        "os.mkdir('slots')",
        """
        open(f'slots/{n}', 'w').close()
        if n > 5: os.remove(f'slots/{n - 5}')
        x += int(os.listdir('slots')[0]) + 100 * int([each.name for each in os.scandir('slots')][-1])
        """,
    ),
    "a raw memory map": (
        """
        import mmap
        with open('world.dat', 'w+b') as file: file.truncate(9); world = mmap.mmap(file.fileno(), 0)
        """,
        "world[0] += 1; x += world[0]",
    ),
    "a rotating log": (
        """
        import logging.handlers
        log = logging.getLogger('rotating')
        log.addHandler(logging.handlers.RotatingFileHandler('log.txt', maxBytes=20, backupCount=2))
        """,
        "log.error('frame %s', n); x += os.path.getsize('log.txt')",
    ),
    "a file that is opened to append, and emptied": (
        "open('save.txt', 'w').write('0')",
        """
        x += int(open('save.txt').read())
        with open('save.txt', 'a') as file: file.truncate(0); file.write(str(n))
        """,
    ),
}


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if folder / "home" not in (path, *path.parents)}


@each_kind
@pytest.mark.parametrize("api", FILE_APIS)
def test_a_file_api_replays_as_it_ran_and_writes_nothing(start, tmp_path, kind, api):
    header, each_frame = FILE_APIS[api]
    rig = start(walker(kind, each_frame, header))
    live_x = {}
    for frame in range(4, 24, 4):
        rig.ok("step 4")
        live_x[frame] = rig.ok("eval x")
    rig.ok("back")
    before = modification_times(tmp_path)
    for frame in (16, 8, 12):
        rig.ok(f"seek {frame - 1}; step")
        assert rig.ok("eval x") == live_x[frame]
    rig.ok("verify")
    assert modification_times(tmp_path) == before
    rig.ok("seek 13; key right down; step 8; verify")


@each_kind
def test_nothing_is_copied_for_a_folder_that_cannot_be_removed(start, write, home, kind):
    write("kept", "saves/other.txt")
    rig = start(walker(kind, "if n == 2: os.mkdir('saves/slot'); os.removedirs('saves/slot')"))
    rig.ok("step 3; verify")
    copies = [path for path in (home / "scratch").rglob("*") if path.is_file() and path.read_bytes() == b"kept"]
    assert copies == []
    assert os.listdir("saves") == ["other.txt"]


@needs_posix("way to remove a file that is open")
def test_a_checkpoint_keeps_reading_a_file_that_the_user_has_removed(start, write):
    write("0123456789" * 3, "level.txt")
    rig = start(walker("pygame", "digit = level.read(1); x += int(digit)", "level = open('level.txt', 'rb', 0)"))
    live_x = rig.ok("step 15; step 4; eval x")
    os.remove("level.txt")
    rig.ok("step; back")
    assert rig.ok("eval x") == live_x


def test_a_font_that_the_game_writes_is_loaded_as_it_was(start):
    each_frame = """
        if n == 2: shutil.copy(os.path.join(os.path.dirname(pygame.__file__), 'freesansbold.ttf'), 'font.ttf')
        if n == 3: x += pygame.font.Font('font.ttf', 20).get_height(); os.remove('font.ttf')
        """
    start(walker("pygame", each_frame, "import shutil")).ok("step 5; verify")


@each_kind
def test_a_replay_is_refused_where_the_live_game_was(start, kind):
    os.mkdir("installed", 0o500)
    if os.access("installed", os.W_OK):
        pytest.skip("this user may write anywhere")
    rig = start(walker(kind, "try: open('installed/save.txt', 'w')\nexcept OSError as error: x += error.errno"))
    rig.ok("step 3; verify")

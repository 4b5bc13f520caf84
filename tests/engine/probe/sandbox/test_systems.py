"""The file guards hold for each system's own paths and calls, and when a game goes back with its files open."""

import os
from pathlib import Path

import pytest
from marks import needs_posix, needs_windows, wine_lacks
from sandboxed import SandboxedGame

from framescope.engine.probe.sandbox.context import ReplayStopped
from framescope.engine.probe.sandbox.system import descriptors, paths

ignoring_case = pytest.mark.skipif(not paths.MAY_IGNORE_CASE, reason="Linux tells names apart by their case")
on_windows = needs_windows("these paths and calls")


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Return a function that makes a `SandboxedGame` in a folder with one old save."""
    games = []

    def play(setup="", each_frame="", folder="my gäme"):
        while games:
            games.pop().close()
        (tmp_path / folder / "Saves").mkdir(parents=True)
        (tmp_path / folder / "Saves" / "Old.txt").write_bytes(b"old\n")
        monkeypatch.chdir(tmp_path / folder)
        games.append(SandboxedGame(tmp_path / f"home of {folder}", setup, each_frame))
        return games[-1]

    yield play
    while games:
        games.pop().close()


def disk(folder, with_times=False):
    """Return what is below FOLDER, by names as the disk spells them."""
    found = {}
    for path in Path(paths.for_system(str(folder))).rglob("*"):
        contents = path.read_bytes() if path.is_file() else None
        name = os.path.relpath(paths.plain(str(path)), folder)
        found[name] = contents, path.stat().st_mode, path.stat().st_mtime_ns * with_times
    return found


def case(name, each_frame, setup="", marks=()):
    return pytest.param(setup, each_frame, id=name, marks=marks)


TRY = (
    "def attempt(call, *arguments):\n    try: call(*arguments)\n    except OSError as error: seen.append(str(error))\n"
)

CASES = [
    case(
        "tests of a path",
        """
        if n == 2: Path('new.txt').write_text('x'); os.mkdir('level')
        if n == 4: os.remove('new.txt'); os.rmdir('level'); os.remove('Saves/Old.txt')
        for test in (os.path.exists, os.path.lexists, os.path.isfile, os.path.isdir, lambda name: Path(name).is_file()):
            seen += [test('new.txt'), test('level'), test('Saves/Old.txt')]
        """,
    ),
    case(
        "copies and trees",
        """
        shutil.copy2('Saves/Old.txt', f'Saves/{n}.txt'); Path('Saves/Old.txt').write_text(str(n))
        if n == 2: shutil.copytree('Saves', 'backup/Saves')
        if n == 4: shutil.rmtree('backup'); shutil.move('Saves/1.txt', '.')
        seen += [Path(f'Saves/{n}.txt').read_text(), sorted(map(str, Path().rglob('*')))]
        """,
    ),
    case(
        "whole paths in a folder that is removed later",
        """
        if n == 1: os.mkdir('level'); os.chdir('level'); Path('a.txt').touch()
        if n == 2: seen += [os.path.abspath('a.txt'), str(Path('a.txt').resolve(strict=True)), os.getcwd()]
        if n == 2: os.chdir('..')
        if n == 4: shutil.rmtree('level')
        attempt(Path('level/a.txt').resolve, True); attempt(os.rmdir, 'Saves')
        """,
        TRY,
    ),
    case(
        "read-only files",
        """
        if n == 4: os.chmod('1.txt', 0o600); os.remove('1.txt')
        Path(f'{n}.txt').write_text('x'); os.chmod(f'{n}.txt', 0o400)
        seen.append([os.stat(name).st_mode for name in sorted(os.listdir())])
        """,
    ),
    case(
        "a name that is too long for Windows in our copies",
        """
        with open(deep, 'a') as file: file.write(str(n))
        seen += [Path(deep).read_text(), os.listdir(os.path.dirname(deep))]
        """,
        "deep = os.path.join('d' * (225 - len(os.getcwd())), 'score.txt'); os.mkdir(os.path.dirname(deep))",
    ),
    case(
        "a shelf",
        "with shelve.open('shelf') as shelf: shelf['gold'] = shelf.get('gold', 0) + n; seen.append(shelf['gold'])",
        "import shelve",
    ),
    case("the null device", "with open(os.devnull, 'w') as file: seen.append(file.write('x'))"),
    case(
        "one file under several cases",
        """
        with open(['saves/old.txt', 'SAVES/OLD.TXT'][n % 2], 'a') as file: file.write(str(n))
        if n == 2: Path('saves/Néw.txt').write_text('a')
        if n == 4: os.remove('SAVES/néW.txt'); Path('Saves/NÉW.TXT').write_text('b')
        seen += [Path('sAvEs/oLd.txt').read_text(), os.listdir('saveS'), os.path.exists('saves/néw.txt')]
        """,
        marks=ignoring_case,
    ),
    case(
        "a rename that changes only the case",
        """
        if n == 2: os.rename('saves/old.txt', 'saves/OLD.txt')
        if n == 4: os.rename('Saves/OLD.txt', 'Saves/old.txt'); os.rename('Saves', 'SAVES')
        seen += [os.listdir(), os.listdir('saves'), Path('saves/old.txt').read_text()]
        """,
        marks=[ignoring_case, wine_lacks("such renames")],
    ),
    case(
        "one file under each of Windows' forms",
        r"""
        whole = os.path.abspath('Saves/Old.txt')
        forms = ['\\\\?\\' + whole, '\\\\.\\' + whole, whole.replace('\\', '/'), whole[2:]]
        forms.append(whole[:2].lower() + 'Saves/..\\Saves/Old.txt. ')
        with open(forms[n - 1], 'a') as file: file.write(str(n))
        seen += [open(form).read() for form in forms]
        with open('NUL', 'w') as first, open('Saves/nul', 'w') as second: first.write('x')
        """,
        marks=on_windows,
    ),
    case(
        "a file that cannot be replaced while it is open",
        """
        Path('next.txt').write_text(str(n))
        if n == 3: reader.close()
        attempt(os.replace, 'next.txt', 'Saves/Old.txt'); attempt(os.rename, 'next.txt', 'Saves/Old.txt')
        seen.append(Path('Saves/Old.txt').read_text())
        """,
        TRY + "reader = open('Saves/Old.txt')",
        marks=on_windows,
    ),
    case(
        "a junction",
        """
        if n == 2: _winapi.CreateJunction(os.path.abspath('Saves'), 'link')
        if n == 4: os.rmdir('link')
        if os.path.isdir('link'): Path('link/Old.txt').write_text(str(n))
        seen.append(Path('Saves/Old.txt').read_text())
        """,
        "import _winapi",
        marks=[on_windows, wine_lacks("junctions")],
    ),
]


@pytest.mark.parametrize(("setup", "each_frame"), CASES)
def test_a_replay_sees_what_the_game_saw_and_a_new_future_leaves_what_a_straight_run_does(play, setup, each_frame):
    play(setup, each_frame, folder="an other").play_to(3)
    straight = disk(Path.cwd())
    game = play(setup, each_frame, folder="my gäme!")
    folder = Path.cwd()
    live = game.play_to(5)
    before = disk(folder, with_times=True)
    for _ in range(2):
        game.restart()
        assert game.play_to(5) == live
    assert disk(folder, with_times=True) == before
    game.restart()
    game.play_to(3)
    game.go_live(shared_until=3)
    assert disk(folder) == straight
    assert [notice for notice in game.notices if "is left as it is" in notice] == []
    assert len(list(game.home.glob("scratch/overlay-*"))) == 1


def test_a_game_goes_back_again_and_again_with_its_files_open(play):
    setup = r"""
        log, world, level = open('log.txt', 'a'), open('world.dat', 'w+b'), open('Saves/Old.txt', 'rb', 0)
        raw = os.open('raw.txt', os.O_WRONLY | os.O_CREAT)
        """
    each_frame = r"""
        print(n, file=log, flush=True); world.write(b'\n%d' % n); world.flush(); os.write(raw, b'%d\n' % n)
        seen.append([n, level.read(1), *(Path(name).read_bytes() for name in ('log.txt', 'world.dat', 'raw.txt'))])
        """
    game = play(setup, each_frame)
    game.play_to(2)
    checkpoint = game.checkpoint()
    live = game.play_to(4)[-2:]
    before = disk(Path.cwd(), with_times=True)
    for _ in range(3):
        game.rewind(checkpoint)
        assert game.play_to(4)[-2:] == live
        assert disk(Path.cwd(), with_times=True) == before
    game.go_live()
    game.play_to(5)
    assert Path("world.dat").read_bytes() == b"\n1\n2\n3\n4\n5"
    game.rewind(checkpoint)
    game.go_live(shared_until=2)
    game.play_to(3)
    game.run("os.close(raw)")
    assert Path("world.dat").read_bytes() == b"\n1\n2\n3"
    assert (
        Path("log.txt").read_bytes() == Path("raw.txt").read_bytes() == "1\n2\n3\n".replace("\n", os.linesep).encode()
    )
    assert len(game.notices) == 1  # of the files that were recovered


def test_an_open_temporary_file_goes_back_with_the_game_and_is_removed_when_it_is_closed(play):
    each_frame = "file.write(b'%d' % n); file.seek(0); seen.append((file.read(), os.path.getsize(file.name)))"
    game = play("import tempfile\nfile = tempfile.NamedTemporaryFile(dir='.', buffering=0)", each_frame)
    game.play_to(1)
    checkpoint = game.checkpoint()
    game.play_to(3)
    game.rewind(checkpoint)
    assert game.play_to(3)[-2:] == [(b"12", 2), (b"123", 3)]
    game.go_live()
    assert game.play_to(4)[-1] == (b"1234", 4)
    game.run("file.close()")
    assert os.listdir() == ["Saves"]
    assert game.notices == []


def test_a_new_future_removes_a_file_that_the_old_one_left_open(play):
    game = play("", "if n == 2: Path('later.txt').write_text('x'); reader = open('later.txt')")
    game.play_to(1)
    checkpoint = game.checkpoint()
    game.play_to(2)
    game.rewind(checkpoint)
    game.go_live(shared_until=1)
    assert os.listdir() == ["Saves"]
    assert game.names["reader"].read() == "x"


@pytest.mark.parametrize("is_listed", {False, descriptors.LISTS_MAPPINGS})
def test_a_memory_map_from_a_replay_is_the_real_file_once_the_game_is_live(play, monkeypatch, is_listed):
    monkeypatch.setattr(descriptors, "LISTS_MAPPINGS", is_listed)  # Only Linux lists them.
    setup = """
        import mmap
        with open('world.dat', 'w+b') as file:
            file.truncate(2)
            world, private = mmap.mmap(file.fileno(), 0), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        """
    game = play(setup, "world[0] += 1; private[1] = 9; seen.append(view[0])")
    game.play_to(4)
    game.restart()
    game.play_to(2)
    assert Path("world.dat").read_bytes() == b"\4\0"
    game.go_live(shared_until=2)
    assert game.notices[1:] == []
    assert game.play_to(3) == [1, 2, 3]
    assert Path("world.dat").read_bytes() == b"\3\0"


@needs_posix("descriptors for folders")
def test_a_call_that_is_relative_to_an_open_folder_is_redirected(play):
    game = play()
    game.restart()
    game.play_to(0)
    game.run("folder = os.open('Saves', os.O_RDONLY); os.unlink('Old.txt', dir_fd=folder); os.close(folder)")
    game.run("seen = os.listdir('Saves')")
    assert game.names["seen"] == []
    assert os.listdir("Saves") == ["Old.txt"]


@on_windows
@pytest.mark.parametrize(
    "path", [r"C:\a b\é.txt", r"\\server\share\a.txt", r"\\?\Volume{0}\a.txt", "D:\\" + "long\\" * 60 + "a.txt"]
)
def test_each_kind_of_path_has_a_copy_of_its_own_that_windows_can_open(play, path):
    game = play()
    game.restart()
    overlay = game.sandbox.files.overlay
    copy = overlay.copy_path(path)
    assert overlay.real_path(copy) == path
    assert paths.plain(copy).startswith(overlay.folder + "\\")
    assert not set(paths.plain(copy)[2:]) & set(":?")
    assert len(copy) < 248 or copy.startswith("\\\\?\\")


@on_windows
@pytest.mark.parametrize(
    "call",
    [
        "_winapi.CreateFile('made.txt', _winapi.GENERIC_WRITE, 0, 0, 2, 0, 0)",
        "_winapi.CreateProcess(None, 'cmd /c echo ran > made.txt', None, None, 0, 0, None, None, None)",
        r"open(r'\\.\pipe\framescope-test', 'w')",
        "os.startfile('Saves')",
    ],
)
def test_a_replay_stops_at_a_windows_call_that_cannot_be_redirected(play, call):
    game = play("import _winapi")
    game.restart()
    game.play_to(0)
    with pytest.raises(ReplayStopped, match=r"sandboxed_game\.py:1 would"):
        game.run(call)
    assert os.listdir() == ["Saves"]


@on_windows
def test_a_replay_sees_the_registry_as_it_was_and_leaves_it_alone(play):
    import winreg

    name = rf"Software\framescope-test-{os.getpid()}"
    each_frame = f"""
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, {name!r}) as key: best = winreg.QueryValueEx(key, 'best')[0]
        except FileNotFoundError: best = 0
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, {name!r}) as key:
            winreg.SetValueEx(key, 'best', 0, winreg.REG_DWORD, best + 10)
        seen.append(best)
        """

    def stored():
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, name) as key:
            return winreg.QueryValueEx(key, "best")[0]

    game = play("import winreg", each_frame)
    try:
        assert game.play_to(3) == [0, 10, 20]
        game.restart()
        assert game.play_to(2) == [0, 10]
        assert stored() == 30
        game.play_to(3)
        game.go_live()
        game.play_to(4)
        assert stored() == 40
    finally:
        winreg.DeleteKey(winreg.HKEY_CURRENT_USER, name)

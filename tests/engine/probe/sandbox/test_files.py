"""Live frames use the real files as a bare game would, and a replay never writes one."""

import os
import stat
import subprocess
import time
from pathlib import Path

import pytest
from marks import needs_fork, needs_linux, needs_posix, needs_symlinks
from support import FRAMESCOPE, headless, hosted, results, wait_until, with_game_python
from timed_games import each_kind, each_path, look, walk, walker

from framescope.engine.history.recording.reader import read_recording
from framescope.engine.probe.sandbox.ledger import MAX_ORIGINAL_BYTES

SCORES = "if n % 10 == 0:\n    with open('scores.txt', 'a') as file: print(n, held + 0, file=file)"
NEW_FUTURE = "key right down; step"


def lines(name):
    return Path(name).read_text().splitlines()


def append(name, line):
    with open(name, "a") as file:
        print(line, file=file)


def recovered(home, name):
    return [path.read_text() for path in sorted(home.glob(f"games/*/recovered/**/{name}"))]


def names_here():
    return sorted(set(os.listdir()) - {"home", "game.py", "__pycache__"})


@each_kind
@each_path
@pytest.mark.parametrize("when", ["in the past", "back at the newest frame", "before the rewind"])
def test_another_writers_line_stays(start, home, kind, path, when):
    rig = start(walker(kind, SCORES), sets=[f"com_rewind {path}"])
    script = ["step 15", "back 7", "step 7", "step 10"]
    at = {"before the rewind": 1, "in the past": 2, "back at the newest frame": 3}[when]
    rig.ok("; ".join(script[:at]))
    append("scores.txt", "theirs")
    rig.ok("; ".join(script[at:]))
    assert lines("scores.txt") == ["10 0", "theirs", "20 0"]
    assert recovered(home, "*") == []


@each_kind
@each_path
@pytest.mark.parametrize("appended_at", [12, 22, 35])
def test_another_writers_line_stays_in_a_new_future_too(start, kind, path, appended_at):
    rig = start(walker(kind, SCORES), sets=[f"com_rewind {path}"])
    rig.ok(f"step {appended_at}")
    append("scores.txt", "theirs")
    rig.ok(f"step {35 - appended_at}; seek 15; {NEW_FUTURE} 10")
    assert lines("scores.txt") == ["10 0", "theirs", "20 1"]
    rig.ok(f"seek 17; {NEW_FUTURE} 14")
    assert lines("scores.txt") == ["10 0", "theirs", "20 1", "30 1"]


@each_kind
@each_path
def test_a_replay_sees_another_writers_change_when_the_game_did(start, write, kind, path):
    each_frame = "if n == 2: open('level.txt', 'w').write('1')\nif n > 2: x += int(open('level.txt').read())"
    rig = start(walker(kind, each_frame), sets=[f"com_rewind {path}"])
    rig.ok("step 20")
    write("500", "level.txt")
    rig.ok("step 20; seek 18; step 9; verify")
    rig.ok(f"seek 10; {NEW_FUTURE}")
    assert lines("level.txt") == ["500"]


@each_path
def test_a_save_just_before_a_hard_exit_is_there(start, path):
    loop = """
        n += 1
        if pygame.event.get(pygame.QUIT) or n == 5:
            with open('save.txt', 'w') as file: file.write(str(n))
            if n > 5: os._exit(0)
        pygame.display.flip()
        """
    rig = start(hosted(loop, "import os\nn = 0"), sets=[f"com_rewind {path}"])
    rig.ok("step 20; back; step; close; step")
    assert lines("save.txt") == ["21"]


@each_kind
@each_path
def test_an_atomic_save_leaves_no_stray_file(start, kind, path):
    each_frame = """
        if n % 5 == 0:
            with tempfile.NamedTemporaryFile('w', dir='.', delete=False) as file: file.write(str(n))
            os.replace(file.name, 'save.txt')
        """
    rig = start(walker(kind, each_frame, "import tempfile"), sets=[f"com_rewind {path}"])
    rig.ok(f"step 17; back 9; step 30; seek 12; {NEW_FUTURE} 10")
    assert names_here() == ["save.txt"]
    assert lines("save.txt") == ["20"]


@needs_posix("limit on the size of a process's files")
def test_nothing_is_cut_short_when_our_copies_do_not_fit(write, home):
    """No file of ours may pass 40 KB, which stands in for a full disk. The game lifts that limit for its own write."""
    each_frame = """
        if n % 10 == 0:
            with open('scores.txt', 'a') as file:
                resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1)); print(n, file=file, flush=True); limit()
        """
    header = "import resource\nlimit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, -1))\nlimit()"
    game = write(walker("pygame", each_frame, header))
    before = write("old\n" * 12_000, "scores.txt").read_text()
    _, replies = headless(game, "+step 15", "+back 8", "+step 5", "+seek 15", "+step 10")
    assert ["would write scores.txt" in reply.get("error", "") for reply in replies] == [
        False,
        False,
        True,
        False,
        False,
    ]
    assert Path("scores.txt").read_text() == before + "10\n20\n"


@each_kind
@each_path
def test_a_new_future_brings_the_disk_into_line_and_keeps_what_that_replaces(start, write, home, kind, path):
    each_frame = """
        if n == 20 and not held: os.remove('save.txt'); os.mkdir('graves'); open('graves/hero.txt', 'w').write('RIP')
        if n == 22: open('best.txt', 'w').write('future')
        x += len(os.listdir())
        """
    write("hero", "save.txt")
    write("past", "best.txt")
    rig = start(walker(kind, each_frame), sets=[f"com_rewind {path}"])
    rig.ok("step 25; seek 10; eval x")
    assert names_here() == ["best.txt", "graves"]
    rig.ok(NEW_FUTURE)
    assert names_here() == ["best.txt", "save.txt"]
    assert lines("save.txt") == ["hero"]
    assert lines("best.txt") == ["past"]
    assert recovered(home, "best.txt") == ["future"]
    assert recovered(home, "hero.txt") == ["RIP"]
    assert "recovered" in rig.logged("warning")[-1]
    rig.ok("step 20; verify")


@each_kind
def test_an_edit_to_the_past_reaches_the_disk_with_the_first_live_frame_and_not_by_looking(start, kind):
    rig = start(walker(kind, "if n == 10: open('save.txt', 'w').write(str(pace))"))
    rig.ok("step 20; seek 5; set pace 3; seek 20; eval open('save.txt').read(); loop 2 20; step 40; loop; seek 20")
    assert lines("save.txt") == ["10"]
    rig.ok("step")
    assert lines("save.txt") == ["3"]


@each_kind
def test_an_eval_writes_a_real_file_only_at_the_newest_frame(start, kind):
    rig = start(walker(kind))
    rig.ok("step 20; back; eval open('past.txt', 'w').close()")
    assert names_here() == []
    rig.ok("seek 0; seek 20; eval open('now.txt', 'w').close()")
    assert names_here() == ["now.txt"]


@each_kind
@each_path
def test_a_large_file_is_seen_as_it_was_and_is_written_once(start, kind, path):
    each_frame = """
        if n % 10 == 0:
            with open('world.dat', 'r+b') as file: gold = file.read(1)[0] - 10; file.seek(0); file.write(bytes([gold]))
            x += gold
        """
    Path("world.dat").write_bytes(bytes([100]) + bytes(17 << 20))
    rig = start(walker(kind, each_frame), sets=[f"com_rewind {path}"])
    rig.ok("step 35; watch n; step 10; verify")
    assert Path("world.dat").read_bytes()[0] == 60


@each_kind
@each_path
def test_a_replay_stops_before_a_file_that_is_too_large_to_keep(start, kind, path):
    source = walker(kind, "if n == 10:\n    with open('world.dat', 'r+b') as f: v = f.read(1)[0]; f.write(b'1')")
    line = next(number for number, text in enumerate(source.splitlines(), 1) if "world.dat" in text)
    Path("world.dat").touch()
    os.truncate("world.dat", MAX_ORIGINAL_BYTES + 1)
    rig = start(source, sets=[f"com_rewind {path}"])
    live = walk(rig, 20)
    before = os.stat("world.dat").st_mtime_ns
    error = rig.fails("seek 5; step 10")
    assert f"frame 10: game.py:{line} would write world.dat" in error
    assert look(rig) == live[9]
    assert os.stat("world.dat").st_mtime_ns == before
    verify_error = rig.fails("verify")
    search_error = rig.fails("when n < 0")
    assert verify_error == error
    assert search_error == error
    assert rig.engine.frame == 9
    reachable = [20] if kind == "pygame" else []
    if path != "restart":  # `verify` has restarted the game, so the checkpoints are gone.
        rig = start(source, sets=[f"com_rewind {path}"])
        live = {0: look(rig)} | walk(rig, 20)
        reachable = [10, 13, 0, 20]
        rig.fails("seek 5; step 10")
    for frame in reachable:
        rig.ok(f"seek {frame}")
        assert look(rig) == live[frame]


@needs_linux("/proc")
def test_a_log_that_only_grows_is_copied_once(start):
    Path("log.txt").write_bytes(b"x" * (2 << 20))
    header = "def bytes_read(): return int(open('/proc/self/io').read().split()[1])"
    rig = start(walker("pygame", "with open('log.txt', 'a') as log: print(n, file=log)", header))
    before = rig.ok("step 15; back 3; step 30; eval bytes_read()")
    for _ in range(100):
        rig.ok("step")
    assert rig.ok("eval bytes_read()") - before < 1 << 20
    assert max(rig.ok("history")["checkpoints"]) > 110
    rig.ok("seek 130")
    assert rig.ok("eval open('log.txt').read()[-8:]") == "129\n130\n"


@each_kind
@each_path
def test_a_memory_map_goes_back_with_the_game(start, kind, path):
    header = "import numpy\nworld = numpy.memmap('world.dat', 'u1', 'w+', shape=(4,))"
    rig = start(walker(kind, "world[0] += 1 + held", header), sets=[f"com_rewind {path}"])
    rig.ok("step 25; step 10; step 10; back; back")
    assert rig.ok("eval int(world[0])") == 43
    assert Path("world.dat").read_bytes()[0] == 45
    rig.ok("step 5")
    assert Path("world.dat").read_bytes()[0] == 48
    rig.ok(f"seek 30; {NEW_FUTURE} 2")
    assert Path("world.dat").read_bytes()[0] == 34


@needs_symlinks
@each_kind
@each_path
def test_folders_links_and_listings_are_seen_as_they_were(start, write, kind, path):
    each_frame = """
        Path(f'slots/save{n}.txt').write_text('x')
        if n == 8: os.rename('slots', 'older'); os.mkdir('slots'); os.symlink('older', 'link')
        if n == 12: Path('link/save1.txt').write_text('through a link'); os.link('older/save2.txt', 'twin.txt')
        if n == 16: shutil.copytree('older', 'backup'); shutil.rmtree('older'); shutil.move('twin.txt', 'backup')
        seen = [*map(str, Path().glob('*/save*.txt')), *glob.glob('*.txt'), *(each for each, _, _ in os.walk('backup'))]
        x += sum(len(name) * os.path.getsize(name) for name in seen if os.path.isfile(name)) + len(seen)
        """
    write("deep", "slots/more/deep.txt")
    rig = start(walker(kind, each_frame, "import glob, shutil\nfrom pathlib import Path"), sets=[f"com_rewind {path}"])
    live = walk(rig, 20)
    tree = sorted(Path().glob("[!h]*/**/*.txt"))
    for frame in (5, 18, 9, 14, 20):
        rig.ok(f"seek {frame - 3}; step 3")
        assert look(rig) == live[frame]
    rig.ok("verify")
    assert sorted(Path().glob("[!h]*/**/*.txt")) == tree
    rig.ok(f"seek 2; {NEW_FUTURE}")
    assert names_here() == ["slots"]
    assert sorted(os.listdir("slots")) == ["more", "save1.txt", "save2.txt", "save3.txt"]


@each_kind
@pytest.mark.parametrize(
    "write_it", ["io.FileIO('save.txt', 'w').write(b'x')", "base.execute('attach \"save.txt\" as b')"]
)
def test_a_write_that_cannot_be_redirected_stops_the_replay(start, kind, write_it):
    each_frame = f"if n == 3:\n    base = sqlite3.connect(':memory:')\n    try: {write_it}\n    except: pass"
    each_frame += "\n    base.close()"  # Windows would not let the test remove an open file.
    rig = start(walker(kind, each_frame, "import io, sqlite3"))
    rig.ok("step 5")
    os.remove("save.txt")
    error = rig.fails("verify")
    assert "cannot go through frame 3: game.py:" in error
    assert names_here() == []


@each_kind
def test_a_run_from_a_recording_writes_no_real_file(start, kind):
    rig = start(walker(kind, SCORES))
    rig.ok("step 25; saveRecording run.fsrec")
    rig = start(walker(kind, SCORES), recording=read_recording(Path("run.fsrec")))
    rig.ok(f"verify; step 10; seek 5; {NEW_FUTURE} 10")
    assert rig.ok("eval open('scores.txt').read()") == "10 1\n"
    assert lines("scores.txt") == ["10 0", "20 0"]


@needs_posix("permission bits")
@each_kind
def test_only_the_user_can_read_what_is_stored(start, write, home, kind):
    each_frame = "open('settings.json', 'w').write('{}'); open('key.bin', 'r+b').write(b'new'); tempfile.mktemp()"
    write('{"key": 1}', "settings.json")
    write("(secret)", "key.bin")
    rig = start(walker(kind, each_frame, "import tempfile"), home=home, record_to=Path("live.fsrec").absolute())
    rig.ok(f"set pace 2; savePreset one; step 9; saveRecording saved.fsrec; seek 0; {NEW_FUTURE}; back; step")
    stored = [path for path in (*home.rglob("*"), Path("saved.fsrec"), Path("live.fsrec")) if path.is_file()]
    assert {"files", "replies"} <= {path.parent.name for path in stored}
    assert recovered(home, "key.bin")
    # A replay's copy has its file's own mode, inside a folder that others cannot enter.
    open_to_others = [
        path for path in stored if stat.S_IMODE(path.stat().st_mode) & 0o077 and "overlay" not in str(path)
    ]
    assert open_to_others == []
    assert stat.S_IMODE((home / "scratch").stat().st_mode) == 0o700


def test_a_later_start_clears_only_a_dead_runs_scratch_files(write, start, home):
    game = write(walker("pygame", SCORES))
    script = ["+step 25", "+seek 5", "+key right down", "+step 9", "+back", "+echo ready", "+step 99999999"]
    words = with_game_python([str(game), "--headless", *script])
    with subprocess.Popen([FRAMESCOPE, *words], stdout=subprocess.PIPE, text=True) as victim:
        try:
            assert "ready\n" in victim.stdout
            (theirs,) = (home / "scratch").iterdir()
            results(game, "+step")
            assert theirs.exists()
        finally:
            victim.kill()
    stored = sorted(path for path in (home / "games").rglob("*") if path.is_file())
    assert {path.name.partition("-")[0] for path in stored} == {"crash", "scores.txt"}
    results(game, "+step")
    assert list((home / "scratch").iterdir()) == []
    assert all(map(Path.exists, stored))


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_a_worker_process_runs_in_a_replay_and_leaves_the_real_files_alone(start, method):
    source = f"""
        import multiprocessing, pygame
        def work(n):
            with open('work.txt', 'a') as file: print(n, file=file)
            return n * n
        if __name__ == '__main__':
            screen, x, n, pace = pygame.display.set_mode((8, 8)), 0, 0, 1
            pool = multiprocessing.get_context('{method}').Pool(1)
            while True:
                pygame.event.get(); n += 1
                if n % 5 == 0: x += pool.apply(work, [n * pace]) + len(open('work.txt').read())
                screen.fill(x); pygame.display.flip()
        """
    rig = start(source)
    live = walk(rig, 12)
    rig.ok("seek 7")
    assert look(rig) == live[7]
    rig.ok("verify; step 3")
    assert lines("work.txt") == ["5", "10", "15"]
    rig.ok(f"seek 7; set pace 2; {NEW_FUTURE} 3")
    wait_until(lambda: lines("work.txt") == ["5", "20"], "the worker to write the real file")


@each_kind
def test_another_writers_line_stays_in_a_log_that_the_game_holds_open(start, kind):
    rig = start(walker(kind, "if n % 5 == 0: print(n, held + 0, file=log, flush=True)", "log = open('log.txt', 'a')"))
    rig.ok("step 14")
    with open("log.txt", "a") as file:
        print("theirs", file=file)
    rig.ok("step 7; seek 7; key right down; step 4")
    assert Path("log.txt").read_text().splitlines() == ["5 0", "theirs", "10 1"]


def test_the_users_edit_after_a_hard_crash_stays_in_the_new_future(start, write):
    each_frame = "if n == 6: open('save.txt', 'w').close()\nif n == 8 and not held: os.kill(os.getpid(), 9)"
    rig = start(walker("pygame", each_frame, "with open('settings.txt', 'w') as file: file.write('default')"))
    rig.fails("step 9")
    edited = write("mine", "settings.txt")
    os.utime(edited, (edited.stat().st_mtime + 60,) * 2)
    rig.ok("seek 3; key right down; step")
    assert edited.read_text() == "mine"
    assert not Path("save.txt").exists()


def test_a_new_future_reaches_the_disk_when_our_folder_cannot_be_made(write, tmp_path):
    game = write(walker("pygame", "open('save.txt', 'w').write(str(n))"))
    not_a_folder = write("", "blocked")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    script = "+step 9", "+seek 2", "+key right down", "+step"
    headless(game, *script, FRAMESCOPE_HOME=str(not_a_folder / "home"), TMPDIR=str(temporary))
    assert [path.read_text() for path in temporary.rglob("save.txt")] == ["9"]


def test_a_recovery_folder_is_named_by_the_real_date(start, home):
    rig = start(walker("pygame", "open('save.txt', 'w').write(str(n))"))
    before = time.strftime("%Y%m%d")
    rig.ok("step 9; seek 2; key right down; step")
    (folder,) = home.glob("games/*/recovered/*")
    assert before <= folder.name[:8] <= time.strftime("%Y%m%d")


def test_a_file_is_recovered_elsewhere_when_the_recovery_folder_is_not_a_folder(write, home, tmp_path):
    game = write(walker("pygame", "open('save.txt', 'w').write(str(n))"))
    headless(game, "+step")
    (game_folder,) = home.glob("games/*")
    (game_folder / "recovered").write_text("")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    headless(game, "+step 9", "+seek 2", "+key right down", "+step", TMPDIR=str(temporary))
    assert [path.read_text() for path in temporary.rglob("save.txt")] == ["9"]
    assert Path("save.txt").read_text() == "3"

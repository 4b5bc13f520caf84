"""What a replay must repeat, what it must not do twice, and what it says when it cannot repeat."""

import json
import os
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from marks import HAS_FORKS
from support import heard, native, write_wave
from timed_games import NOISE, each_kind, each_path, look, method_of, walk, walker

from framescope.engine.systems.sound.mixer import RATE

REPEATED = {
    "unseeded generators": (
        "x += random.Random().randrange(999) + int(default_rng().integers(999) + rand() * 99)",
        "from numpy.random import default_rng, rand",
    ),
    "a captured function of random": ("x += choice(range(999))", "from random import choice"),
    "sets of objects": (
        "things.add(Thing(n)); x += sum(place * each.n for place, each in enumerate(things))",
        "class Thing:\n    def __init__(self, n): self.n, self.ballast = n, bytes(n * 99)\nthings = set()",
    ),
    "a file that is open for reading": ("x += level.read(1)[0]", "level = open(__file__, 'rb', buffering=0)"),
    "class attributes, closures, defaults and views": (
        "Tally.count += 1; views[0] += 1; x += Tally.count + bump() + len(grown()) + int(whole.sum()) + Mood.UP.value",
        """
        import enum, numpy
        with open(__file__) as closed: pass
        class Tally: count = 0
        class Mood(enum.Enum): UP = 1
        def counter(total=0):
            def bump():
                nonlocal total
                total += 1
                return total
            return bump
        def grown(items=[]): return items.append(0) or items
        bump, whole = counter(), numpy.zeros(8)
        views = [whole[::2]]
        """,
    ),
    "a module that is imported late": ("if n > 20: import late; late.count += 1; x += late.count", ""),
    "a cache": (
        "chunk(n % 2).append(n); x += len(chunk(0))",
        "import functools\nchunk = functools.cache(lambda _: [])",
    ),
    "a generator": ("x += next(steps)", "steps = (step * step for step in range(999))"),
}
ONLY_HOSTED = {
    "timers and the ends of sounds": (
        """
        if n % 9 == 1: beep.play().set_endevent(pygame.USEREVENT + 1)
        x += pygame.mixer.get_busy() + pygame.time.get_ticks() + int(time.time() * 1000) % 99
        """,
        "beep = pygame.mixer.Sound(buffer=bytes(9000)); pygame.time.set_timer(pygame.USEREVENT, 50)",
    ),
    "sets of strings": ("x += len(next(iter({'a' * k for k in range(n + 1)})))", ""),
}
CASES = [(kind, name) for name in REPEATED for kind in ("native", "pygame")]
CASES += [("pygame", name) for name in ONLY_HOSTED]


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_a_game_repeats_by_every_route(start, write, kind, name):
    write("count = 0", "late.py")
    each_frame, header = (REPEATED | ONLY_HOSTED)[name]
    rig = start(walker(kind, each_frame, header))
    looks = walk(rig, 70)
    for frame in (69, 35, 15, 60, 34, 70):
        rig.ok(f"seek {frame - 3}; step 3")
        assert look(rig) == looks[frame]
    is_forked = kind == "pygame" and HAS_FORKS
    is_copied = is_forked or name not in ("a generator", "a file that is open for reading")
    assert rig.ok("history")["method"] == (method_of(kind) if is_copied else "restart")
    rig.ok("verify")


def test_an_asyncio_game_with_tasks_is_restored_from_a_fork_or_else_restarted(start):
    source = """
        import asyncio, pygame
        screen, x, pace = pygame.display.set_mode((8, 8)), 0, 1
        async def main():
            global x
            while True:
                x += await asyncio.create_task(asyncio.sleep(0, pace))
                pygame.event.get(); screen.fill(x); pygame.display.flip()
                await asyncio.sleep(0.02)
        asyncio.run(main())
        """
    rig = start(source)
    looks = walk(rig, 60)
    rig.ok("seek 45")
    assert look(rig) == looks[45]
    history = rig.ok("history")
    assert history["method"] == method_of("pygame")
    assert history["why_restarted"] == ("" if HAS_FORKS else "an asyncio task is waiting, and its stack cannot be kept")


@pytest.mark.parametrize(
    ("header", "why"),
    [
        (
            "import _thread as t; held = t.allocate_lock(); held.acquire(); t.start_new_thread(held.acquire, ())",
            "threads is at work",
        ),
        ("import socket; link = socket.socket()", "`link` is a _socket.socket"),
        ("import tempfile; scratch = tempfile.TemporaryFile()", "`scratch"),
    ],
)
def test_a_game_that_can_be_neither_forked_nor_kept_is_restarted_instead(start, header, why):
    rig = start(walker("pygame", header=header))
    looks = walk(rig, 40)
    rig.ok("back 3")
    assert look(rig) == looks[37]
    assert why in rig.ok("history")["why"]
    assert rig.ok("history")["checkpoints"] == []
    assert sum(why in line for line in rig.logged("info")) == 1


def test_an_incomplete_snapshot_is_given_up_for_a_restart(start):
    header = "import json\njson.count = 0  # The standard library's modules are taken to hold no state."
    rig = start(walker("native", "json.count += 1; x += json.count", header))
    looks = walk(rig, 70)
    rig.ok("seek 0; eval abs(x); seek 65")
    assert look(rig) == looks[65]
    assert "a replay from a snapshot went another way" in rig.ok("history")["why"]
    del json.count


@each_kind
@each_path
def test_a_divergence_is_named_with_its_first_frame_and_its_likely_cause(start, kind, path):
    source = walker(kind, f"if n == 3: x += 1 + {NOISE} + 0 * os.getpid()")
    rig = start(source, sets=[f"com_rewind {path}"])
    line = next(number for number, text in enumerate(source.splitlines(), 1) if "getpid" in text)
    rig.ok("step 8; seek 1")
    error = rig.fails("step 5")
    assert f"from frame 3 on; likely cause: game.py:{line} uses the process's number" in error
    assert rig.engine.frame == 3
    assert rig.target.status().divergence == error
    assert rig.fails("seek 0; seek 3") == error  # Frame 4 may have a checkpoint, which would lead round it.
    rig.ok("seek 2")
    assert rig.target.status().divergence == ""
    assert rig.fails("verify") == error
    assert rig.engine.frame == 2
    rig.fails("seek 3")
    rig.ok("key right down; step 2")
    assert rig.target.status().divergence == ""
    assert rig.ok("history")["futures"] == [{"from": 2, "to": 8}]


@pytest.mark.parametrize(
    ("each_frame", "header", "cause"),
    [
        ("if n == 3: x += sorted([object() for _ in range(9)], key=id) and 0 or COUNT()", "", "uses id()"),
        ("if n == 3: Thread(target=int).start(); x += COUNT()", "from threading import Thread", "uses a thread"),
        ("if n == 3: socket.socket().close(); x += COUNT()", "import socket", "uses a socket"),
    ],
    ids=["id", "thread", "socket"],
)
def test_a_cause_of_divergence_that_cannot_be_prevented_is_named(start, write, each_frame, header, cause):
    outside = write("1", "outside.txt")  # It stands in for whatever differs, so that the test does not rest on luck.
    rig = start(walker("pygame", each_frame.replace("COUNT()", "int(open('outside.txt').read())"), header))
    rig.ok("step 5")
    outside.write_text("2")
    assert cause in rig.fails("verify")


@each_kind
def test_an_eval_that_changed_the_game_is_named(start, kind):
    rig = start(walker(kind))
    rig.ok("step 5")
    rig.ok("eval update(0, 1)")
    assert "from frame 6 on; likely cause: the `eval` at frame 5" in rig.fails("step 5; verify")


@each_kind
def test_with_changed_code_a_divergence_is_a_warning_and_the_frames_are_recomputed(start, write, kind):
    rig = start(walker(kind))
    before = rig.ok("step 40; eval x")
    write(walker(kind, "x += n > 30"))
    rig.ok("verify")
    assert rig.ok("eval x") == before + 10
    assert "game.py" in rig.logged("warning")[0]
    assert "from frame 31 on" in rig.logged("warning")[1]
    rig.ok("seek 35; verify")
    assert len(rig.logged("warning")) == 2


SAVER = """
    if n % 10 == 0:
        best = int(Path("best.txt").read_text()) + 1
        Path("best.tmp").write_text(str(best)); os.replace("best.tmp", "best.txt")
        os.makedirs("slots", exist_ok=True); Path(f"slots/{n}.sav").write_text(str(x))
        with open("log.txt", "a") as log: print(n, file=log)
    if n == 25: os.remove("old.txt"); shutil.rmtree("cache")
    x += int(Path("best.txt").read_text()) + len(glob.glob("slots/*")) + len(os.listdir()) + os.path.exists("old.txt")
    """


def files_here():
    """Return the text and the modification time of each of the game's files."""
    found = (path for path in Path().rglob("*") if path.is_file() and "home" not in path.parts)
    return {str(path): (path.read_text(), path.stat().st_mtime_ns) for path in found}


@each_kind
@each_path
def test_a_replay_sees_the_files_as_they_were_and_only_live_frames_write_them(start, write, kind, path):
    for name in ("best.txt", "old.txt", "cache/deep/one.txt"):
        write("5", name)
    rig = start(walker(kind, SAVER, "import glob, shutil\nfrom pathlib import Path"), sets=[f"com_rewind {path}"])
    looks = walk(rig, 55)
    written = files_here()
    assert written["best.txt"][0] == "10"
    assert written["log.txt"][0].split()[-1] == "50"
    assert "old.txt" not in written
    for frame in (54, 12, 41, 26, 55):
        rig.ok(f"seek {frame - 4}; step 4")
        assert look(rig) == looks[frame]
    rig.ok("verify; seek 5; set pace 3; seek 55")
    assert files_here() == written

    rig.ok("step 5")
    assert Path("best.txt").read_text() == "11"
    assert Path("log.txt").read_text().split() == [f"{n}0" for n in range(1, 7)]
    rig.ok("seek 15; key right down; step 5")
    assert Path("best.txt").read_text() == "7"
    assert len(os.listdir("slots")) == 2
    rig.ok("verify")


@each_kind
@each_path
def test_a_file_that_stays_open_for_writing_gets_each_line_once(start, kind, path):
    rig = start(
        walker(kind, "print(n, file=log, flush=n % 7 == 0)", "log = open('log.txt', 'w')"), sets=[f"com_rewind {path}"]
    )
    rig.ok("step 50; seek 33")
    assert Path("log.txt").read_text().split()[:49] == [str(n) for n in range(1, 50)]
    rig.ok("step 23")
    assert Path("log.txt").read_text().split() == [str(n) for n in range(1, 57)]


@each_kind
@pytest.mark.parametrize("name", ["'scores.db'", "'file:scores.db?mode=rwc', uri=True"])
def test_a_database_and_a_temporary_file_replay_too(start, kind, name):
    each_frame = """
        with base: base.execute("insert into scores values (?)", [n])
        with tempfile.NamedTemporaryFile() as file: file.write(b"abc"); file.flush(); x += os.path.getsize(file.name)
        x += base.execute("select count(*) from scores").fetchone()[0]
        """
    header = f"import sqlite3, tempfile\nbase = sqlite3.connect({name})\nbase.execute('create table scores (n)')"
    rig = start(walker(kind, each_frame, header))
    rig.ok("step 40; seek 35; seek 8; step 34")
    base = sqlite3.connect("scores.db")
    assert [n for (n,) in base.execute("select n from scores")] == list(range(1, 43))
    base.close()


def test_a_picture_that_pygame_saves_is_not_saved_again(start):
    each_frame = "if n == 5: pygame.image.save(screen, 'shot.png'); x += pygame.image.load('shot.png').get_at((0, 0)).b"
    rig = start(walker("pygame", each_frame))
    rig.ok("step 9")
    os.remove("shot.png")
    rig.ok("verify")
    assert not os.path.exists("shot.png")


@each_kind
@each_path
def test_a_replay_is_silent_and_the_music_resumes_at_the_right_position(start, write, kind, path):
    write("tune { tune.wav music }", "base/sound/all.sndshd")
    write_wave("base/tune.wav", np.arange(2 * RATE) // 4)
    source = walker("pygame", header="pygame.mixer.music.load('base/tune.wav'); pygame.mixer.music.play()")
    if kind == "native":
        source = native("def start(self, engine): engine.play('tune')")
    rig = start(source, sets=[f"com_rewind {path}"])
    live = heard(rig, "step 60")
    assert live[-1] > 11_000
    replayed = heard(rig, "seek 20; step 10")[len(live) :]
    assert not replayed.any()
    again = heard(rig, "key right down; step 5")
    assert abs(again[-1] - 35 * 0.016 * RATE / 4) < 450


@each_kind
def test_a_source_that_is_half_edited_costs_none_of_the_history(start, write, kind):
    rig = start(walker(kind), sets=["com_rewind restart"])
    looks = walk(rig, 9)
    write(walker(kind) + "\ndef unfinished(")
    rig.ok("back")
    assert look(rig) == looks[8]
    assert "SyntaxError" in rig.fails("verify")
    rig.ok("seek 7")
    assert look(rig) == looks[7]
    assert len(rig.engine.journal.hashes) == 9


@pytest.mark.parametrize("then", ["seek 200; step 50", "set pace 3; step 60", "key right down; step 60"])
def test_no_new_frame_runs_from_a_copy_whose_sets_are_in_another_order(start, then):
    each_frame = """
        cells.add((random.randrange(30), random.randrange(30)))
        if len(cells) > 40: cells.discard(min(cells))
        if n > 215: x += next(iter(cells))[0] * 7 + list(cells)[9][1]
        """
    rig = start(walker("native", each_frame, "cells = set()"))
    rig.ok(f"step 200; back 10; {then}")
    assert rig.engine.frame == 250
    assert bool(rig.ok("events 1")) == ("key" in then)
    assert rig.ok("history")["why"] == ""
    rig.ok("verify")


@each_kind
@each_path
@pytest.mark.parametrize(
    ("header", "write_it"),
    [
        (
            "import logging; log = logging.getLogger('game'); log.addHandler(logging.FileHandler('log.txt'))",
            "log.error(n)",
        ),
        ("log = open('log.txt', 'a')", "print(n, file=log)"),
    ],
    ids=["logging", "never flushed"],
)
def test_a_log_ends_up_with_each_line_once_and_keeps_its_permissions(start, write, kind, path, header, write_it):
    log = write("", "log.txt")
    log.chmod(0o600)
    mode = log.stat().st_mode
    rig = start(walker(kind, f"if n % 10 == 0: {write_it}", header), sets=[f"com_rewind {path}"])
    rig.ok("step 60; back 15; back 40; step 75")
    rig.session.close()
    assert log.read_text().split() == [f"{n}0" for n in range(1, 9)]
    assert log.stat().st_mode == mode

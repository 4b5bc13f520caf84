"""Recordings are written, reopened, checked and exported."""

import base64
import json
import os
import pickle
import signal
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from support import ENCODINGS, FRAMESCOPE, ROOT, headless, hosted, native, results, run
from timed_games import each_kind, look, walker

from framescope.app.testing import assert_replays
from framescope.engine.core.errors import CommandError
from framescope.engine.history.recording.reader import read_recording
from framescope.engine.history.recording.recorder import MAX_KEPT
from framescope.engine.history.recording.writer import LARGEST

STORED = ROOT / "tests" / "stored" / "v1" / "recordings"
PLAY = ["+set pace 7", "+step 10", "+key right down", "+step 5", "+set pace 12", "+step 99"]
BUG = "if held and x > 900: raise ValueError(f'lost at {x}')"


def rewritten(path, change):
    """Write a copy of the recording PATH whose rows have been through CHANGE, with valid checksums. Return its path."""
    first, *lines = path.read_text().splitlines()
    checksum = 0
    new_lines = [first]
    for row in change([json.loads(line[9:]) for line in lines]):
        text = json.dumps(row)
        checksum = zlib.crc32(text.encode(), checksum)
        new_lines.append(f"{checksum:08x} {text}")
    changed = Path("changed.fsrec")
    changed.write_text("\n".join(new_lines) + "\n")
    return changed


@each_kind
def test_a_crash_comes_back_on_its_frame_and_passes_once_it_is_fixed(write, kind):
    game = write(walker(kind, BUG))
    crash = headless(game, "--seed", 5, *PLAY, "+saveRecording crash")[1][-2]
    assert "ValueError: lost at" in crash["error"]
    for _ in range(2):
        done, (_, again) = headless(game, "--seed", 9, "--replay", "crash.fsrec", "+status", "+verify")
        assert done.returncode == 1
        assert again["frame"] == crash["frame"]
        assert again["error"] == crash["error"]
    with pytest.raises(AssertionError, match="ValueError: lost at"):
        assert_replays(game, "crash.fsrec")

    write(walker(kind, "if held and x > 900: x = 900"))
    done, (fixed,) = headless(game, "--replay", "crash.fsrec", "+verify")
    assert done.returncode == 0
    assert fixed["frame"] == crash["frame"] + 1
    assert f"the code differs from what was recorded: {game}" in done.stderr
    assert "no longer fails" in done.stderr
    assert_replays(game, "crash.fsrec")
    write(walker(kind, "if n == 3: raise SystemExit"))
    done, _ = headless(game, "--replay", "crash.fsrec", "+verify")
    assert "so the rest was not tried" in done.stderr


@each_kind
def test_the_journal_survives_a_segfault(write, home, kind):
    game = write(walker(kind, "if held and x > 900: faulthandler._read_null()", "import faulthandler"))
    done, _ = headless(game, *PLAY)
    assert done.returncode in (1, -signal.SIGSEGV, 0xC000_0005)
    (file,) = home.rglob("crash-*.fsrec")
    newest = read_recording(file).newest
    before, after = results(game, "--replay", file, f"+seek {newest}", "+eval x", "+get pace")[1:]
    assert 900 - 39 < before <= 900
    assert after == 12
    with pytest.raises(AssertionError, match=r"signal 11|status -11|status 3221225477|0xC0000005"):
        assert_replays(game, file)


@each_kind
def test_a_testers_recording_survives_a_kill_and_the_one_before_it_is_kept(write, kind):
    game = write(walker(kind, "if n == 20: print('there')"))
    for _ in range(2):
        words = [FRAMESCOPE, "play", game, "--dedicated", "--record", "report.fsrec"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as player:
            is_there = "there\n" in player.stdout
            player.kill()
        assert is_there
    for name in ("report.fsrec", "report.1.fsrec"):
        done, (reply,) = headless(game, "--replay", name, "+verify")
        assert reply["ok"]
        assert reply["frame"] >= 20
        assert "it is cut off" in done.stderr
    done, _ = headless(game, "--record", game, "+step")
    assert "is not a recording, so it is not written over" in done.stderr


def test_old_crash_files_are_pruned_and_a_good_headless_run_leaves_none(start, home):
    rig = start(walker("native", "1 / (pace - 10)"))
    for _ in range(MAX_KEPT["crash"] + 3):
        rig.fails("step")
        rig.ok("restart")
    rig.ok("set pace 1; step")
    rig.session.close()
    assert len(list(home.rglob("*.fsrec"))) == MAX_KEPT["crash"]


@each_kind
def test_the_file_follows_edits_to_the_past_and_changes_of_future(start, kind):
    rig = start(walker(kind), record_to=Path("run.fsrec").absolute())
    rig.ok("step 30; bookmark the; seek 10; set pace 3; key right down; step 9; future; seek 25; set pace 4; seek 30")
    recorded = look(rig)
    rig.session.close()
    rig = start(walker(kind), recording=read_recording(Path("run.fsrec")))
    assert rig.engine.frame == 0
    assert rig.ok("history")["bookmarks"] == {"30": "the"}
    rig.ok("verify")
    assert look(rig) == recorded
    assert rig.logged("warning") == []
    rig.ok("seek 0; seek 30")
    assert rig.target.status().held_keys == ()


@each_kind
def test_the_saves_that_a_run_overwrote_come_back_with_it_but_nothing_that_could_be_code(write, home, kind):
    each_frame = "x += best; Path('best.txt').write_text(str(x)); Path('slot.bin').write_bytes(pickle.dumps(x))"
    header = "import pickle\nfrom pathlib import Path\nbest = int(Path('best.txt').read_text())"
    game = write(walker(kind, each_frame, header + " + pickle.loads(Path('slot.bin').read_bytes())"))
    write("40", "best.txt")
    Path("slot.bin").write_bytes(pickle.dumps(2))
    results(game, "+step 9", "+saveRecording run.fsrec")
    saves = Path("best.txt").read_text(), Path("slot.bin").read_bytes()
    results(game, "--replay", "run.fsrec", "+verify", "+step 5")
    assert (Path("best.txt").read_text(), Path("slot.bin").read_bytes()) == saves
    elsewhere = headless(game, "--replay", "run.fsrec", "+verify", FRAMESCOPE_HOME="elsewhere")[1][0]
    assert "slot.bin is not as it was when this was recorded" in elsewhere["error"]

    planted = "=" + base64.b64encode(b"cos\nmkdir\n(S'" + bytes(Path("ran").absolute()) + b"'\ntR.").decode()
    changed = rewritten(Path("run.fsrec"), lambda rows: [*rows, ["note", "files", "<game>/slot.bin", planted]])
    done, _ = headless(game, "--replay", changed, "+verify")
    assert "slot.bin is not as it was" in done.stderr
    assert not list(Path().rglob("ran"))


def test_replayed_input_reaches_neither_the_console_nor_a_bind(start):
    rig = start(walker("native"))
    rig.ok('bind p "echo pressed; set pace 3"; step 2; key p down; step 5; saveRecording run.fsrec')
    recorded = look(rig)
    assert "echo" not in Path("run.fsrec").read_text()
    rig = start(walker("native"), recording=read_recording(Path("run.fsrec")))
    rig.ok('bind p "set pace 99"; verify')
    assert look(rig) == recorded


@pytest.mark.parametrize(
    "source",
    [
        native("fps = 1e-17"),
        *(
            hosted(f"pygame.event.get(); {wait}; pygame.display.flip(); clock.tick(60)", "import time")
            for wait in ("clock.tick(1e-17)", "time.sleep(9e9)", "time.sleep(2e6); time.sleep(2e6); time.sleep(2e6)")
        ),
    ],
)
def test_an_endless_wait_is_cut_to_what_a_recording_holds(write, source):
    game = write(source)
    results(game, "+step 6", "+saveRecording run.fsrec")
    _, (reply,) = headless(game, "--replay", "run.fsrec", "+verify")
    assert reply["ok"]
    assert reply["frame"] == 6


def test_a_set_at_boot_changes_a_recordings_past(write):
    game = write(walker("pygame"))
    before = results(game, "+step 10", "+eval x", "+saveRecording run.fsrec")[1]
    after = results(game, "--replay", "run.fsrec", "+set pace 11", "+verify", "+eval x")[2]
    assert after == before + 10


@each_kind
def test_version_1_still_opens(kind):
    done, (reply,) = headless(STORED / f"walker_{kind}.py", "--replay", STORED / f"{kind}.fsrec", "+verify")
    assert reply["frame"] == 31
    assert "ValueError: lost at" in reply["error"]
    assert "differs" not in done.stderr


@each_kind
def test_version_2_still_opens_with_its_poke_reload_and_spike(kind):
    stored = ROOT / "tests" / "stored" / "v2" / "recordings"
    x = "game.x" if kind == "native" else "x"
    words = stored / f"walker_{kind}.py", "--replay", stored / f"{kind}.fsrec"
    *_, last, _, poked, spikes = results(*words, "+verify", f"+eval {x}", "+seek 17", f"+eval {x}", "+spikes")
    assert last == 222
    assert poked == 7
    assert [spike["frame"] for spike in spikes] == [13]


def test_a_file_that_is_cut_anywhere_opens_up_to_its_last_whole_frame():
    data = (STORED / "native.fsrec").read_bytes()
    whole = read_recording(STORED / "native.fsrec")
    for end in range(data.index(b'["note"'), len(data), 7):
        Path("cut.fsrec").write_bytes(data[:end])
        journal = read_recording(Path("cut.fsrec"))
        lines = data[: end + 1].split(b"\n")[:-1]
        assert journal.newest == sum(b'["hash"' in line for line in lines)
        assert journal.hashes == whole.hashes[: journal.newest]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_recording_reads_the_same_in_any_encoding(encoding):
    Path("saved.fsrec").write_text((STORED / "native.fsrec").read_text(), encoding, newline="\r\n")
    assert list(read_recording(Path("saved.fsrec")).rows()) == list(read_recording(STORED / "native.fsrec").rows())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'["frame",16', b'["frame",17', 1), "is damaged at line"),
        (lambda data: data[:600] + bytes(40) + data[640:], "is damaged at line"),
        (lambda data: b"".join(data.splitlines(True)[:20] + data.splitlines(True)[22:]), "is damaged at line 21"),
        (lambda data: data.replace(b"recording 1", b"recording 5"), "is from a newer Framescope"),
        (lambda data: pickle.dumps(data), "is not a Framescope recording"),
        (lambda data: b"", "is not a Framescope recording"),
        (lambda data: data[:30], "is cut off before its first frame"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_in_one_line(damage, message):
    Path("bad.fsrec").write_bytes(damage((STORED / "native.fsrec").read_bytes()))
    done = run(STORED / "walker_native.py", "--headless", "--replay", "bad.fsrec", "+verify")
    assert done.returncode == 2
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_an_oversized_file_and_the_wrong_game_are_refused():
    Path("large.fsrec").touch()
    os.truncate("large.fsrec", LARGEST + 1)
    done = run("--headless", "--replay", "large.fsrec")
    assert "larger than the limit" in done.stderr
    for words in ([], [STORED / "walker_pygame.py"]):
        done = run(*words, "--headless", "--replay", STORED / "native.fsrec")
        assert "Name that game" in done.stderr


ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 3, 2**40, 0.5, "", "set", "load", "files", "keydown", [], [1], {}, {"kind": 1}]
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.integers(0, 9), ODD_VALUES)
def test_any_row_is_either_understood_or_refused(row, field, value):
    def change(rows):
        changed = rows[row % len(rows)]
        changed[field % len(changed)] = value
        return rows

    try:
        journal = read_recording(rewritten(STORED / "native.fsrec", change))
    except CommandError as error:
        assert "is damaged at line" in str(error)  # noqa: PT017 (either outcome is allowed)
    else:
        assert len(journal.hashes) <= len(journal) == 32
        assert list(journal.rows())


@each_kind
def test_a_range_is_exported_as_png_frames_or_as_a_gif(start, kind):
    rig = start(walker(kind))
    colors = []
    for _ in range(30):
        rig.ok("step")
        colors.append(tuple(rig.pixels()[0, 0]))
    rig.ok("seek 25; export frames/walk.png 3 5; export walk.gif 1 30")
    saved = sorted(Path("frames").iterdir())
    assert [path.name for path in saved] == ["walk-000003.png", "walk-000004.png", "walk-000005.png"]
    assert [tuple(np.asarray(Image.open(path))[0, 0]) for path in saved] == colors[2:5]
    with Image.open("walk.gif") as gif:
        frames = [
            (image.convert("RGB").getpixel((0, 0)), image.info["duration"]) for image in ImageSequence.Iterator(gif)
        ]
    assert [color for color, _ in frames] == [color for color in colors if color in dict(frames)]
    assert min(ms for _, ms in frames) == 20
    assert abs(sum(ms for _, ms in frames) - 30 * 16) <= 20
    assert rig.engine.frame == 25
    assert "ends in .gif or .png" in rig.fails("export walk.mp4")
    assert "there is no frame 31" in rig.fails("export walk.gif 0 31")

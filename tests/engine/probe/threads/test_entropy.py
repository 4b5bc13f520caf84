"""A replay gets the entropy that the live run got, from a private file and never from a recording."""

import base64
from pathlib import Path

from marks import IS_WINDOWS
from support import headless, results
from timed_games import each_kind, each_path, walker

from framescope.engine.probe.sandbox.context import Context
from framescope.engine.probe.threads import private_store

HEADER = """
import secrets, threading, uuid
from os import urandom
def draw():
    values = [urandom(8).hex(), secrets.token_hex(8), str(random.SystemRandom().getrandbits(64))]
    return [*values, uuid.uuid4().hex, uuid.uuid1(node=1).hex]
drawn = draw()
"""
EACH_FRAME = """
if n % 3 == 0: drawn.extend(draw())
if n == 4: (thread := threading.Thread(target=lambda: drawn.extend(draw()))).start(); thread.join()
x += int(drawn[-2], 16)
"""


@each_kind
@each_path
def test_entropy_is_real_when_live_and_repeats_in_a_replay(start, kind, path):
    rig = start(walker(kind, EACH_FRAME, HEADER), sets=[f"com_rewind {path}"])
    drawn = rig.ok("step 10; eval drawn")
    assert len(set(drawn)) == 25
    assert rig.ok("seek 2; seek 9; eval drawn") == drawn
    assert rig.ok("seek 1; set pace 3; seek 10; verify; eval drawn") == drawn  # An edit keeps it.
    in_new_future = rig.ok("seek 5; key right down; step 5; verify; eval drawn")
    assert in_new_future[:15] == drawn[:15]
    assert not set(in_new_future[15:]) & set(drawn)
    assert not set(rig.ok("restart; eval drawn")) & set(drawn)


def test_entropy_that_only_an_edit_asks_for_repeats_too(start):
    rig = start(walker("pygame", "if pace == 3: x += os.urandom(1)[0]"))
    x = rig.ok("step 6; seek 2; set pace 3; seek 6; eval x")
    assert rig.ok("verify; eval x") == x


def test_a_recording_holds_no_entropy_and_says_what_it_cannot_repeat(write, home):
    game = write(walker("pygame", EACH_FRAME, HEADER))
    _, drawn, _ = results(game, "+step 5", "+eval drawn", "+saveRecording run.fsrec")
    recording = Path("run.fsrec").read_text()
    secret = drawn[0]
    assert not any(text in recording for text in (*drawn, base64.b64encode(bytes.fromhex(secret))[:8].decode()))
    (kept,) = (file for file in home.rglob("replies/*") if bytes.fromhex(secret) in file.read_bytes())
    assert IS_WINDOWS or kept.stat().st_mode & 0o777 == 0o600
    assert results(game, "--replay", "run.fsrec", "+verify", "+eval drawn")[1] == drawn
    done, (reply,) = headless(game, "--replay", "run.fsrec", "+verify", FRAMESCOPE_HOME="elsewhere")
    line = next(number for number, text in enumerate(game.read_text().splitlines(), 1) if "urandom(8)" in text)
    why = f"in frame 0, game.py:{line} uses the system's own randomness. A recording does not hold those bytes"
    assert why in reply["error"]
    assert why in done.stderr


def test_entropy_that_could_not_be_kept_is_named_as_the_cause(start, monkeypatch):
    monkeypatch.setattr(private_store, "MAX_FILE_BYTES", 0)
    rig = start(walker("native", "x += int.from_bytes(os.urandom(3), 'big')"))
    rig.ok("step 3")
    assert "uses the system's own randomness, and there was no room to keep those bytes" in rig.fails("verify")


def test_the_store_gives_only_whole_records_and_stops_at_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(private_store, "MAX_FILE_BYTES", 100)
    store = private_store.PrivateStore(Context(lambda file: False), str(tmp_path / "replies" / ("a" * 32)))
    first, second = store.write({"one": b"1"}), store.write({"two": b"2"})
    assert (store.read(first), store.read(second)) == ({"one": b"1"}, {"two": b"2"})
    wrong_tag = first.rpartition(":")[0] + second[-17:]
    for place in (wrong_tag, first.replace(":0:", ":999:"), "b" + first[1:], "../" + first, ""):
        assert store.read(place) == {}
    assert store.write({"large": bytes(100)}) == ""

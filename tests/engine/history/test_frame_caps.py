"""A frame cap that is changed in the past changes dt."""

from pathlib import Path

import pytest
from support import ROOT, hosted, native
from timed_games import each_kind

from framescope.engine.history.recording.reader import read_recording


def source(kind, rate=50):
    """Return a game whose `passed` adds up the dts in milliseconds, and whose picture shows that."""
    header = f"passed = 0\nextra = 0\ndef cap(): return value() * {rate} // 50 + extra\n"
    if kind == "native":
        body = """
            fps = property(lambda self: cap())
            def frame(self, engine):
                global passed
                passed += round(engine.dt * 1000)
                assert passed == round(engine.time * 1000)
            def render(self, draw): draw.rect(0, 0, 64, 48, tuple(passed.to_bytes(3, "big")))
            """
        return native(body, header + "FPS = Cvar('FPS', 50)\ndef value(): return FPS.value")
    loop = """
        pygame.event.get()
        passed += clock.tick(cap())
        screen.fill(tuple(passed.to_bytes(3, "big")))
        pygame.display.flip()
        """
    return hosted(loop, header + "FPS = 50\ndef value(): return FPS")


def dts(rig, first=1):
    journal = rig.engine.journal
    return [journal.input_of(frame).dt_ms for frame in range(first, len(journal) + 1)]


def play(rig, milliseconds, every_ms):
    """Let real time pass, with a tick EVERY_MS. Return how many frames ran."""
    before = rig.engine.frame
    rig.ok("resume")
    for _ in range(milliseconds // every_ms):
        rig.until(lambda: not rig.engine.control.is_busy)
        rig.tick_at(rig.now + every_ms)
    rig.ok("pause")
    return rig.engine.frame - before


@each_kind
@pytest.mark.parametrize("edit", ["set FPS 25", "poke extra -25", "reload"])
def test_the_past_comes_out_as_if_it_had_been_played_with_the_new_cap(start, write, kind, edit):
    def run(before):
        rig = start(source(kind))
        rig.ok(before)
        write(source(kind, 25 if edit == "reload" else 50))
        return rig, rig.ok(f"{edit}; step 20; eval passed")

    _, played = run("step 10")
    rig, redone = run("step 30; seek 10")
    assert redone == played
    assert dts(rig, 13) == [40] * 18
    rig.ok("seek 3; seek 30; verify")
    assert rig.ok("eval passed") == played


@each_kind
def test_other_frames_keep_their_dt_and_changing_the_cap_back_restores_it(start, kind):
    rig = start(source(kind), live=True)
    play(rig, 25 * 23, every_ms=23)
    rig.ok("seek 20")
    recorded = dts(rig)[:20]
    assert set(recorded[5:]) == {23}
    rig.ok("seek 5; poke extra 0; seek 20")
    assert dts(rig)[:20] == recorded
    rig.ok("seek 10; set FPS 25; step 2")
    frames_run = play(rig, 200, every_ms=10)
    assert frames_run in (5, 6)
    rig.ok("seek 20")
    assert dts(rig)[:11] + dts(rig)[12:20] == recorded[:11] + [40] * 8
    rig.ok("seek 10; set FPS 50; seek 20; verify")
    assert dts(rig)[:20] == recorded


@each_kind
def test_a_loop_is_retimed_from_its_start(start, kind):
    rig = start(source(kind))
    before = rig.ok("step 20; eval passed")
    rig.ok("loop 5 20; step 15; set FPS 100")
    assert rig.ok("eval passed") < before
    assert dts(rig, 8) == [10] * 13


@each_kind
@pytest.mark.parametrize("file", ["saved.fsrec", "written.fsrec"])
def test_a_changed_cap_survives_saving_and_reopening(start, kind, file):
    rig = start(source(kind), record_to=Path("written.fsrec").absolute())
    original = rig.ok("step 20; eval passed")
    changed = rig.ok("seek 5; set FPS 25; seek 20; saveRecording saved.fsrec; eval passed")
    lengths = dts(rig)
    rig.session.close()
    rig = start(source(kind), recording=read_recording(Path(file)))
    assert dts(rig) == lengths
    rig.ok("verify")
    assert rig.ok("eval passed") == changed > original
    rig.ok("seek 5; set FPS 50; seek 20")
    assert rig.ok("eval passed") == original
    assert rig.logged("warning") == []


@each_kind
def test_verify_follows_a_cap_that_was_edited_in_the_source(start, write, kind):
    expected = start(source(kind, 25)).ok("step 20; eval passed")
    rig = start(source(kind))
    rig.ok("step 20")
    write(source(kind, 25))
    rig.ok("verify")
    assert rig.ok("eval passed") == expected


def test_a_forced_dt_does_not_change_with_the_cap(start):
    rig = start(source("native"), sets=["com_fixedTic 1"])
    before = rig.ok("step 10; eval passed")
    rig.ok("set com_fixedTic 0; seek 0; set FPS 25; seek 10")
    assert rig.ok("eval passed") == before


@pytest.mark.parametrize(("fps", "dt_ms"), [(25, 40), (100, 10)])
def test_a_recording_with_no_caps_is_retimed_too(start, fps, dt_ms):
    stored = ROOT / "tests" / "stored" / "v1" / "recordings"
    rig = start(words=[stored / "walker_native.py"], recording=read_recording(stored / "native.fsrec"))
    rig.ok(f"seek 20; seek 2; poke game.fps {fps}; seek 10")
    assert dts(rig)[4:10] == [dt_ms] * 6

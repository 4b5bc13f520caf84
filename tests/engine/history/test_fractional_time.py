"""A frame need not last a whole number of milliseconds."""

from support import hosted

from framescope.engine.core.clock import FrameClock
from framescope.engine.history.recording.reader import read_recording

# pygame's own waits are whole, so this one goes straight to the `Lockstep`, as another toolkit's hook does.
SIXTY_A_SECOND = hosted(
    "pygame.event.get()\ntimes.append(time.perf_counter())\npygame.display.flip()\nlockstep.wait(1000 / 60, True)",
    header="times = []\nlockstep = clock._timing.lockstep",
)


def test_a_game_sees_the_fraction_live_after_going_back_and_in_its_recording(start, tmp_path):
    rig = start(SIXTY_A_SECOND)
    assert rig.ok("step 4; eval times") == [0, 0.016667, 0.033334, 0.050001]
    assert rig.ok("seek 2; step 59; eval times[-1]") == 1.00002
    rig.ok("saveRecording sixty.fsrec")
    again = start(SIXTY_A_SECOND, recording=read_recording(tmp_path / "sixty.fsrec"))
    assert again.ok("verify; eval times[-1]") == 1.00002


def test_frames_that_are_less_than_a_millisecond_late_keep_the_true_rate():
    clock = FrameClock(0)
    for frame in range(1, 601):
        due_ms = frame * 16.667
        assert clock.remaining_ms(due_ms - 0.1, 16.667) > 0
        clock.advance(due_ms + 0.4, 16.667)
        assert clock.dt_ms == 16.667
    clock.advance(601 * 16.667 + 2.5, 16.667)
    assert clock.dt_ms == 18.667

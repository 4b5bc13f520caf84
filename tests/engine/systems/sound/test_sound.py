"""Mixing sound decls, the sound device, and the tics that pace them."""

import numpy as np
import pytest
from support import heard, native, wait_until, write_wave

from framescope.engine.systems.sound import device
from framescope.engine.systems.sound.mixer import BLOCK, MAX_VOICES, RATE
from framescope.engine.systems.sound.tics import TicClock, tic_length_ms

GAME = native("def start(self, engine): self.play, self.stop = engine.play, engine.stop")
RAMP = np.arange(1000) * 8
DECLS = """
    ramp { ramp.wav }
    quiet { "ramp.wav" volume 0.5 }
    loud { flat.wav volume 4 }
    song { flat.wav music looping }
    other { ramp.wav music looping }
    either { flat.wav ramp.wav }
"""


@pytest.fixture
def game(start, write, tmp_path):
    write(DECLS, "base/sound/a.sndshd")
    write_wave(tmp_path / "base/ramp.wav", RAMP)
    write_wave(tmp_path / "base/flat.wav", [10_000] * 500)
    return lambda **options: start(GAME, **options)


@pytest.mark.parametrize("generic", [0, 1])
def test_sounds_are_added_from_the_frame_that_started_them(game, generic):
    rig = game(sets=[f"com_forceGenericSIMD {generic}"])
    expected = np.zeros(4 * BLOCK, int)
    expected[:1000] += RAMP
    expected[BLOCK : BLOCK + 1000] += RAMP // 8
    samples = heard(rig, "playSound ramp; step; eval game.play('quiet', 0.25); step 3")
    assert np.array_equal(samples, expected)
    assert rig.step("SIMD").detail.startswith("generic" if generic else "vector")


def test_a_sum_that_is_too_loud_is_clipped_and_does_not_wrap(game):
    samples = heard(game(), "playSound loud; playSound loud; step")
    assert set(samples) == {32767, 0}


def test_music_loops_with_no_gap_follows_its_volumes_and_gives_way_to_other_music(game):
    rig = game()
    script = "playSound song; step; s_musicVolume 0.5; s_effectsVolume 0; playSound ramp; step; s_volume 0.5; step"
    blocks = heard(rig, script).reshape(3, BLOCK)
    assert [set(block) for block in blocks] == [{10_000}, {5000}, {2500}]
    rest = heard(rig, "s_volume 1; s_musicVolume 1; playSound other; step; playSound other; step; stopSound; step")
    assert np.array_equal(rest[3 * BLOCK :], np.pad(np.resize(RAMP, 2 * BLOCK), (0, BLOCK)))


def test_several_files_take_turns_and_too_many_voices_drop_the_oldest_effect(game):
    rig = game()
    samples = heard(rig, "playSound either; step; playSound either; step")
    assert list(samples[1::BLOCK]) == [10_000, 8]
    rig.ok("playSound song; eval [game.play('ramp') for _ in range(100)]")
    voices = rig.session.parts.sound.mixer.voices
    assert len(voices) == MAX_VOICES
    assert voices[0].name == "song"


def test_a_file_at_another_rate_keeps_its_pitch(game, tmp_path):
    write_wave(tmp_path / "base/ramp.wav", 8000 * np.sin(np.arange(11025) * 2 * np.pi * 440 / 11025), 11025)
    samples = heard(game(), "playSound ramp; step 63")[:RATE]
    assert np.abs(np.fft.rfft(samples)).argmax() == 440


def test_saving_a_looping_sounds_decl_changes_it_as_it_plays(game, write):
    rig = game()
    rig.ok("playSound song; step")
    write("song { flat.wav music looping volume 0.25 }", "base/sound/a.sndshd")
    samples = heard(rig, "reloadDecls; step")
    assert list(samples[::BLOCK]) == [10_000, 2500]


@pytest.mark.parametrize(
    ("body", "why"),
    [("nope.ogg", "there is no nope.ogg"), ("../x.wav", "leaves the search path"), ("", "no sound file"),
     ("ramp.wav volume -5", "not decibels"), ("bad.wav", "damaged"), ("long.wav", "longer than the limit")],
)  # fmt: skip
def test_a_faulty_sound_is_a_beep_and_says_why(game, write, tmp_path, monkeypatch, body, why):
    monkeypatch.setattr(device, "LONGEST_SECONDS", 1)
    write(f"a {{ {body} }}", "base/sound/a.sndshd")
    write("RIFF", "base/bad.wav")
    write_wave(tmp_path / "base/long.wav", [0] * 16_000, 8000)
    rig = game()
    samples = heard(rig, "eval game.play('a'); step")
    assert samples.max() > 5000
    assert why in rig.logged("warning")[0] == rig.fails("playSound a")


def test_with_no_device_sound_is_degraded_and_the_game_runs(game):
    rig = game(live=True, sets=["s_driver pulseaudio"])
    assert rig.step("sound").state == "degraded"
    rig.ok("playSound ramp; step")
    assert rig.ok("eval game.count") == 1
    detail = rig.ok("s_driver null; s_restart")
    assert detail.startswith("Null")
    assert rig.step("sound").state == "ok"


def test_a_device_is_fed_while_the_game_runs_and_rests_while_it_is_paused(game):
    rig = game(live=True, sets=["s_driver null"])
    device = rig.session.parts.sound.speakers
    rig.ok("playSound song; step 5")
    assert device.played == 0
    rig.ok("resume")
    wait_until(lambda: device.played > 4 * BLOCK, "the device to take samples, though no frame runs")
    rig.ok("pause")
    wait_until(lambda: not device._device.running, "the device to stop")


def test_no_sound_loads_nothing(game):
    rig = game(sets=["s_noSound 1"])
    rig.ok("eval game.play('ramp')")
    assert rig.step("sound").state == "skipped"
    assert {row["state"] for row in rig.ok("listDecls")} == {"unparsed"}


def test_the_two_bulk_paths_give_the_same_frames(start):
    body = "def render(self, draw): draw.sprites(DOT, R.uniform(0, 50, (99, 2)), scale=R.uniform(0.1, 3, 99))"
    source = native(body, "import numpy as np\nR = np.random.default_rng(1)\nDOT = Image(np.full((3, 7, 3), 200))")
    rig = start(source)
    picture = rig.ok("step 4; hash")
    hashes = list(rig.engine.journal.hashes)
    rig.ok("restart; step 2; com_forceGenericSIMD 1; step 2")
    assert rig.ok("hash") == picture
    assert list(rig.engine.journal.hashes) == hashes
    assert [row["name"] for row in rig.ok("testSIMD")] == ["sprites", "sound"]


@pytest.mark.parametrize(("timescale", "length"), [(0.5, 32), (1, 16), (2, 8), (3, 5), (10, 1), (0.1, 160)])
def test_timescale_sets_the_real_length_of_a_tic(timescale, length):
    clock = TicClock()
    assert tic_length_ms(timescale) == length
    assert sum(len(clock.due(now, timescale, True)) for now in range(16, 1601, 16)) == 1600 // length


def test_at_most_ten_tics_are_caught_up_at_normal_speed_and_an_imprecise_wake_is_one_tic():
    clock = TicClock()
    assert clock.due(15, 1, True) == []
    assert clock.due(50, 1, True) == [34, 18, 2]
    assert len(clock.due(48 + 25 * 16, 1, True)) == 10
    assert clock.dropped == 15
    assert len(clock.due(848, 2, True)) == 50
    assert len(clock.due(5000, 10, False)) == 1
    assert clock.due(5001, 1, True) == []


def test_the_thread_counts_tics_that_no_frame_sees_or_waits_for(start):
    rig = start(native(), live=True)
    rig.ok("resume")
    tics = rig.session.parts.tics
    frame = rig.engine.frame

    def has_counted():
        rig.now += 16
        return tics.number >= 5

    wait_until(has_counted, "the tics")
    assert rig.engine.frame == frame
    assert rig.ok("tics")["time"] >= 80


def test_fixed_tics_set_every_frames_length_and_are_journalled(start):
    rig = start(native(), live=True, sets=["com_fixedTic 3"])
    rig.ok("resume")
    for now in (17, 60, 900):
        rig.tick_at(now)
    assert [rig.engine.journal.input_of(frame).dt_ms for frame in range(1, 5)] == [48] * 4
    rig = start(native(), sets=["com_fixedTic 3", "com_showTics 1", "com_speeds 1"])
    rig.ok("step 2")
    assert rig.ok("tics")["number"] == 6
    assert rig.logged("info")[-2] == "tics: 3"
    assert rig.logged("info")[-1][:12] == "frame:2 all:"

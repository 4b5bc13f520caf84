"""A hosted game's sounds and music follow SDL's rules on the virtual clock, and are heard in the engine's mix."""

import os
import subprocess

import numpy as np
import pytest
from support import GAME_PYTHON, heard, hosted, write_wave

from framescope.engine.systems.sound.mixer import BLOCK, RATE

HEADER = f"""
    pygame.mixer.quit()
    pygame.mixer.init({RATE}, -16, 2)
    mixer, music = pygame.mixer, pygame.mixer.music
    beep, ends, in_next_frame = mixer.Sound("beep.wav"), [], []
"""
LOOP = """
    kinds = [event.type - pygame.USEREVENT for event in pygame.event.get()]
    ends += [(kind, pygame.time.get_ticks()) for kind in kinds if kind >= 0]
    while in_next_frame: in_next_frame.pop()()
    pygame.display.flip()
    clock.tick(62)
"""
# No time passes in this, so it must come out the same on SDL's own mixer.
MIXER_SCRIPT = """
import pygame
pygame.init()
mixer, music, said = pygame.mixer, pygame.mixer.music, []
a, b = (mixer.Sound(buffer=bytes(4_000_000)) for _ in "ab")
def ask(*values): said.append([*values, len(pygame.event.get(pygame.USEREVENT))])
channel = mixer.Channel(2)
channel.set_endevent(pygame.USEREVENT); channel.set_volume(0.3); channel.play(a); channel.queue(b)
ask(channel.get_volume(), channel.get_sound() is a, channel.get_queue() is b, a.get_num_channels())
channel.stop(); ask(channel.get_sound() is b)
channel.play(a); channel.pause(); ask(channel.get_busy(), mixer.get_busy())
mixer.stop(); ask(channel.get_sound(), mixer.get_busy(), mixer.set_reserved(2), mixer.get_num_channels())
ask([a.play() is None for _ in range(7)], isinstance(a.play() or channel, mixer.Channel), mixer.find_channel().id)
a.stop(); mixer.set_num_channels(3); ask(mixer.get_busy(), mixer.get_num_channels(), a.get_length())
music.set_endevent(pygame.USEREVENT); music.load("long.wav"); ask(music.get_busy(), music.get_pos(), music.get_volume())
music.play(); music.play(-1); music.set_volume(0.3); ask(music.get_busy(), music.get_volume())
music.pause(); ask(music.get_busy())
music.unpause(); music.queue("long.wav"); music.stop(); ask(music.get_busy())
music.unload()
for call in ("music.play()", "music.set_pos(1)", "mixer.Channel(99)", "music.load('no.ogg')", "channel.play(3)"):
    try: eval(call)
    except Exception as error: ask(repr(error))
mixer.quit(); ask(mixer.get_busy())
print(*said, sep="\\n")
"""


@pytest.fixture
def rig(start, tmp_path):
    write_wave(tmp_path / "beep.wav", [8000] * (3 * BLOCK))
    rig = start(hosted(LOOP, HEADER))
    rig.ok("step")  # No time passes in the first frame.
    return rig


def levels(rig, script, side=0):
    """Run SCRIPT, and return one sample of each 16 ms of the mix so far.

    What a frame starts is heard in the time before the next frame, so one more frame is run.
    """
    return heard(rig, f"{script}; step", side)[BLOCK + BLOCK // 2 :: BLOCK].tolist()


def test_the_mixer_answers_as_sdls_own_does(start, write, tmp_path):
    write_wave(tmp_path / "long.wav", [0] * 80_000, 8000)
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    expected = subprocess.check_output([GAME_PYTHON, write(MIXER_SCRIPT)], env=environment, text=True).splitlines()[1:]
    rig = start(MIXER_SCRIPT)
    rig.ok("step 99")
    assert rig.logged("stdout") == expected


def test_a_sound_is_heard_and_ends_on_the_virtual_clock(rig):
    script = "step; eval beep.play(1).set_endevent(pygame.USEREVENT + 3); step 4"
    assert levels(rig, script) == [0] + [8000] * 4
    assert rig.ok("eval mixer.get_busy(), ends") == [True, []]
    assert levels(rig, "step 2")[5:] == [8000] * 2 + [0]
    assert rig.ok("eval mixer.get_busy(), ends") == [False, [[3, 112]]]


def test_volume_pan_pause_fade_and_stop_change_what_is_heard(rig):
    steps = [
        "beep.set_volume(0.5), (channel := mixer.Channel(1)).play(beep, -1)",
        "mixer.Channel(1).set_volume(0.25, 1)",
        "mixer.pause()",
        "mixer.unpause(), mixer.Channel(1).set_volume(1)",
        "beep.fadeout(48)",
        "0",
        "0",
        "0",
    ]
    script = "".join(f"eval {step}; step; " for step in steps)
    assert levels(rig, script) == pytest.approx([4000, 1000, 0, 4000, 2667, 1333, 0, 0], abs=2)
    assert levels(rig, "echo", side=1)[1] == 4000


def test_a_sound_accepts_numpys_numbers(rig):
    play = "beep.play(np.int64(-1), np.int32(900)).set_volume(np.float32(0.25), np.float64(0.5))"
    script = f"eval (lambda np: {play})(__import__('numpy')); step 2"
    assert levels(rig, script) == [2000, 2000]
    assert levels(rig, "echo", side=1)[-1] == 4000


def test_samples_made_or_changed_through_sndarray_are_what_is_heard(rig):
    samples = "__import__('numpy').full((700, 2), 500, 'int16')"
    rig.ok(f"eval setattr(mixer, 'made', pygame.sndarray.make_sound({samples}))")
    rig.ok("eval mixer.made.play(); step")
    script = "eval pygame.sndarray.samples(mixer.made).fill(-900), mixer.made.play(); step"
    assert levels(rig, script) == [500, -900]


@pytest.mark.parametrize("settings", ["22050, 8, 1", "44100, 32, 2", "11025, -8, 2", "44100, 16, 1"])
def test_any_mixer_format_comes_out_at_the_same_level(rig, settings):
    script = f"eval mixer.quit(), mixer.init({settings}, allowedchanges=0), mixer.Sound('beep.wav').play(); step 2"
    assert levels(rig, script)[1] == pytest.approx(8000, abs=300)


@pytest.mark.parametrize("source", ["'beep.wav'", "open('beep.wav', 'rb')"])
def test_music_plays_queues_and_ends_on_the_virtual_clock(rig, tmp_path, source):
    write_wave(tmp_path / "next.wav", [-4000] * (2 * BLOCK))
    begin = f"music.set_volume(1), music.load({source}), music.play(), music.queue('next.wav'), "
    begin += "music.set_endevent(pygame.USEREVENT)"
    rig.ok(f"eval in_next_frame.append(lambda: ({begin})); step 3")
    assert rig.ok("eval music.get_pos()") == 32
    assert rig.ok("eval music.get_busy()") is True
    assert levels(rig, "step 4") == [8000] * 3 + [-4000] * 2 + [0] * 2
    assert rig.ok("eval ends") == [[0, 64], [0, 96]]
    assert rig.ok("eval music.get_busy()") is False


def test_music_starts_where_it_is_told_to_and_loops_from_its_beginning(rig, tmp_path):
    write_wave(tmp_path / "steps.wav", np.repeat([100, 200, 300], BLOCK))
    script = "eval music.set_volume(1), music.load('steps.wav'), music.play(2, 0.032); step 6"
    assert levels(rig, script) == [300, 100, 200, 300, 0, 0]


def test_music_that_only_sdl_can_read_is_heard_too(rig, tmp_path):
    samples = np.full(4 * BLOCK, 3000, ">i2").tobytes()
    common = b"COMM" + (18).to_bytes(4) + b"\0\1" + (4 * BLOCK).to_bytes(4) + b"\0\x10\x40\x0e\xbb\x80" + bytes(6)
    body = b"AIFF" + common + b"SSND" + (8 + len(samples)).to_bytes(4) + bytes(8) + samples
    (tmp_path / "a.aiff").write_bytes(b"FORM" + len(body).to_bytes(4) + body)
    assert levels(rig, "eval music.set_volume(1), music.load('a.aiff'), music.play(); step 5") == [3000] * 4 + [0]


def test_a_game_that_spins_until_a_sound_ends_gets_there(start, tmp_path):
    write_wave(tmp_path / "beep.wav", [8000] * BLOCK)
    assert start(hosted(LOOP, HEADER + "    beep.play()\n    while mixer.get_busy(): pass")).do("step").ok


@pytest.mark.parametrize("source", ["beep", "music"])
def test_a_sound_is_heard_through_a_wait_after_which_it_is_stopped(rig, source):
    begin = f"music.set_volume(1), music.load('beep.wav'), {source}.play(-1), pygame.time.wait(160), {source}.stop()"
    assert levels(rig, f"eval in_next_frame.append(lambda: ({begin})); step 2") == [8000] * 10 + [0]


def test_a_subclass_of_sound_need_not_be_hashable(rig):
    assert levels(rig, "eval type('Mine', (mixer.Sound,), {'__eq__': None})('beep.wav').play(); step") == [8000]


@pytest.mark.parametrize(("loops", "times"), [(0, 1), (1, 1), (2, 2)])
def test_musics_loops_count_the_first_time_too(rig, loops, times):
    script = f"eval music.set_volume(1), music.load('beep.wav'), music.play({loops}); step 8"
    assert levels(rig, script).count(8000) == 3 * times
    rig.ok(f"eval music.set_endevent(pygame.USEREVENT), music.play(), music.queue('beep.wav', loops={loops}); step 12")
    (_, first_ended_ms), (_, queued_ended_ms) = rig.ok("eval ends")
    assert queued_ended_ms - first_ended_ms == 48 * times


def test_fades_take_the_time_that_they_take_in_sdl(start, tmp_path):
    write_wave(tmp_path / "long.wav", [0] * 80_000, 8000)
    rig = start("""
        import pygame
        pygame.init()
        music, wait, ticks = pygame.mixer.music, pygame.time.wait, pygame.time.get_ticks
        music.set_endevent(pygame.USEREVENT); wait(1)
        for then in (lambda: music.load("long.wav"), music.unload, music.play):
            music.load("long.wav"); music.play(); music.fadeout(450); began = ticks(); then()
            print(ticks() - began, len(pygame.event.get(pygame.USEREVENT)), music.get_busy())
        music.fadeout(3000); music.fadeout(100); music.set_pos(2); wait(101); print(music.get_busy())
        sound, channel = pygame.mixer.Sound("long.wav"), pygame.mixer.Channel(0)
        channel.play(sound, fade_ms=1000); wait(500); print(channel.get_volume())
        channel.set_volume(0.25); wait(500); print(channel.get_volume())
        channel.pause(); channel.fadeout(300); wait(400); channel.unpause(); wait(1); print(channel.get_busy())
        channel.play(sound); channel.set_volume(0); channel.fadeout(50); wait(200); print(channel.get_busy())
    """)
    rig.ok("step 99")
    assert rig.logged("stdout") == ["500 1 False", "500 1 False", "0 0 True", "False", "0.5", "1.0", "False", "True"]

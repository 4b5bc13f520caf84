"""A pyxel game's sound follows the virtual clock, and plays through the engine's mixer."""

import ast
import wave

import numpy as np
import pytest
from marks import needs_fork
from support import RATE, heard, write_wave
from toolkit_games import WITH_TOOLKITS, pyxel_game, run_bare

SOUNDS = """
pyxel.sounds[0].set("a2a2", "s", "7", "n", 13)
pyxel.sounds[1].mml("T200 @1 L16 cde")
pyxel.sounds[2].set("a3", "s", "7", "n", 21)
pyxel.musics[0].set([0, 1], [1])
"""
PLAYS = """
def play(sec):
    pyxel.playm(0, sec=sec, loop=True)
    pyxel.channels[2].play([pyxel.sounds[1], pyxel.sounds[0]], sec)
    pyxel.play(3, "T240 c [d]", sec)
positions = lambda: [pyxel.play_pos(channel) for channel in range(4)]
"""


def test_play_pos_is_where_pyxel_itself_would_be(start, write):
    sought = "print([play(frame / 31) or positions() for frame in range(30)])"
    bare = run_bare(write(f"import pyxel\npyxel.init(8, 8, headless=True)\n{SOUNDS}{PLAYS}{sought}", "bare.py"))
    update = "if not log: play(0)\nlog.append(positions())"
    rig = start(pyxel_game(update, header=SOUNDS + PLAYS, options="fps=31"), WITH_TOOLKITS)
    log = ast.literal_eval(rig.ok("step 30; eval repr(log)"))
    assert bare[-1][2] is None
    assert log == [[position and pytest.approx(position, abs=0.001) for position in row] for row in bare]


def pitch(samples):
    return np.abs(np.fft.rfft(samples - samples.mean())).argmax() * RATE / len(samples)


def test_it_is_heard_and_an_effect_hands_the_channel_back_to_the_music(start, tmp_path):
    update = """
        if pyxel.btnp(pyxel.KEY_M): pyxel.play(0, [0, 0], loop=True)
        if pyxel.btnp(pyxel.KEY_E): pyxel.play(0, 2, resume=True)
        if pyxel.btnp(pyxel.KEY_Q): pyxel.channels[0].gain /= 2
        if pyxel.btnp(pyxel.KEY_S): pyxel.stop()
    """
    rig = start(pyxel_game(update, header=SOUNDS + "pyxel.sounds[0].save('own', 0.2)"), WITH_TOOLKITS)
    tenth = RATE // 10
    music = heard(rig, "key m down; step 30")[-tenth:]
    with wave.open(str(tmp_path / "own.wav")) as file:
        own = np.frombuffer(file.readframes(10**6), "<i2")
    assert pitch(music) == pytest.approx(440, abs=10)
    assert music.std() == pytest.approx(own.std(), rel=0.1)
    assert pitch(heard(rig, "key e down; step 5")[-tenth:]) == pytest.approx(880, abs=10)
    assert pitch(heard(rig, "step 7")[-tenth:]) == pytest.approx(440, abs=10)
    position = (41 / 30) % (2 * 26 / 120)  # as if it had never been interrupted
    assert rig.ok("eval pyxel.play_pos(0)") == pytest.approx(divmod(position, 26 / 120), abs=1e-3)
    assert heard(rig, "key q down; step 6")[-tenth:].std() == pytest.approx(music.std() / 2, rel=0.1)
    assert not heard(rig, "key s down; step 6")[-tenth:].any()
    assert pitch(heard(rig, "seek 20; key x down; step 6")[-tenth:]) == pytest.approx(440, abs=10)


@pytest.mark.parametrize("method", [pytest.param("checkpoints", marks=needs_fork), "snapshot"])
def test_pygames_mixer_is_heard_beside_pyxels_and_follows_the_games_clock(start, tmp_path, method):
    write_wave(tmp_path / "music.wav", np.full(RATE // 2, 1000))
    header = """
        pygame.init()
        effect = pygame.mixer.Sound("music.wav")
        pygame.mixer.music.load("music.wav")
        pygame.mixer.music.set_endevent(pygame.USEREVENT)
    """
    update = """
        if pyxel.frame_count == 2: pygame.mixer.music.play()
        if pyxel.frame_count == 16: effect.play(-1)
        if pyxel.frame_count == 22: pyxel.play(0, "T120 o4 a1")
        if pyxel.btnp(pyxel.KEY_R): pyxel.reset()
        log.append((pygame.mixer.music.get_busy(), len(pygame.event.get(pygame.USEREVENT)), effect.get_num_channels()))
    """
    source = "import pygame\n" + pyxel_game(update, header=header, options="fps=25")  # Linux may need this order.
    rig = start(source, WITH_TOOLKITS, sets=[f"com_rewind {method}"])
    totals = lambda script: rig.ok(f"{script}; eval [sum(column) for column in zip(*log)]")  # noqa: E731
    assert np.count_nonzero(heard(rig, "step 16")) / RATE == pytest.approx(0.5, abs=0.05)
    both = heard(rig, "step 10")[-RATE // 10 :]
    assert both.mean() == pytest.approx(1000, rel=0.1)
    assert pitch(both) == pytest.approx(440, abs=10)
    assert totals("verify") == [13, 1, 10]
    assert totals("seek 8; step 18") == [13, 1, 10]
    history = rig.ok("history")
    assert method != "snapshot" or (history["method"], history["restarts"]) == ("snapshots", 0)
    assert not heard(rig, "key r down; step 2")[-RATE // 50 :].any()
    write_wave(tmp_path / "music.wav", np.full(RATE, 1000))
    assert "plays it with pygame's mixer" in str(rig.ok("reload")["needs_restart"])


LONG = {
    "mml": "mml('T150 @ENV1{127,30,40} L8 [o3 c e >g4. & g [@1 V60 d+ r @0 V110]2 <a]4 K12 Q100 @VIB1{9,12,30} c1&2')",
    "endless": "mml('T99 @2 c [e8 Q40 g8. >c16<]')",
    "notes": "set('c2 e2 r g3 a1 ' * 9, 'tsp', '7356', 'nsfnv', 19)",
    "file": "set('c2 r g3 ' * 9, 's', '7', 'f', 30); sound.save('file', 6.75); sound.pcm('file.wav')",
}


@pytest.mark.parametrize("kind", LONG)
def test_a_long_sound_is_heard_as_pyxel_would_play_it(start, tmp_path, kind):
    header = f"sound = pyxel.sounds[0]; sound.{LONG[kind]}; sound.save('own', 9); pyxel.play(0, 0, loop=True)"
    ours = heard(start(pyxel_game(header=header, options="fps=10"), WITH_TOOLKITS), "step 90")
    with wave.open(str(tmp_path / "own.wav")) as file:
        own = np.frombuffer(file.readframes(10**6), "<i2")
        own = np.interp(np.arange(8 * RATE) * file.getframerate() / RATE, np.arange(len(own)), own)
    ours = ours[np.flatnonzero(ours)[0] :]
    windows = [samples[: 8 * RATE].reshape(80, -1) for samples in (ours, own)]
    loudness = [each.std(axis=1) for each in windows]
    assert loudness[0] == pytest.approx(loudness[1], abs=loudness[1].max() / 10)
    differences = [abs(pitch(a) - pitch(b)) for a, b in zip(*windows, strict=True) if b.std() > loudness[1].max() / 10]
    assert np.mean(np.array(differences) <= 10) > 0.9

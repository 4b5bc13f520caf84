"""pyglet's and arcade's sound goes through the engine's mixer, on the game's clock."""

import numpy as np
import pytest
from support import heard, write_wave
from toolkit_games import WITH_TOOLKITS, arcade_game, pyglet_game

from framescope.engine.systems.sound.mixer import RATE

TONE = np.full(RATE // 5, 8000)  # 0.2 s


def seconds_of(samples, level):
    return np.count_nonzero(abs(samples - level) < 100) / RATE


def test_a_player_goes_through_its_queue_on_time_with_no_thread(start, tmp_path):
    write_wave(tmp_path / "tone.wav", TONE)
    write_wave(tmp_path / "music.wav", TONE // 2)
    body = """
        class Endless(pyglet.media.Source):
            audio_format = pyglet.media.codecs.AudioFormat(1, 8, 8000)
            def get_audio_data(self, count, compensation_time=0):
                return pyglet.media.codecs.AudioData(bytes([136]) * count, count, 0, count / 8000, [])
        player = pyglet.media.Player()
        player.queue([pyglet.media.load("tone.wav", streaming=False), pyglet.media.load("music.wav"), Endless()])
        player.push_handlers(on_eos=lambda: seen.append(round(time.perf_counter(), 2)))
        player.play()
    """
    rig = start(pyglet_game(body, header="import threading, time"), WITH_TOOLKITS)
    samples = heard(rig, "step 120")
    assert rig.ok("eval seen") == [0.2, 0.4]
    assert [seconds_of(samples, level) for level in (8000, 4000, 2048)] == pytest.approx([0.2, 0.2, 1.6], abs=0.05)
    assert rig.ok("eval threading.active_count()") == 1
    assert rig.ok("seek 15; eval seen") == [0.2]


def test_arcades_volume_pan_speed_and_loop(start, tmp_path):
    write_wave(tmp_path / "tone.wav", TONE)
    rig = start(arcade_game(header="tone = arcade.load_sound('tone.wav')"), WITH_TOOLKITS)
    rig.ok("eval tone.play(volume=0.5, pan=-1, speed=2); step 30")
    assert seconds_of(heard(rig, "step"), 4000) == pytest.approx(0.1, abs=0.01)
    assert not heard(rig, "step", side=1).any()
    rig.ok("eval setattr(game, 'player', tone.play(loop=True)); step 60")
    looped = np.trim_zeros(heard(rig, "eval tone.stop(game.player); step 30", side=1))
    assert len(looped) / RATE == pytest.approx(1, abs=0.05)
    assert seconds_of(looped, 8000) == pytest.approx(len(looped) / RATE, abs=0.002)  # It has no gaps.
    assert "sound " in " ".join(step.name for step in rig.engine.game.own_startup())


def test_pygames_mixer_is_heard_beside_pyglets_and_follows_the_games_clock(start, tmp_path):
    write_wave(tmp_path / "tone.wav", TONE)
    write_wave(tmp_path / "music.wav", np.full(RATE // 2, 1000))
    body = """
        pyglet.media.load("tone.wav", streaming=False).play()
        import pygame
        pygame.init()
        pygame.mixer.music.load("music.wav")
        pygame.mixer.music.set_endevent(pygame.USEREVENT)
        pygame.mixer.music.play()
        busy = []
        @window.event
        def on_draw():
            busy.append(pygame.mixer.music.get_busy())
            seen.extend(len(busy) for event in pygame.event.get(pygame.USEREVENT))
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    samples = heard(rig, "step 60")
    assert [seconds_of(samples, level) for level in (9000, 1000)] == pytest.approx([0.2, 0.3], abs=0.05)
    assert rig.ok("eval [sum(busy), seen]") == [29, [30]]
    assert rig.ok("verify; seek 40; eval [sum(busy), seen]") == [29, [30]]
    write_wave(tmp_path / "music.wav", TONE)
    rig.ok("reload; step")
    assert "plays it with pygame's mixer" in " ".join(line.text for line in rig.lines)


def test_a_setting_that_is_no_number_raises_at_the_games_own_line(start, tmp_path):
    write_wave(tmp_path / "tone.wav", TONE)
    body = """
        player = pyglet.media.load("tone.wav", streaming=False).play()
        listener = pyglet.media.get_audio_driver().get_listener()
        listener.volume = "0.5"  # as from a file of settings
        for owner, name, value in ((player, "volume", None), (player, "position", "up"), (listener, "volume", None)):
            try:
                setattr(owner, name, value)
            except (TypeError, ValueError) as error:
                seen.append(type(error).__name__)
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    assert heard(rig, "step 20").max() == 4000
    assert rig.ok("eval seen") == ["TypeError", "ValueError", "TypeError"]

"""The probe finds where each frame ends in any shape of game loop, and runs every clock on virtual time."""

import pytest
from support import hosted
from timed_games import results_after

# The parts from which the shapes of loop below are put together.
CALLS = {
    "get": "pygame.event.get()",
    "poll": "while pygame.event.poll(): pass",
    "keys": "[pygame.key.get_pressed() for _ in range(20)]",
    "update": "passes += 1",
    "flip": "pygame.display.flip()",
    "flips": "for _ in range(8): pygame.display.update()",
    "tick": "clock.tick(50)",
    "uncapped": "clock.tick()",
    "sleep": "time.sleep(0.005)",
    "wait": "pygame.time.wait(20)",
    "spin": "until = pygame.time.get_ticks() + 20\nwhile pygame.time.get_ticks() < until: pass",
    "one-line": "pygame.event.get(); passes += 1; pygame.display.flip(); clock.tick(50)",
    "gets": "for kind in (pygame.QUIT, pygame.KEYDOWN): pygame.event.get(kind)",
    "peeks": "[pygame.event.peek(pygame.QUIT) for _ in range(4)]",
    "busy": "for _ in range(12_000): pygame.mouse.get_pos(), pygame.time.get_ticks()",
    "dirty": "for _ in range(600): pygame.display.update((0, 0, 1, 1))",
    "limit": "due = pygame.time.get_ticks() + 20\nwhile pygame.time.get_ticks() < due: pygame.time.wait(1)",
    "two-ticks": "clock.tick(50); pygame.event.get(); passes += 1; pygame.display.flip(); clock.tick(50)",
    "present": "pygame.display.update()",
    "subprocess": "subprocess.Popen([sys.executable, '-Sc', '']).wait(60)",
}


@pytest.mark.parametrize(
    ("shape", "period_ms"),
    [("get update flip tick", 20), ("tick get update flip", 20), ("get update tick flip", 20),
     ("update flip get tick", 20), ("get update tick", 20), ("get tick update", 20), ("update flip wait", 20),
     ("poll keys update flips tick", 20), ("get update flip wait sleep", 25), ("get sleep update flip tick", 20),
     ("get update flip", 16), ("get update flip uncapped", 16), ("get update", 16), ("poll update", 16),
     ("update sleep", 5), ("update flip", 16), ("get update subprocess flip tick", 20), ("get update flip spin", 20),
     ("one-line", 20), ("gets update flip tick", 20), ("gets update tick", 20), ("get peeks update flip tick", 20),
     ("get busy update dirty tick", 20), ("get update flip get present tick", 20),
     ("get flip sleep update present tick", 20), ("get flip keys update present", 16),
     ("get update flip limit", 20), ("two-ticks", 40)],
)  # fmt: skip
def test_one_step_is_one_pass_of_the_loop(start, shape, period_ms):
    rig = start(hosted("\n".join(CALLS[name] for name in shape.split()), "import subprocess, sys\npasses = 0"))
    reading = "eval [passes, pygame.time.get_ticks()]"
    passes, ticks = rig.ok(f"step 2; {reading}")
    assert passes <= 4
    after_each_step = results_after(rig, ["step"] * 3, reading)
    assert after_each_step == [[passes + n, ticks + n * period_ms] for n in (1, 2, 3)]


def test_frame_0_is_the_first_read_and_a_loading_screen_comes_before_it(start):
    loop = "pygame.event.get()\npasses += 1\npygame.display.flip()\nclock.tick(60)"
    rig = start(hosted(loop, "passes = 0\nfor _ in range(30): screen.fill('red'); pygame.display.flip()"))
    assert rig.ok("eval passes") == 0
    assert rig.pixels()[0, 0].tolist() == [255, 0, 0]
    assert rig.ok("step 7; eval passes") == 7


def test_every_time_source_shares_the_virtual_clock(start):
    loop = "pygame.event.get()\npygame.display.flip()\ndts.append(other.tick(40))"
    rig = start(hosted(loop, "dts = []\nother = pygame.Clock()\nclass Holder: now = time.perf_counter"))
    clocks = "pygame.time.get_ticks(), time.monotonic(), Holder().now(), time.time_ns(), other.get_time(), dts"
    assert rig.ok(f"step 5; eval {clocks}") == [100, 0.1, 0.1, 1_704_067_200_100_000_000, 25, [25] * 4]


def test_in_a_window_tick_returns_the_time_that_really_passed(start):
    rig = start(hosted("pygame.event.get()\npygame.display.flip()\ndts.append(clock.tick(50))", "dts = []"), live=True)
    rig.ok("resume")
    for now in (0, 20, 39, 53, 900):
        rig.tick_at(now)
    assert rig.ok("eval dts") == [20, 33, 20]


def test_event_wait_idles_frame_by_frame_until_a_timer_or_input(start):
    header = "seen = []\npygame.event.clear()\npygame.display.flip()\npygame.time.set_timer(pygame.USEREVENT, 100, 2)"
    rig = start(
        hosted("event = pygame.event.wait()\nseen.append((event.type == pygame.USEREVENT, time.monotonic()))", header)
    )
    assert rig.ok("step 20; key f1 down; step; eval seen") == [[True, 0.112], [True, 0.208], [False, 0.32]]


def test_hooks_called_from_eval_or_a_thread_end_no_frame(start):
    header = "import threading\nthreading.Thread(target=lambda: [time.sleep(0.001) for _ in iter(int, 1)]).start()"
    rig = start(hosted(header=header))
    rig.ok("step 3; eval pygame.display.flip(), pygame.event.wait(), clock.tick(1), time.sleep(0)")
    assert rig.engine.frame == 3
    assert rig.ok("eval pygame.time.get_ticks()") == 40


def test_an_uncapped_tick_gives_16_ms_from_the_first(start):
    assert start(hosted("dts.append(clock.tick())", "dts = []")).ok("step 2; eval dts") == [16, 16]


def test_a_pass_that_reads_and_presents_twice_in_a_helper_is_one_frame_after_the_first(start):
    header = "passes = 0\ndef half():\n    pygame.event.get()\n    pygame.display.flip()"
    rig = start(hosted("half()\npasses += 1\nhalf()\nclock.tick(50)", header))
    first = rig.ok("step 2; eval passes")
    assert results_after(rig, ["step"] * 3, "eval passes") == [first + 1, first + 2, first + 3]


def test_a_picture_that_is_left_up_in_mid_pass_gets_its_own_frame(start):
    loop = """
        pygame.event.get()
        screen.fill("red"); pygame.display.flip()
        pygame.time.wait(500)
        screen.fill("blue")
        pygame.display.flip()
        clock.tick(50)
    """
    rig = start(hosted(loop))
    red, blue = [255, 0, 0], [0, 0, 255]
    for color in (red, blue, red, blue):
        rig.ok("step")
        assert rig.pixels()[0, 0].tolist() == color


def test_nested_menu_loops_step_one_pass_at_a_time(start):
    header = """
        seen = []
        def menu():
            while not pygame.event.get(pygame.KEYUP):
                seen.append("menu")
                pygame.display.flip()
                clock.tick(30)
    """
    rig = start(
        hosted(
            "if pygame.event.get(pygame.KEYDOWN): menu()\nseen.append('game')\npygame.display.flip()\nclock.tick(60)",
            header,
        )
    )
    seen = rig.ok("step 2; key m down; step 2; key m up; step 2; " * 2 + "eval seen")
    assert seen == ["game", "game", "menu", "menu", "game", "game"] * 2


@pytest.mark.parametrize(
    ("wait", "beats"), [("clock.tick(50); await asyncio.sleep(0)", 7), ("await asyncio.sleep(0.02)", 10)]
)
def test_asyncio_runs_on_the_virtual_clock_and_other_tasks_end_no_frame(start, wait, beats):
    header = f"""
        import asyncio
        passes = beats = 0
        async def beat():
            global beats
            while True:
                await asyncio.sleep(0.1)
                beats += 1
        async def main():
            global passes
            task = asyncio.create_task(beat())
            while True:
                pygame.event.get()
                passes += 1
                pygame.display.flip()
                {wait}
        asyncio.run(main())
    """
    source = hosted("break", header)
    # A task takes two rounds of the event loop to wake, and with `tick` each of those is a frame.
    assert start(source).ok("step 53; eval passes, pygame.time.get_ticks(), beats") == [53, 1040, beats]


def test_vsync_paces_a_game_that_has_no_clock(start):
    rig = start(
        hosted("pygame.event.get()\npygame.display.flip()", "pygame.display.set_mode((9, 9), pygame.SCALED, vsync=1)")
    )
    rig.ok("step 2")
    assert rig.engine.game.wait_ms == 16


def test_the_date_follows_the_virtual_clock_and_keeps_its_types(start, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    rig = start(
        hosted("pygame.event.get()\nclock.tick(1)", "import pickle\nfrom datetime import date, datetime, timezone")
    )
    readings = """str(datetime.now()), str(datetime.now(timezone.utc)), str(datetime.today()), str(date.today()),
        time.strftime('%X'), time.gmtime().tm_sec, time.ctime(),
        time.clock_gettime(time.CLOCK_MONOTONIC) if hasattr(time, 'clock_gettime') else time.monotonic(),
        type(pickle.loads(pickle.dumps(datetime.now()))) is datetime"""
    now = "2024-01-01 00:00:03"
    expected = [now, now + "+00:00", now, now[:10], now[11:], 3, "Mon Jan  1 00:00:03 2024", 3, True]
    assert rig.ok("step 4; eval " + " ".join(readings.split())) == expected


@pytest.mark.parametrize("waiting", ["time.sleep(0.005)", "pygame.time.wait(5)", "pass"])
def test_a_thread_that_the_game_waits_for_sees_time_pass(start, waiting):
    header = f"""
        import threading
        def load():
            until = time.time() + 0.02
            while time.time() < until: {waiting}
        thread = threading.Thread(target=load); thread.start(); thread.join()
    """
    assert start(hosted(header=header)).do("step 2").frame == 2


def test_the_loop_may_be_in_another_thread(start):
    header = """
        import threading
        passes = 0
        def loop():
            global passes
            while True:
                pygame.event.get()
                passes += 0 // (3 - passes) + 1
                pygame.display.flip()
        threading.Thread(target=loop).start()
    """
    rig = start(hosted("break", header))
    assert rig.ok("step 2; eval passes") == 2
    assert "ZeroDivisionError" in rig.fails("step 5")


def test_a_thread_that_only_reads_input_does_not_take_over_the_frames(start):
    header = "import threading\npasses = 0\ndef read():\n    while True: pygame.event.get(); time.sleep(0.01)\n"
    header += "threading.Thread(target=read, daemon=True).start()"
    assert start(hosted("clock.tick(60)\npasses += 1\npygame.display.flip()", header)).ok("step 30; eval passes") == 30


def test_the_main_thread_takes_over_from_a_loader_that_pumped_events(start):
    header = "import threading\npasses = 0\n"
    header += "loader = threading.Thread(target=pygame.event.pump)\nloader.start(); loader.join()"
    rig = start(hosted("pygame.event.get()\npasses += 1\npygame.display.flip()\nclock.tick(60)", header))
    assert rig.ok("step 5; eval passes") == 5


def test_a_game_may_divide_by_the_time_that_its_frame_took(start):
    loop = "began = time.time()\npygame.event.get()\nmiddle = time.time()\n"
    loop += "rate = 1 / (time.time() - middle)\nclock.tick(60)"
    assert start(hosted(loop)).ok("step 5; eval rate") == pytest.approx(1e6, rel=0.3)


def test_a_game_that_draws_only_after_an_event_is_sent_one(start):
    rig = start(hosted("pygame.event.wait()\ndraws += 1\npygame.display.flip()", "draws = 0\npygame.event.clear()"))
    assert rig.ok("step 9; eval draws") == 1


def test_hooked_functions_are_copied_and_pickled_as_the_built_ins_are(start):
    header = "import copy, pickle\n"
    header += "held = [time.time, time.sleep, pygame.time.get_ticks, pygame.image.load, pygame.mixer.music.play]"
    rig = start(hosted(header=header))
    assert rig.ok("eval copy.deepcopy(held) == pickle.loads(pickle.dumps(held)) == held") is True

"""The clock and the event loop of pyglet and arcade."""

import pytest
from toolkit_games import WITH_TOOLKITS, arcade_game, pyglet_game


def test_an_arcade_game_updates_and_draws_once_a_frame_at_any_rate(start):
    body = """
        dts, draws, fixed = [], 0, 0
        def on_update(self, dt): self.dts.append(dt)
        def on_fixed_update(self, dt): self.fixed += 1
        def on_draw(self): self.draws += 1
    """
    rig = start(arcade_game(body), WITH_TOOLKITS)
    assert rig.ok("step 300; eval [len(game.dts), game.draws, game.fixed]") == [300, 300, 300]
    assert rig.ok("eval [min(game.dts), max(game.dts)]") == pytest.approx([1 / 60] * 2, abs=1e-6)
    assert rig.engine.journal.time_ms(300) == pytest.approx(5000, abs=0.2)
    assert rig.ok("eval game.mouse is not None") is True  # It is missing in arcade's own headless mode.
    # A whole number of ms is where the rounding of floats would lose draws.
    rig.ok("eval game.set_update_rate(1 / 50), game.set_draw_rate(1 / 50)")
    before = rig.ok("step 2; eval [len(game.dts), game.draws]")
    assert rig.ok("step 200; eval [len(game.dts), game.draws]") == [count + 200 for count in before]
    assert rig.ok("eval game.dts[-1]") == pytest.approx(1 / 50, abs=2e-6)


def test_scheduled_functions_run_as_often_as_they_ask_and_a_frame_is_one_picture(start):
    body = """
        calls = dict.fromkeys(["fast", "slow", "once", "every", "draw"], 0)
        def count(dt, name): calls[name] += 1
        pyglet.clock.schedule_interval(count, 1 / 120, "fast")
        pyglet.clock.schedule_interval(count, 0.24, "slow")
        pyglet.clock.schedule_once(count, 0.5, "once")
        window.push_handlers(on_draw=lambda: count(0, "draw"))
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    calls = rig.ok("step 60; eval calls")
    assert (calls["draw"], calls["slow"], calls["once"]) == (60, 4, 1)
    assert 119 <= calls["fast"] <= 121
    rig.ok('eval pyglet.clock.unschedule(count), pyglet.clock.schedule(count, "every")')
    before = rig.ok("step 2; eval calls")
    assert rig.ok("step 30; eval calls") == before | {name: before[name] + 30 for name in ("every", "draw")}


def test_a_game_that_schedules_nothing_still_gets_its_input_and_can_end(start):
    source = pyglet_game("listen('on_key_press')").replace("run()", "run(None)\nprint('after the loop')")
    rig = start(source, WITH_TOOLKITS)
    assert rig.ok("step 3; key a down; step; eval seen") == [["key_press", 97, 0]]
    assert rig.engine.journal.time_ms(4) == 66.668
    rig.do("key escape down; step")
    assert rig.ok("status")["state"] == "ended"
    assert any("after the loop" in line.text for line in rig.lines)


def test_a_hand_written_loop_has_one_pass_a_frame(start):
    body = """
        listen("on_key_press")
        dts = []
        while not window.has_exit:
            dts.append(pyglet.clock.tick())
            window.dispatch_events()
            window.clear()
            window.flip()
            if len(dts) > 10:
                time.sleep(1 / 30)
        raise SystemExit
    """
    rig = start(pyglet_game(body, header="import time"), WITH_TOOLKITS)
    assert rig.ok("step 5; eval dts") == pytest.approx([0] + [1 / 60] * 4, abs=1e-6)  # by vsync
    assert rig.ok("key a down; step; eval seen") == [["key_press", 97, 0]]
    assert rig.ok("step 10; eval [len(dts), dts[-1]]") == pytest.approx([16, 1 / 30], abs=1e-6)
    rig.do("close; step 2")
    assert rig.ok("status")["state"] == "ended"


def test_an_event_that_a_thread_posts_comes_on_the_same_frame_in_a_replay(start):
    body = """
        window.register_event_type("on_loaded")
        draws = []
        window.push_handlers(on_loaded=lambda: seen.append(len(draws)), on_draw=lambda: draws.append(0))
        def work():
            time.sleep(0.1)
            pyglet.app.platform_event_loop.post_event(window, "on_loaded")
        threading.Thread(target=work).start()
    """
    rig = start(pyglet_game(body, header="import threading, time"), WITH_TOOLKITS)
    live = rig.ok("step 20; eval seen")
    assert len(live) == 1
    assert rig.ok("verify; eval seen") == live
    assert {"kind": "posted", "name": "on_loaded", "read": True}.items() <= rig.ok("events 1 all")[0].items()

"""Key binds, and the drop-down console that takes keys before them."""

import pytest
from support import hosted, native

GAME = native(
    """
    def frame(self, engine):
        keys = engine.input
        self.jump = "".join(mark for mark, ask in zip("phr", (keys.pressed, keys.held, keys.released)) if ask("_Jump"))
        self.keys = [event.key for event in keys.events if event.kind == "keydown"]
    """,
    "speed = Cvar('g_speed', 1)",
)


def tap(rig, *keys):
    for key in keys:
        rig.ok(f"key {key} down; key {key} up")
    rig.until(lambda: not rig.engine.buffer.busy)


def type_line(rig, text):
    tap(rig, *("space" if letter == " " else letter for letter in text))


def test_an_action_is_held_while_any_of_its_keys_is(start):
    rig = start(GAME)
    rig.ok("bind SPACE _JUMP; bind UPARROW _jump; bind MWHEELUP _jump")
    script = ["key space down", "key up down; key space up", "unbindall", "key up up", "key space down"]
    for line, state in zip(script, ["ph", "ph", "h", "r", ""], strict=True):
        rig.ok(f"{line}; step")
        assert rig.ok("eval game.jump") == state
    rig.ok("bind mwheeldown _jump; wheel -1; step")
    assert rig.ok("eval game.jump") == "p"
    assert rig.ok("events")[0] == {
        "frame": 1,
        "kind": "keydown",
        "key": "space",
        "text": " ",
        "repeat": False,
        "action": "_jump",
    }


@pytest.mark.parametrize("source", [GAME, hosted(header="g_speed = 1")], ids=["native", "pygame"])
def test_a_command_bind_fires_once_for_each_press_even_while_paused(start, source):
    rig = start(source)
    rig.ok("bind mouse2 toggle g_speed 1 2 3; bind t toggle g_speed 1 2 3; key t down; key t repeat; key t down")
    rig.until(lambda: not rig.engine.buffer.busy)
    rig.ok("key t up")
    assert rig.ok("get g_speed") == 2
    rig.ok("mouse 1 1 right down")
    rig.until(lambda: not rig.engine.buffer.busy)
    assert rig.ok("get g_speed") == 3
    assert rig.engine.frame == 0


def test_a_bound_key_still_reaches_the_game_and_cannot_trigger_itself(start):
    rig = start(GAME)
    rig.ok('bind a "key a up; key a down; toggle g_speed 1 2 3"; key a down')
    rig.ok("step")
    assert rig.ok("eval game.keys") == ["a", "a"]
    assert rig.ok("get g_speed") == 2


def test_binds_are_shown_listed_and_cleared(start):
    rig = start(GAME)
    rig.ok("bind 0x61 echo two words; bind SEMICOLON _x; bind JOY3 _x")
    assert rig.ok("bind A") == "echo two words"
    assert [row["key"] for row in rig.ok("listBinds")] == ["a", "joy3", "semicolon"]
    rig.ok("unbind _X")
    assert [row["key"] for row in rig.ok("listBinds")] == ["a"]
    assert rig.fails("bind spcae x").startswith("no key named spcae; did you mean space")
    assert rig.fails("unbind nothing").startswith("no key named nothing")


def test_the_console_takes_the_keys_edits_completes_and_recalls(start):
    rig = start(GAME, standalone=True)
    rig.ok("bind g quit; bind f1 echo F1; key space down")
    tap(rig, "backquote")
    type_line(rig, "g_sp")
    tap(rig, "tab", "7", "5", "left", "backspace", "4", "end", "enter", "f1")
    assert rig.ok("get g_speed") == 45
    assert rig.logged("command") == ["g_speed 45"]
    assert rig.logged("result")[0] == "F1"
    tap(rig, "up")
    view = rig.target.display().console
    assert view.typed == "g_speed 45"
    assert view.cursor == 10
    assert ("command", "] g_speed 45") in view.rows
    rig.ok("key space up; key lctrl down; key l down; key lctrl up")
    assert rig.target.display().console.rows == ()
    tap(rig, "escape")
    assert rig.target.display().console is None
    rig.ok("step")
    assert rig.ok("eval game.keys") == ["space", "lctrl"]
    assert not rig.engine.events.down


def test_the_console_wraps_scrolls_and_is_in_no_screenshot(start):
    rig = start(GAME)
    before = rig.ok("hash")
    for number in range(40):
        rig.ok(f"echo {number}")
    rig.ok(f"toggleConsole; echo {'x' * 100}")
    assert [len(text) for _, text in rig.target.display().console.rows[-2:]] == [78, 22]
    tap(rig, "pageup")
    assert rig.target.display().console.rows[-1] == ("result", "33")
    assert rig.ok("hash") == before


def test_in_the_inspector_the_backquote_is_the_games_until_it_is_bound(start):
    rig = start(GAME)
    tap(rig, "backquote")
    assert rig.target.display().console is None
    rig.ok("step")
    assert rig.ok("eval game.keys") == ["backquote"]
    rig.ok("bind ` toggleConsole")
    tap(rig, "backquote")
    assert rig.target.display().console.typed == ""

"""`askAbout` and `reads`: from a value, by way of the lines that made it, back to a key press or a tunable number."""

import pytest
from cause_games import PLATFORMER, line_of, place
from support import hosted, native
from timed_games import each_kind, walker


def clue(clues, text, role=None):
    (found,) = (each for each in clues if each["text"].startswith(text) and role in (None, each["role"]))
    return found


def ask(rig, clues, text, role=None):
    return rig.ok(f"askAbout {clue(clues, text, role)['number']}")


def last_change(clues):
    return [each for each in clues if each["role"] == "change"][-1]


@pytest.mark.parametrize("method", ["auto", "snapshot"])
def test_a_position_leads_back_to_a_key_press_and_to_tunable_numbers(start, method):
    rig = start(PLATFORMER, sets=[f"com_rewind {method}"])
    rig.ok("step 3; key right down; step 4; key space down; step 3")
    moved = rig.ok("whoChanged world.hero.pos[0]")["clues"]
    assert moved[0]["line"] == line_of(PLATFORMER, "move")
    assert clue(moved, "step[0]")["value"] == "2"
    assert not [each for each in moved if each["role"] == "number"]  # An index is of no interest.

    step = ask(rig, moved, "step[0]")
    assert last_change(step)["line"] == line_of(PLATFORMER, "step")
    assert [each["cvar"] for each in step if each["role"] == "number"] == ["game.Hero.speed"]
    argument = ask(rig, step, "push")
    assert (last_change(argument)["line"], last_change(argument)["value"]) == (
        line_of(PLATFORMER, "call"),
        "not set → 1",
    )
    returned = ask(rig, argument, "steering(): return")
    held = ask(rig, returned, "self.is_right")
    assert (last_change(held)["frame"], last_change(held)["line"]) == (4, line_of(PLATFORMER, "held"))
    press = clue(held, "event.key", "input")
    assert (press["value"], press["frame"]) == ("right pressed", 4)

    unchanged = ask(rig, step, "self.speed", "read")
    assert [(each["role"], each["cvar"]) for each in unchanged] == [("note", None), ("number", "game.Hero.speed")]

    rig.ok("seek 8")
    fall = rig.ok("whoChanged world.hero.vy")["clues"]
    assert [each["cvar"] for each in fall if each["role"] == "number"] == ["game.GRAVITY"]
    jump = ask(rig, fall, "self.vy = -5", "change")
    assert [each["value"] for each in jump if each["role"] == "number"] == ["-5"]
    assert clue(jump, "self.can_jump", "condition")["value"] == "True"
    assert clue(ask(rig, jump, "self.hero.jump()", "caller"), "pygame.key.get_pressed()")["value"] == "space pressed"
    assert rig.engine.frame == 8

    rig.ok("seek 2; poke world.hero.speed 5; seek 8")
    assert "the history has been changed" in rig.fails("askAbout 2")


def test_a_native_games_input_is_recognised(start):
    body = """
    x = 0
    def frame(self, engine):
        if engine.input.held("left"):
            self.x -= 1
    """
    rig = start(native(body))
    assert "nothing has been asked" in rig.fails("askAbout 1")
    rig.ok("step 2; key left down; step 3; key up down; step")
    press = clue(rig.ok("whoChanged game.x")["clues"], "engine.input.held('left')")
    assert (press["role"], press["value"], press["frame"]) == ("input", "left pressed", 3)
    assert "expected a number from 1 to" in rig.fails("askAbout 99")


@each_kind
def test_at_a_line_only_what_came_before_counts_and_the_game_stays_there(start, kind):
    header = """
    class Bat:
        hp = 9
    bats = [Bat(), Bat()]
    def bite(bat, force):
        damage = force * 2  # damage
        bat.hp -= damage  # bite
    """
    source = walker(kind, "for each in bats:\n    bite(each, n)  # call", header)
    rig = start(source)
    assert "not stopped at a line" in rig.fails("reads")
    rig.ok(f"step 2; breakAt game.py:{line_of(source, 'bite')}; step; step")
    assert rig.ok("eval bat is bats[1]")
    assert place(rig.ok("whoChanged bats[0].hp")) == (3, line_of(source, "bite"), "bite")
    found = rig.ok("whoChanged bat.hp")
    assert (found["frame"], found["hit"], found["new"]) == (2, 2, 3)
    assert place(rig.ok("whoChanged damage")) == (3, line_of(source, "damage"), "bite")
    assert rig.ok("whoChanged force")["line"] == line_of(source, "call")
    reads = rig.ok("reads")
    assert [(each["text"], each["value"]) for each in reads if each["role"] == "read"] == [
        ("bat.hp", "3"),
        ("damage", "6"),
    ]
    assert last_change(ask(rig, reads, "damage"))["value"] == "not set → 6"
    assert rig.ok("eval [bat is bats[1], bat.hp, n]") == [True, 3, 3]
    rig.ok("unbreak; step")
    assert (rig.engine.frame, rig.ok("eval bats[1].hp")) == (3, -3)


def test_a_read_of_a_loops_variable_follows_its_object_through_a_shifting_list(start):
    header = """
    class Shot:
        def __init__(self):
            self.speed = self.y = 0
    shots, n = [Shot(), Shot(), Shot()], 0
    """
    loop = """
    pygame.event.get()
    n += 1
    if n == 2:
        shots[2].speed = 4  # boosted
    if n in (4, 6):
        del shots[0]
    for shot in shots:
        shot.y += shot.speed
    pygame.display.flip()
    clock.tick(50)
    """
    source = hosted(loop, header)
    rig = start(source)
    rig.ok("step 9")
    boost = last_change(ask(rig, rig.ok("whoChanged shots[0].y")["clues"], "shot.speed"))
    assert (boost["frame"], boost["line"]) == (2, line_of(source, "boosted"))


def test_reads_in_a_coroutine_through_an_alias_and_under_a_statement_of_several_lines(start):
    source = """
import asyncio, pygame
pygame.init()
screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
class Bat:
    def __init__(self):
        self.hp = 10
    def show(self, bonus):
        global shown
        shown = max(
            self.hp + bonus + n, 0
        )
bats = [Bat(), Bat()]
target, n, shown = bats[0], 0, 0
async def main():
    global target, n
    bonus = 0
    while True:
        pygame.event.get()
        keys, n = pygame.key.get_pressed(), n + 1
        if n == 2:
            bats[1].hp -= 1  # bitten
            bonus = 3  # bonus
        if n == 4:
            bats[0].hp = 9
        if n == 6:
            target = bats[1]
        if keys[pygame.K_RIGHT]:
            bats[1].show(
                bonus
            )
        pygame.display.flip(), clock.tick(50)
        await asyncio.sleep(0)
asyncio.run(main())
"""
    rig = start(source)
    rig.ok("step 6; key right down; step 3")
    clues = rig.ok("whoChanged shown")["clues"]
    assert last_change(ask(rig, clues, "self.hp"))["line"] == line_of(source, "bitten")
    call = ask(rig, clues, "bats[1].show(", "caller")
    assert clue(call, "keys[pygame.K_RIGHT]", "input")["value"] == "right pressed"
    assert last_change(ask(rig, call, "bonus"))["line"] == line_of(source, "bonus")

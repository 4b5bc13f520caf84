"""Subsystems start in order, and stop in reverse order."""

from framescope.engine.core.boot import Boot, Subsystem
from framescope.engine.core.errors import FatalError
from framescope.engine.core.log import Log


def new_boot(failing=()):
    """Return a boot of three subsystems, and a list that gets "+name" for each start and "-name" for each stop."""
    happened = []
    clock = [0]

    def start(step):
        clock[0] += 5
        if step.name in failing:
            raise FatalError("no fuel")
        happened.append(f"+{step.name}")
        step.cleanup.callback(happened.append, f"-{step.name}")

    subsystems = [Subsystem("a", start), Subsystem("b", start), Subsystem("c", start, per_run=True)]
    return Boot(subsystems, Log(lambda: 0), lambda: clock[0]), happened


def test_subsystems_start_in_order_with_their_times_and_stop_in_reverse():
    boot, happened = new_boot()
    boot.advance()
    assert [(step.state, step.began_ms, step.ms) for step in boot.steps.values()] == [
        ("ok", at, 5) for at in (0, 5, 10)
    ]
    boot.shut_down()
    assert happened == ["+a", "+b", "+c", "-c", "-b", "-a"]


def test_a_failure_names_the_step_and_its_cause_and_a_restart_tries_it_again():
    failing = ["b"]
    boot, happened = new_boot(failing)
    boot.advance()
    assert boot.failure == "b failed to start: no fuel"
    assert [step.state for step in boot.steps.values()] == ["ok", "failed", "pending"]
    failing.clear()
    boot.restart()
    boot.advance()
    assert boot.failure == ""
    assert happened == ["+a", "+b", "+c"]


def test_a_restart_stops_only_what_belongs_to_the_run():
    boot, happened = new_boot()
    boot.advance()
    boot.restart()
    boot.advance()
    assert happened[3:] == ["-c", "+c"]

import pytest
from support import hosted, native

NATIVE = native(
    """
    x = 0
    def frame(self, engine):
        self.x += engine.dt * pace.value * (1 + engine.input.held("right")) + engine.random.random() + random.random()
    def render(self, draw): draw.rect(self.x, 0, 4, 4)
    """,
    "import random\npace = Cvar('pace', 10)",
)
HOSTED = hosted(
    """
    pygame.event.get()
    x += dt * pace * (1 + pygame.key.get_pressed()[pygame.K_RIGHT]) + random.randrange(99) + pygame.time.get_ticks()
    screen.fill(x)
    pygame.display.flip()
    dt = clock.tick(60)
    """,
    "import random\npace = 10\nx = dt = 0",
)


@pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])
def test_the_journal_of_a_live_run_is_enough_to_repeat_it(start, source):
    rig = start(source, live=True, seed=7, sets=["pace 20"])
    rig.ok("resume")
    for index, now in enumerate([0, 17, 40, 56, 99, 400, 420, 437]):
        rig.tick_at(now)
        rig.ok({1: "key right down", 3: "set pace 35", 5: "key right up"}.get(index, "status"))
    journal = rig.engine.journal
    assert len(set(journal.hashes)) == len(journal) == 8

    again = start(source, seed=journal.seed, sets=[f"{edit.name} {edit.value}" for edit in journal.boot_edits])
    game, hashes = again.engine.game, []
    for frame in range(1, len(journal) + 1):
        for edit in journal.edits.get(frame - 1, ()):
            again.ok(f"set {edit.name} {edit.value}")
        game.begin_frame(journal.input_of(frame))
        while (outcome := game.poll()) is None:
            pass
        hashes.append(outcome.digest())
    assert hashes == list(journal.hashes)

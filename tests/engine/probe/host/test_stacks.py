"""Which frames a profile shows."""

import sys

from framescope.engine.probe import ownership
from framescope.engine.probe.profiling.stacks import shown_frames


def test_an_installed_framescope_is_not_shown_as_the_root_of_the_games_stack(monkeypatch):
    monkeypatch.setattr(ownership, "_ENGINE_FOLDER", "/venv/site-packages/framescope/engine/")
    namespace = {"sys": sys}
    exec(compile("def host(): return game()", "/venv/site-packages/framescope/engine/host.py", "exec"), namespace)
    exec(compile("def game(): return sys._getframe()", "/games/game.py", "exec"), namespace)
    frames = shown_frames(namespace["host"](), root=sys._getframe().f_code)
    assert [frame.f_code.co_name for frame in frames] == ["game"]

"""Fixtures for the debugger's tests."""

import pytest


@pytest.fixture
def at(tmp_path):
    def at(text):
        """Return the FILE:LINE of the game's first line that contains TEXT."""
        lines = (tmp_path / "game.py").read_text().splitlines()
        return "game.py:" + str(next(number for number, line in enumerate(lines, 1) if text in line))

    return at

"""For a game's own tests. docs/testing.md is the manual, and the names here are public API."""

from .launching import launch
from .replays import assert_replays
from .running_game import RunningGame

__all__ = ["RunningGame", "assert_replays", "launch"]

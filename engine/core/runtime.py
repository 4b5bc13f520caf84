"""The interface between a session and one way of running games: in our process, or hosted in their own."""

from typing import Protocol

from .boot import Step
from .game import GameLibrary


class Runtime(Protocol):
    """Makes a session's games, and does the boot steps that depend on how they run."""

    def new_game(self) -> GameLibrary:
        """Return a game that has not been loaded yet."""

    def start_ui(self, step: Step) -> None:
        """Do the boot step "UI"."""

    def start_scene(self, step: Step, opens_menu: bool) -> None:
        """Do the boot step "scene", which follows loading."""

    def has_open_menu(self) -> bool:
        """Return True while one of the engine's menus takes the keys."""

    def return_to_menu(self, message: str) -> bool:
        """Abandon the level after a recoverable error, and show MESSAGE. Return False if there is no menu to show."""

"""Puts edited source into a game that is running, without running its modules again."""

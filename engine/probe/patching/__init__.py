"""Replaces functions, imports and type slots in the game's process."""

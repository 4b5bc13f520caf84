"""Turns a hosted game's constants into cvars."""

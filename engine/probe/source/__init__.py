"""Finds the game's own source files, and compiles them with our hooks."""

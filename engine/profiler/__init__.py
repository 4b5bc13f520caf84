"""Finds slow frames, and profiles a frame by replaying it."""

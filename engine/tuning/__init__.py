"""Finds the numbers that matter, replays with one that was used up, and writes tuned values to the source."""

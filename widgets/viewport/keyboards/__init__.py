"""Reads what Qt passes on from each system about a key: where it is, and what the layout has on it."""

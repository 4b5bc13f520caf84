"""Compares attempts at a loop: a sweep over one cvar's values, and earlier attempts that the user has pinned."""

"""A hosted game's process on Windows."""

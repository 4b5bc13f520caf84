"""A hosted game's process on Linux and macOS."""

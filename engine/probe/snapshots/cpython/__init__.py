"""Reads and writes the C structures of CPython 3.10 to 3.14. Check `memory.IS_SUPPORTED` before using any of it."""

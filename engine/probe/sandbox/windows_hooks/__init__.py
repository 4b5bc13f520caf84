"""Hooks the ways to the outside world that only Windows has. `install` is the entry point."""

"""The engine's end of a game that runs in a process of its own."""

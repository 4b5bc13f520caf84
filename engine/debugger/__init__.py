"""The engine's end of the debugger: what it asks of the probe in each frame, and what it makes of the answers."""

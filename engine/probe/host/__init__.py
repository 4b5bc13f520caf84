"""The main program of a hosted game's process, which runs the game in lockstep with the engine."""

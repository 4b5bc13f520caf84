"""The commands that inspect and steer a game, and the `Target` through which panels see it."""

"""Starts, watches and stops the process of a hosted game, with one folder for each kind of operating system."""

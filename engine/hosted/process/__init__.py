"""Starts, watches and stops the process of a hosted game, with one module for each kind of operating system."""

"""Keeps a replay from having any effect outside its process, and shows it the world as the live run found it."""

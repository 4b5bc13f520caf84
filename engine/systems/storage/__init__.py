"""Reads and writes files, and keeps the private files of a run."""

"""Writes and reads `.fsrec` recordings, and exports pictures."""

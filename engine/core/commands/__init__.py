"""Parses commands, looks them up and queues them."""

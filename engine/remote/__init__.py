"""Serves a `Target` on a loopback socket, and is one at the other end."""

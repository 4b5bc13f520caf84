"""Serves a `Target` on a loopback socket, and implements `Target` for the client at the other end."""

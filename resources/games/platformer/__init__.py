"""Ember, the default demo: a small platformer that is made to be tuned."""

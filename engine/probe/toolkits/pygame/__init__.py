"""Contains all of the probe's code that is specific to pygame. `toolkit.py` puts the parts together."""

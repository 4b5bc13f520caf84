"""All that is specific to pygame. `toolkit.py` puts the parts together."""

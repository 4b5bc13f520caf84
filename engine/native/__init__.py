"""Games written against `framescope.engine`, which run in our own process."""

"""`Target`, the one interface through which panels and other clients see an engine."""

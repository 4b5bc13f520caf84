"""Controls and helpers that several panels share."""

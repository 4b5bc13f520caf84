"""One folder for each game library that can be hosted."""

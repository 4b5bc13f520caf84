"""Console variables: their types, their registry, and the values that a user has set."""

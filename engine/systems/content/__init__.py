"""A game's data: the search path, decls and language files."""

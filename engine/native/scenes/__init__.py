"""A native game's maps, menus and saves."""

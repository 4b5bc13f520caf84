"""The checks that are about pygame. `install` lists them, and `drawing` shows them the game's draw calls."""

"""The code that runs beside a game, and looks at its objects.

It is called directly for a native game, and over a socket for a hosted one (see `protocol.py`). A hosted game's
interpreter may have nothing but pygame, so this package keeps to the standard library, relative imports and Python
3.10.
"""

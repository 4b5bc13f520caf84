"""The game's end: all the code that looks at a game's objects.

It is called directly for a native game and over a socket for a hosted one. A hosted game's interpreter may have
nothing but pygame, so this package keeps to the standard library, relative imports and Python 3.10.
"""

"""Keeps a game's objects as they are between two frames, and later writes that back into the same objects.

Nothing is pickled, and none of the game's code is called. A snapshot holds the shallow contents of each object that the
game can reach. If it meets one that it cannot keep, it is refused, with that object's path.

Terms:
    part        One share of an object's state, such as its attributes, or the items of a list.
    layout      The parts that the objects of one type have.
    batch       The objects of one type that the walk has met at one depth. Batches are read in bulk, for speed.
    image       All the batches of one walk.
    place       The fixed part of the game's stack, and its window and the like. A snapshot needs the same place.

    keeper          Takes and restores snapshots of a whole game. Start here.
    image           Walks the objects, and writes them back.
    layouts         Chooses the layout of each object, and says which are the game's own.
    standard_types, numpy_types, glm_types
                    The parts of the types that are written in C. A toolkit adds those of its library.
    parts, special_parts, buffers
                    How each kind of part is read and written.
    foreign_globals The variables that the game sets in modules whose others are not kept.
    stack, reentry  The functions that the game is parked in, and how it is taken into others.
    digest, paths   A hash of the game's own state that is the same in every run, and the path to an object.
    cpython/        Reads and writes what CPython offers no way to.
"""

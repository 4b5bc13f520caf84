"""Hosts pyglet 2, and arcade 3, which is built on it.

The game imports both itself, because pyglet's options and its resource folder depend on what has run before. So each
part is hooked just after it has been imported, and a module here that imports pyglet is imported only by such a hook.

    toolkit     Builds the parts. Start here.
    hooks       Wraps a function.
    versions    Refuses the versions that cannot be hosted.
    loop        The clock and the event loop, which decide where a frame ends.
    displays    Chooses pyglet's back end, and gives it a screen that is the same everywhere.
    window      The class that stands in for `pyglet.window.Window`.
    drawables   What such a window draws on: a pbuffer, or a hidden window.
    windows     Chooses the window that is shown, and reports its title and its pointer.
    inputs      Dispatches the engine's input, through `keyboard`, `mouse` and `pads`.
    input_reads Recognises a read of polled input, for `whoChanged`.
    audio       The audio driver, which reports to the engine's mixer.
    loading     The start-up rows, and the files that images and sounds come from.
    swapping    Swaps a saved image or sound into the game's objects.
    problems    Shows the checks behind `diagnose` what the game loads and plays.
    state       What the digest of the state covers, and the objects that hash by serial number.
    views/      Shows their objects, and tells a capture which sprites a draw is made of.
"""

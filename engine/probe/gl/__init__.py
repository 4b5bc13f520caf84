"""What all the toolkits that draw with OpenGL share. It calls the driver through `ctypes`, whatever the game uses.

Terms:
    mode        Where the game draws. See `protocol.GLMode`.
    pbuffer     EGL's surface with no window. It stands in for the game's window on Linux.
    muted       Draws to the window are thrown away. Those to the game's own framebuffers still happen.

    window      The game's window: its size, its picture, muting and forks. Start here.
    modes       Sets the process up for its mode, before any driver is loaded.
    functions   The OpenGL calls.
    egl         The EGL calls.
    readback    Copies the window's picture to the shared memory.
    libraries   Makes PyOpenGL, GLUT and moderngl work with a pbuffer.
    messages    Collects errors for the log, each with the game's line. `error_flags` reads them without harm.
    shaders     Reads the logs of shaders, and times them.
    views       Shows moderngl's and PyGLM's objects.
    capture/    Captures a frame's draws.
"""

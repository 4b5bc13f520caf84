"""The sandbox's calls on Windows. `posix/` has the same functions, and says what each is for."""

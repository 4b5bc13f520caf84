"""Facts about the machine, and the choice of SIMD code."""

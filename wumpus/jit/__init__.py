"""All that extends numba. No other part of the library imports numba or llvmlite.

To write a kernel, a function that numba compiles, read `kernels` for the decorators and then `structs` for
passing arrays in bundles. `vectors`, `wide_integers` and `records` add types and operations for kernels.

The rest makes the first run short and the later ones quick: `compiler` compiles each kernel only as far as
it must, `cache` keeps the machine code, `compile_ahead` compiles on a second core, and `events` reports the
wait. `compiler` and `cache` override private parts of numba, and tests/wumpus/jit checks that those exist.
"""

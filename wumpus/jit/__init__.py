"""All that extends numba."""

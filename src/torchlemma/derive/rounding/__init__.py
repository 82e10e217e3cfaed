"""Bounds on the rounding error of a stored program, over all the floats of its domain."""

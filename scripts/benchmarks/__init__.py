"""The parts of `benchmark.py`. Each is a function that yields the lines of its tables."""

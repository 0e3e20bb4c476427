"""The parts of `benchmark.py`. Each yields rows that set our figure beside a peer's."""

"""Timings, each beside a peer or a stated baseline in the same run: `python -m benchmarks`."""

"""Speed, quality and coverage, measured beside the peers. See `python -m benchmarks -h`."""

"""Submissions under faults, judged by what the applications did. Run as `python -m benchmarks.faults`."""

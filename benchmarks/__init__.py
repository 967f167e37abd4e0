"""Experiments on a sandbox. See docs/benchmarks.md."""

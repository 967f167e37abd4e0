"""Sweeps and batches, which go to the scheduler as arrays."""

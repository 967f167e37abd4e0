"""Calling Slurm through slurmrestd or pyslurm, in place of its commands."""

"""Plan to job script."""

"""Getting a job queued exactly once."""

"""Getting a submission queued exactly once."""

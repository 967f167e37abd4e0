"""What can be done with a job once it is submitted."""

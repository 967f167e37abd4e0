"""The formats that jobs are read from, and written in."""

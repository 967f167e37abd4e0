"""Writes the parts of docs/reference/ that come from the code. `make docs` runs it through cog."""

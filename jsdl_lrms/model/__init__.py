"""Plain frozen data. Nothing here imports the rest of the package."""

"""The Python API: `Client`, `AsyncClient`, and a module for each action."""

"""Schedulers. docs/backends.md shows how to add one."""

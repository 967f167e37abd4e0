"""Schedulers. docs/contributing/backends.md shows how to add one."""

"""Runs Python functions as jobs."""

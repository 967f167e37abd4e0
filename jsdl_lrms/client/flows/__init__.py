"""Submitting and following flows, and what is to run after another submission."""

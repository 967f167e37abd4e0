"""Checks a site: first by asking about it, and then with tiny jobs. See docs/guides/doctor.md."""

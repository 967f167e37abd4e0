"""Checks a site: first by asking about it, and then with tiny jobs. docs/doctor.md lists the checks."""

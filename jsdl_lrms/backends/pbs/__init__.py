"""OpenPBS, through its commands."""

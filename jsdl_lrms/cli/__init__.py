"""The command line: thin, over Client."""

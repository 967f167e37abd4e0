"""Ways to run a command and reach files on a cluster."""

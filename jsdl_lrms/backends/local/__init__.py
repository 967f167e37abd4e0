"""Jobs on this machine, with no scheduler."""

"""An executor for programs that are written for PSI/J. It needs the extra `psij`."""

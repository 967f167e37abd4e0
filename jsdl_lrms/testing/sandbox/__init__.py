"""A throwaway Slurm on loopback. Import its public names from `jsdl_lrms.testing`."""

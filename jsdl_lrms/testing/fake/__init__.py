"""A scheduler that does as a test tells it. Import its public names from `jsdl_lrms.testing`."""

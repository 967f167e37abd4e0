"""XML to model, with one module for each vocabulary."""

"""Learning how jobs stand."""

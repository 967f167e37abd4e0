"""Learning how jobs stand, and repairing what a dead client or a scheduler has left undone."""

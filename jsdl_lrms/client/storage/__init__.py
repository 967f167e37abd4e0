"""What the client keeps of each submission."""

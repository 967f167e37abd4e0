"""What the reader knows of the elements that other systems invented, one module for each system."""

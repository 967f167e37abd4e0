"""Site profiles: finding, reading, checking and drafting them."""

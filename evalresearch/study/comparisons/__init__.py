"""What `compare` is made of: its entries, its statistics and its result."""

"""What `campaign` is made of: its plan, the shares of its cap, and the workers that spend them."""

"""Ask what a result would have been with other weights or questions, from stored grades."""

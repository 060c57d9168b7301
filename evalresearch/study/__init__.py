"""One module for each public function. The only layer that opens sealed data."""

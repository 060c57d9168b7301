"""Turn findings into trials to make again and edits to a suite."""

"""One auditor a file. The catalogue finds them; each docstring is that auditor's manual page."""

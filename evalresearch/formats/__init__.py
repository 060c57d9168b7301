"""Other tools' logs and suites, in and out."""

"""Records, errors, hashing and the reading of users' files. Depends on nothing else here."""

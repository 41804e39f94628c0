"""A function for each command: it adds the options, and returns what to do with them."""

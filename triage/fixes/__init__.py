"""From an issue to the commits that mend it, by git alone."""

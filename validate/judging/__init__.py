"""What observations mean for a report."""

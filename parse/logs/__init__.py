"""What tools print: crash messages, errors and stack frames."""

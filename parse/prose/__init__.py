"""What people write around their programs, commands and logs."""

"""What people type: command lines, terminal sessions and RUN lines."""

"""What changed between LLVM's releases, a file for each dialect or kind of change."""

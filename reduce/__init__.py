"""The smallest input and pipeline with the same failure."""

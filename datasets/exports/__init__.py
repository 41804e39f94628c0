"""Reproducers and fixes, written for other tools."""

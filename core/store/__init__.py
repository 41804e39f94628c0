"""The SQLite file, and all SQL."""

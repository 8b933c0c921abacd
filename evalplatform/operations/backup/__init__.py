"""Everything stored, as one file: a zip of an SQLite database, the key and the checkpoints.

The database keeps its migration table, so any later release can bring it up to date.
"""

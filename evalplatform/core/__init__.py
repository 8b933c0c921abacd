"""Errors, limits, and the words that all parts share. Free of Django."""

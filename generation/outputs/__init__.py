"""Outputs: reading them from files, and storing them."""

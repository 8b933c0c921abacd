"""Automatic metrics. Free of Django."""

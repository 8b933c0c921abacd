"""Django's PostgreSQL back end, with JSON kept as it was written."""

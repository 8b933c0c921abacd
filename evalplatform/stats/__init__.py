"""Statistics on arrays of coded ratings. Free of Django and of rubrics."""

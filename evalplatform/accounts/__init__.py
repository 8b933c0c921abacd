"""People, their tokens, and signing in."""

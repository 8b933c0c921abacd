"""From inputs to outputs."""

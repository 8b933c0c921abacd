"""Writing text with a model, many rows at a time."""

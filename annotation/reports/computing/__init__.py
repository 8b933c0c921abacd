"""From coded ratings to the figures of a report."""

"""From outputs to ratings to reports."""

"""The pages of studies, rating and reports."""

"""A report's figures and facts as sentences."""

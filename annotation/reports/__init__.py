"""One report value, computed from one ratings table, and its renderings. Light to import."""

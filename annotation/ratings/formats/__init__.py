"""A module for each format of ratings file. `catalog` lists them. Light to import."""

"""A module for each format of outputs file. `catalog` lists them."""

"""Reading and writing the files that people bring. Free of Django."""

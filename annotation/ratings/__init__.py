"""Reading ratings files of every shape into one checked table. Free of Django."""

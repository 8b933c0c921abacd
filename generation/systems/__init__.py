"""The generation systems. Free of Django, and of torch until one is trained or loaded."""

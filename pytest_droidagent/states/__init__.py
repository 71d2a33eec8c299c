"""Essential states: the few screens that a good episode passes through."""

"""A phone that shows recorded screens in place of its own apps."""

"""Decides whether an agent got worse than its baseline.

docs/reference/statistics.md has the method.
"""

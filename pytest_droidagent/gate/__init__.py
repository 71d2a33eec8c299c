"""Decides whether an agent got worse than its baseline. docs/gate.md explains the method."""

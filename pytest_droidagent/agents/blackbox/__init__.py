"""Agents that drive the device themselves: a command, or a Python callable."""

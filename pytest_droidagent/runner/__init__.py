"""Resolves suite, agent and device names, and runs an episode."""

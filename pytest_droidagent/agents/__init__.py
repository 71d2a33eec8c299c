"""The agent interfaces and the built-in agents."""

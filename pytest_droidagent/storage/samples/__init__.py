"""The trials of one agent, from a baseline, from run folders or from another tool's results."""

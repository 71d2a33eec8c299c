"""One agent's results by task, from a baseline, from run folders or from another tool's files."""

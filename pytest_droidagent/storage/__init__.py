"""The run folder, and readers of other tools' traces and results."""

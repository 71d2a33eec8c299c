"""Shows results as text, HTML and CSV. It decides nothing."""

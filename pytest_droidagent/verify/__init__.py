"""Action verification: finds the first step of an episode that looks wrong."""

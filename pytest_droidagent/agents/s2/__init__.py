"""The reference agent, after Android Agent-S2: a manager, a worker, grounding and a verifier."""

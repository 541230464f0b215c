"""The papers' claims, and our verdicts."""

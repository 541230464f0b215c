"""Checks of whether a score means what it seems to: copies, shortcuts and the claims."""

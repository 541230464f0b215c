"""Faster forms of library calls."""

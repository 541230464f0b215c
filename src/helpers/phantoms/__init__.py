"""Drawn chests, for the demo and the tests."""

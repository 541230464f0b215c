"""Fetch data sets and weights once."""

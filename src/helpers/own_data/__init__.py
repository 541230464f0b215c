"""A user's own X-rays: the settings that follow from them, and a summary of how they were read."""

from helpers.own_data.completion import complete, keep_apart
from helpers.own_data.description import summary

__all__ = ["complete", "keep_apart", "summary"]

"""Counts and lists in plain sentences."""

from collections.abc import Iterable


def counted(count: int, one: str, many: str) -> str:
    """Such as "1 pair has" and "2 pairs have"."""
    return f"{count:,} {one if count == 1 else many}"


def listed(items: Iterable[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    every = list(dict.fromkeys(items))
    *first, last = every if len(every) <= most else [*every[:most], f"{len(every) - most:,} more"]
    return f"{', '.join(first)} and {last}" if first else last

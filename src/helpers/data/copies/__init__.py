"""Find the copies of one X-ray, though they were cropped, padded, mirrored, turned or re-encoded.

`keypoints` describes each image, `candidates` picks the pairs that are worth comparing, and
`alignment` compares them. docs/copies.md has the measurements.
"""

from helpers.data.copies.alignment import THRESHOLD
from helpers.data.copies.groups import connect, copy_groups, look_up, matches

__all__ = ["THRESHOLD", "connect", "copy_groups", "look_up", "matches"]

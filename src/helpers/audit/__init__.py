"""Measure leakage and shortcuts, for notebooks 12 and 13."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "heat": ["flag_heat", "heat_inside", "true_class_heat"],
        "overlap": ["copy_pairs", "count_overlap"],
        "planted": ["CHANGES", "false_matches", "recall"],
        "shortcuts": ["by_origin", "flag_views", "has_masks", "prefer_masked", "trainable"],
    },
)

"""Predictions to tables."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "calibration": ["calibration_scores", "reliability"],
        "counts": ["count_classes", "count_images", "with_sources"],
        "intervals": ["bootstrap_mean", "share_of"],
        "layout": ["pivot"],
        "metrics": ["accuracy", "balanced_accuracy", "confusion", "mistakes", "score"],
        "outside": ["auc_lost", "auc_of", "correlation", "pooled_dice", "tabulate"],
        "paired": ["gains", "mean_accuracy"],
        "predictions": [
            "by_scoring",
            "class_names",
            "detectors",
            "is_correct",
            "outcomes",
            "prediction_rows",
            "stack",
        ],
        "published": ["load_published"],
        "sheets": ["as_csv"],
    },
)

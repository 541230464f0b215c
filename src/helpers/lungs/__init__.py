"""The lung model of notebook 16, which `predict` comes with, and the outside sets that test it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "alterations": ["HARMLESS", "SPOILING", "altered"],
        "api": ["opacity_by_region", "opacity_share", "segment_lungs"],
        "gate": ["fit_gate"],
        "model": ["LungModel", "answers", "log_odds", "overlaps", "shares"],
        "outlines": ["outlined"],
        "segmenter": ["DecoderInputs", "Segmenter", "drawn_masks", "segmentations"],
        "sets": ["lacking", "load_sets", "one_per_patient", "other_views"],
        "storage": ["save_lung_model", "shipped_model"],
    },
)

"""X-rays as manifests: their labels, splits, patients and copies."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "listed": ["listed_xrays"],
        "manifest": ["load_manifest"],
        "splits": [
            "draw",
            "hash_fraction",
            "leaks",
            "matched_sample",
            "missing_classes",
            "relinked",
            "require_every_class",
            "split_arrays",
            "stratified_share",
        ],
    },
)

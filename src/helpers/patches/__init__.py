"""DINOv2's features of an X-ray's patches, which the lung model and the stronger model share."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"encoding": ["Backbone", "summaries"]}
)

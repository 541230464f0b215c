"""Files to pixels."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "augmentation": ["augmented"],
        "edits": ["edited", "warp"],
        "pixels": ["load_pixels", "read_lungs", "survey"],
        "reader": ["read_xray"],
    },
)

"""A notebook's parameters, what it saves for later ones, and where its figures go."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "parameters": ["notebook_path"],
        "privacy": ["keep_outputs_unsaved"],
        "results": ["Results"],
        "run": ["Run"],
    },
)

"""What a folder or label sheet means. `reading.read_source` is the one place that decides."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"tree": ["refuse_to_write_in"]}
)

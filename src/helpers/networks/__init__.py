"""Pretrained networks, and training. Import a name from here before Keras, to set TensorFlow up."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "backbone": ["dense_top", "last_feature_map", "network_blocks"],
        "runtime": ["keras", "mixed_precision_on_gpu"],
        "training": ["fit", "outputs", "probabilities"],
        "weights": ["find_network"],
    },
)

"""TensorFlow, set up to be quiet, repeatable and quick. Import it from here."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, where it also pays

# TensorFlow greets us on file descriptor 2 before it reads its log level.
with open(os.devnull, "w") as nowhere:
    stderr = os.dup(2)
    os.dup2(nowhere.fileno(), 2)
    try:
        import keras
        import tensorflow as tf
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)

__all__ = ["has_gpu", "keras", "tf", "traced"]

tf.get_logger().setLevel("ERROR")
tf.config.experimental.enable_op_determinism()


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def traced(
    model: Any, batch: int = 8, function: Callable[[Any], Any] | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """`model.predict`, or another `function` of the model's input, without Keras's overhead and
    in batches small enough for the CPU's cache.

    The last batch is padded. So an image's result does not depend on the images beside it, and
    oneDNN never meets a batch of one, on which it can be a hundred times slower.
    """
    batch *= 8 if has_gpu() else 1
    shape = (batch, *model.input_shape[1:])
    graph = tf.function(function or (lambda x: model(x, training=False)), autograph=False)

    def run(inputs: np.ndarray) -> np.ndarray:
        outputs = []
        for start in range(0, len(inputs), batch):
            part = inputs[start : start + batch]
            padded = np.zeros(shape, np.float32)
            padded[: len(part)] = part.reshape(-1, *shape[1:])
            outputs.append(graph(padded).numpy()[: len(part)])
        return np.concatenate(outputs)

    return run

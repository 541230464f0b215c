"""Small convolutional heads on a map of patches, side by side in one Keras model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.networks.runtime import keras
from helpers.networks.training import Batches, Progress
from helpers.settings.stronger import Heads

layers = keras.layers
Weights = dict[str, np.ndarray]


def _head(x: Any, name: str, heads: Heads, classes: int) -> Any:
    """Evidence at each patch, from it and its neighbours; then its mean and its peak."""
    x = layers.SpatialDropout2D(heads.dropout)(x)
    for part, kernel in {"patch": 1, "neighbours": 3}.items():
        x = layers.Conv2D(heads.width, kernel, padding="same", name=f"{name}_{part}")(x)
        x = layers.BatchNormalization(momentum=0.9, name=f"{name}_{part}_norm")(x)
        x = layers.Activation("gelu")(x)
    pooled = [layers.GlobalAveragePooling2D()(x), layers.GlobalMaxPooling2D()(x) / 4]
    return layers.Dense(classes, name=f"{name}_logits")(layers.Concatenate()(pooled))


def _variables(model: Any) -> dict[str, Any]:
    return {f"{layer.name}.{w.name}": w for layer in model.layers for w in layer.weights}


def _build(side: int, heads: Heads, classes: int, scaling: Weights) -> Any:
    maps = keras.Input((side, side, len(scaling["centre"])))
    x = (maps - scaling["centre"]) * (1 / scaling["spread"])
    logits = [_head(x, f"head{member}", heads, classes) for member in range(heads.members)]
    return keras.Model(maps, keras.ops.stack(logits, axis=1))


def load_heads(side: int, heads: Heads, classes: int, weights: Weights) -> Any:
    """A model from maps to (members, classes) logits."""
    model = _build(side, heads, classes, weights)
    for name, variable in _variables(model).items():
        variable.assign(weights[name])
    return model


def fit_heads(
    maps: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    learns: np.ndarray,
    heads: Heads,
    seed: int,
) -> Weights:
    """Train all heads on the same batches. Head m learns from row i only if `learns[i, m]`."""
    keras.utils.set_random_seed(seed)
    count, classes = len(labels), int(labels.max()) + 1
    steps = max(heads.fewest_steps, heads.epochs * count // heads.batch)
    sample = maps(np.random.default_rng(seed).permutation(count)[:200]).astype(np.float32)
    spread = sample.std(axis=(0, 1, 2))
    scaling = {"centre": sample.mean(axis=(0, 1, 2)), "spread": spread + spread.mean() / 10}
    model = _build(sample.shape[1], heads, classes, scaling)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0,
        steps - steps // 10,
        warmup_target=heads.learning_rate,
        warmup_steps=max(1, steps // 10),
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), loss)

    def read(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        targets = np.repeat(labels[rows, None], heads.members, axis=1)
        return maps(rows).astype(np.float32), targets, learns[rows].astype(np.float32)

    batches = Batches(read, count, heads.batch, steps, seed)
    model.fit(batches, shuffle=False, callbacks=[Progress()], verbose=0)
    return scaling | {name: variable.numpy() for name, variable in _variables(model).items()}

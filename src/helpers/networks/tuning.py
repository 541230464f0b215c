"""A network with a new classifier on top, cut into a frozen part and a tail that trains."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from helpers.fast.variants import for_variants
from helpers.networks.adam import learning_rates
from helpers.networks.backbone import build_blocks, load_checkpoint
from helpers.networks.runtime import Forward, has_gpu, keras, tf, traced
from helpers.networks.saliency import occlusion, patch_masks
from helpers.networks.weights import Network
from helpers.settings.catalogue import CATALOGUE
from helpers.settings.multilevel import Recipe


def _dense_top(x: Any, network: Network) -> Any:
    """The original two hidden layers. A dense layer on a map is a convolution of the map's size."""
    y = x
    for name in CATALOGUE[network.architecture].dense_top:
        y = keras.layers.Conv2D(4096, y.shape[1], activation="relu", name=name)(y)
        y = keras.layers.Dropout(0.5)(y)
    if network.path:
        load_checkpoint(keras.Model(x, y), network.path)
    return y


class Tunable:
    """`whole` maps pixels to logits. `tail` is its trained end, and shares its layers."""

    def __init__(self, network: Network, recipe: Recipe, classes: int, seed: int) -> None:
        keras.utils.set_random_seed(seed)
        keras.config.set_dtype_policy("mixed_float16" if has_gpu() else "float32")
        try:
            blocks = build_blocks(network, recipe.size)
            x = _dense_top(blocks[-1], network) if recipe.dense_top else blocks[-1]
            x = keras.layers.GlobalAveragePooling2D()(x)
        finally:
            keras.config.set_dtype_policy("float32")
        logits = keras.layers.Dense(classes, kernel_initializer="zeros")(x)
        cut = blocks[0 if recipe.trained_blocks == "all" else -1 - recipe.trained_blocks]
        self.whole, self.tail = keras.Model(blocks[0], logits), keras.Model(cut, logits)
        for layer in self.tail.layers:
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.trainable = False  # small batches of X-rays would wreck ImageNet's statistics
        self.initial = self.tail.get_weights()
        self.frozen_part = traced(keras.Model(blocks[0], keras.layers.Identity()(cut)))
        self.tail_logits = traced(self.tail, 32)
        self._frozen: dict[tuple[float, float], Forward] = {}  # a copy of `whole` for occlusion

    def occlusion(self, image: np.ndarray, patch: float, stride: float) -> np.ndarray:
        """The map of `whole` as it now stands."""
        if (how := (patch, stride)) not in self._frozen:
            self._frozen = {how: for_variants(self.whole, patch_masks(len(image), *how))}
        return occlusion(self._frozen[how], image, *how)

    def set_weights(self, weights: list[np.ndarray]) -> None:
        self.tail.set_weights(weights)
        self._frozen.clear()

    @cached_property
    def _trainer(self) -> tuple[Any, list[Any], Any]:
        """The optimiser, its fresh state and one training step, traced once for all rounds."""
        optimiser, weights = keras.optimizers.Adam(), self.tail.trainable_weights
        if has_gpu():
            optimiser = keras.optimizers.LossScaleOptimizer(optimiser)
        optimiser.build(weights)
        # XLA fuses Adam's many passes over the weights, but would slow the convolutions.
        update = tf.function(lambda steps: optimiser.apply(steps, weights), jit_compile=True)

        @tf.function(autograph=False)
        def train_step(x: Any, y: Any) -> Any:
            with tf.GradientTape() as tape:
                logits = self.tail(tf.cast(x, tf.float32), training=True)
                loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
                scaled = optimiser.scale_loss(loss)
            update(tape.gradient(scaled, weights))
            return loss

        return optimiser, [variable.numpy() for variable in optimiser.variables], train_step

    def train(
        self, x: np.ndarray, y: np.ndarray, batches: np.ndarray, peak_rate: float, seed: int
    ) -> Iterator[float]:
        """Take a step on each batch of row numbers, with a fresh optimiser, and yield its loss."""
        optimiser, fresh, train_step = self._trainer
        optimiser.set_weights(fresh)
        self._frozen.clear()
        for number, layer in enumerate(self.tail.layers):
            if isinstance(layer, keras.layers.Dropout):
                layer.seed_generator.state.assign([(seed + number) % 2**31, 0])
        x = x.reshape(-1, *self.tail.input_shape[1:])
        for rows, rate in zip(batches, learning_rates(peak_rate, len(batches)), strict=True):
            optimiser.learning_rate = rate
            yield float(train_step(x[rows], y[rows]))

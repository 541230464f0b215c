"""The first blocks of DINOv2-small (Oquab et al. 2023): a picture to a vector for each patch."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from helpers.errors import InputError
from helpers.networks.architectures import Tensor, layers
from helpers.networks.backbone import imagenet_colours
from helpers.networks.runtime import keras
from helpers.settings.stronger import PATCH, WIDTH, Encoder

ATTENTION_HEADS = 6
CODED_SIDE = 37  # of the grid of position codes in the checkpoint


def _layer(layer: Any, x: Tensor, *weights: np.ndarray) -> Tensor:
    y = layer(x)
    layer.set_weights(weights)
    return y


def _block(x: Tensor, get: Any) -> Tensor:
    """Attention, then a perceptron. Each branch's learnt scale is folded into its last layer."""

    def dense(y: Tensor, name: str, scale: Any = 1, activation: str | None = None) -> Tensor:
        kernel, bias = get(f"{name}.weight").T * scale, get(f"{name}.bias") * scale
        return _layer(layers.Dense(len(bias), activation), y, kernel, bias)

    def norm(y: Tensor, name: str) -> Tensor:
        layer = layers.LayerNormalization(epsilon=1e-6)
        return _layer(layer, y, get(f"{name}.weight"), get(f"{name}.bias"))

    y, split = norm(x, "norm1"), layers.Reshape((x.shape[1], ATTENTION_HEADS, -1))
    parts = [split(dense(y, f"attention.attention.{part}")) for part in ("query", "key", "value")]
    y = layers.Reshape(x.shape[1:])(keras.ops.dot_product_attention(*parts))
    x = x + dense(y, "attention.output.dense", get("layer_scale1.lambda1"))
    y = dense(norm(x, "norm2"), "mlp.fc1", activation="gelu")
    return x + dense(y, "mlp.fc2", get("layer_scale2.lambda1"))


def _bicubic(old: int, new: int) -> np.ndarray:
    """PyTorch's resampling as a (new, old) matrix. TensorFlow's uses another cubic."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - centres[:, None])
    weights = np.where(d < 1, (1.25 * d - 2.25) * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2)
    return np.einsum("nt,nto->no", weights, np.eye(old)[taps.clip(0, old - 1).astype(int)])


def _tokens(rgb: Tensor, get: Any) -> Tensor:
    """The class token and the patches, with the position codes resampled to this grid."""
    side, name = rgb.shape[1] // PATCH, "patch_embeddings.projection"
    kernel, bias = get(f"{name}.weight").transpose(2, 3, 1, 0), get(f"{name}.bias")
    patches = _layer(layers.Conv2D(WIDTH, PATCH, PATCH), rgb, kernel, bias)
    codes, resample = get("position_embeddings")[0], _bicubic(CODED_SIDE, side)
    grid = np.kron(resample, resample).astype(np.float32) @ codes[1:]
    added = np.vstack([codes[0] + get("cls_token")[0], grid])
    return layers.ZeroPadding1D((1, 0))(layers.Reshape((-1, WIDTH))(patches)) + added[None]


def patch_model(weights: Path, encoder: Encoder) -> Any:
    """Grey levels to the last block's (side, side, 384) map, and to each feature's deviation and
    mean over the patches after half, three quarters and all of the blocks.
    """
    grey = keras.Input((encoder.size, encoder.size, 1))
    with safe_open(weights, "numpy") as checkpoint:

        def getter(prefix: str) -> Any:
            return lambda name: checkpoint.get_tensor(f"{prefix}.{name}")

        if f"encoder.layer.{encoder.blocks - 1}.mlp.fc2.bias" not in set(checkpoint.keys()):
            raise InputError(f"{weights} does not hold {encoder.blocks} blocks of DINOv2")
        blocks = [_tokens(imagenet_colours(grey), getter("embeddings"))]
        for block in range(encoder.blocks):
            blocks.append(_block(blocks[-1], getter(f"encoder.layer.{block}")))
    scale, pooled = layers.LayerNormalization(center=False, scale=False, epsilon=1e-5), []
    for quarters in (2, 3, 4):
        patches = scale(blocks[encoder.blocks * quarters // 4][:, 1:])
        pooled += [keras.ops.std(patches, axis=1), keras.ops.mean(patches, axis=1)]
    last = layers.Reshape((encoder.side, -1, WIDTH))(patches)
    return keras.Model(grey, [last, layers.Concatenate()(pooled)])

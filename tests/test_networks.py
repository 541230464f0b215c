import numpy as np
import pytest
from makers import made_by, on_disk, profile, texture
from safetensors.numpy import save_file

from helpers.errors import InputError
from helpers.fast.frozen import embed
from helpers.fast.streams import compiled_for_cpu
from helpers.networks.backbone import feature_model
from helpers.networks.runtime import traced
from helpers.networks.weights import find_network
from helpers.settings.multilevel import Recipe

# timm 1.0.32 on PyTorch 2.13: forward_features of the pattern below, averaged over space and then
# over each eighth of the channels.
TIMM = {
    "resnet50": [0.33716, 0.38375, 0.40351, 0.38208, 0.339, 0.38726, 0.35717, 0.34894],
    "vgg16": [0.19931, 0.43189, 0.40624, 0.19055, 0.11854, 0.15873, 0.26387, 0.41007],
    "mobilenetv2": [0.12049, 0.08956, 0.1061, 0.14414, 0.11678, 0.08848, 0.08673, 0.06334],
}
VGG19 = [0, 2, "pool", 5, 7, "pool", 10, 12, 14, 16, "pool"]
VGG19 += [19, 21, 23, 25, "pool", 28, 30, 32, 34, "pool"]
WIDTHS = [3] + [64] * 2 + [128] * 2 + [256] * 4 + [512] * 8


@pytest.mark.parametrize("architecture", TIMM)
def test_the_keras_networks_equal_timms(architecture, tmp_path):
    r, c = np.mgrid[:224, :224]
    pattern = ((np.sin(r / 9) * np.cos(c / 13) * 0.4 + 0.5) * 200 + (r * c) % 53).astype(np.uint8)
    features = embed(on_disk(tmp_path, [pattern], ["covid"]), find_network(architecture), 224)
    eighths = features.to_numpy().reshape(8, -1).mean(axis=1)
    np.testing.assert_allclose(eighths, TIMM[architecture], atol=5e-5)


def test_pooling_options_agree(tmp_path):
    xrays = on_disk(tmp_path, [texture(0), texture(1)], ["covid"] * 2)
    average, flat, stages = (
        embed(xrays, find_network("mobilenetv2"), 64, pooling).to_numpy()
        for pooling in ("average", "flatten", "stages")
    )
    assert stages.shape == (2, 24 + 32 + 96 + 1280)
    np.testing.assert_allclose(flat.reshape(2, 4, 1280).mean(axis=1), average, atol=1e-5)


def checkpoint(folder, architecture, shapes):
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        spread = np.float32(np.sqrt(24 / np.prod(shape[1:])))
        tensors[f"{name}.weight"] = (random.random(shape, np.float32) - 0.5) * spread
        tensors[f"{name}.bias"] = random.random(shape[0], np.float32) / 10
    save_file(tensors, folder / f"{architecture}.safetensors")
    return tensors, find_network(architecture, folder)


def normalised(image):
    mean, deviation = np.reshape([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], (2, 3, 1, 1))
    return (image / 255 - mean) / deviation


def windows(x, side, stride):
    return np.lib.stride_tricks.sliding_window_view(x, (side, side), (1, 2))[:, ::stride, ::stride]


def convolve(x, tensors, name, stride=1, margin=1):
    """PyTorch's Conv2d and ReLU, in NumPy."""
    kernel, x = tensors[f"{name}.weight"], np.pad(x, ((0, 0), (margin,) * 2, (margin,) * 2))
    y = np.tensordot(kernel, windows(x, kernel.shape[-1], stride), ((1, 2, 3), (0, 3, 4)))
    return np.maximum(y + tensors[f"{name}.bias"][:, None, None], 0)


def test_vgg19_from_a_checkpoint_of_its_shape(tmp_path):
    names = [f"features.{n}" for n in VGG19 if n != "pool"]
    shapes = {name: (WIDTHS[i + 1], WIDTHS[i], 3, 3) for i, name in enumerate(names)}
    tensors, network = checkpoint(tmp_path, "vgg19", shapes)
    x = normalised(image := texture(0, 32))
    for n in VGG19:
        x = (
            windows(x, 2, 2).max(axis=(3, 4))
            if n == "pool"
            else convolve(x, tensors, f"features.{n}")
        )
    ours = traced(feature_model(network, 32, flatten=True))(image[None])
    np.testing.assert_allclose(ours[0], x.ravel(), rtol=1e-3, atol=1e-4)

    (tmp_path / "vgg19.safetensors").rename(tmp_path / "vgg16.safetensors")
    with pytest.raises(InputError, match="another network's: features.17.weight"):
        feature_model(find_network("vgg16", tmp_path), 32, flatten=False)


def test_alexnet_with_its_dense_layers_from_a_checkpoint_of_its_shape(tmp_path):
    shapes = {
        "features.0": (64, 3, 11, 11),
        "features.3": (192, 64, 5, 5),
        "features.6": (384, 192, 3, 3),
        "features.8": (256, 384, 3, 3),
        "features.10": (256, 256, 3, 3),
        "classifier.1": (4096, 9216),
        "classifier.4": (4096, 4096),
    }
    tensors, _ = checkpoint(tmp_path, "alexnet", shapes)
    x = normalised(image := texture(0, 224))
    for n, stride, margin in [(0, 4, 2), (3, 1, 2), (6, 1, 1), (8, 1, 1), (10, 1, 1)]:
        x = convolve(x, tensors, f"features.{n}", stride, margin)
        x = x if n in (6, 8) else windows(x, 3, 2).max(axis=(3, 4))
    for name in ("classifier.1", "classifier.4"):
        x = np.maximum(tensors[f"{name}.weight"] @ x.ravel() + tensors[f"{name}.bias"], 0)

    recipe = Recipe(architecture="alexnet", size=224, dense_top=True, epochs=1, learning_rate=1)
    model = made_by("08", "build_network", profile=profile(tmp_path, "extends: demo\nweights: ."))(
        recipe, 3
    )
    model.layers[-1].kernel.assign(last := np.random.default_rng(0).normal(size=(4096, 3)))
    for run in (traced, compiled_for_cpu):
        np.testing.assert_allclose(run(model)(image[None])[0], x @ last, rtol=1e-3, atol=1e-2)

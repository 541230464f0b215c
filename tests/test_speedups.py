"""Each quicker way gives what the library's own way gives."""

import gc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from makers import texture
from PIL import Image

from helpers import read_xray
from helpers.errors import InputError
from helpers.fast import winograd
from helpers.fast.streams import quickened
from helpers.fast.variants import for_variants
from helpers.networks import dense
from helpers.networks.backbone import feature_model
from helpers.networks.runtime import keras, tf, traced
from helpers.networks.saliency import occlusion
from helpers.networks.tuning import Tunable
from helpers.networks.weights import Network, find_network
from helpers.settings.ensemble import Dense, Schedule
from helpers.settings.multilevel import Recipe


@settings(max_examples=5)
@given(side=st.integers(1, 15), inputs=st.integers(1, 5), outputs=st.integers(1, 5))
def test_winograd_equals_the_direct_sum(side, inputs, outputs):
    random = np.random.default_rng(side)
    shapes = (2, side, side, inputs), (3, 3, inputs, outputs), (outputs,)
    maps, kernel, bias = (random.standard_normal(shape, np.float32) for shape in shapes)
    ours = winograd.convolution(kernel, bias, tf.nn.relu)(tf.constant(maps))
    padded = np.pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    direct = np.einsum("nhwcij,ijck->nhwk", windows, kernel) + bias
    np.testing.assert_allclose(ours, np.maximum(direct, 0), atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "flatten", "cores"),
    [("resnet50", False, 2), ("vgg16", False, 128), ("mobilenetv2", True, 6)],
)
def test_a_folded_network_equals_its_definition(architecture, flatten, cores, monkeypatch):
    monkeypatch.setattr("helpers.fast.streams.CORES", cores)
    model = feature_model(find_network(architecture), 75, flatten)
    images = np.stack([texture(seed, 75) for seed in range(3)])
    run = quickened(model)
    np.testing.assert_allclose(run(images), model(images[..., None].astype("f4")), atol=1e-4)
    np.testing.assert_allclose(run(images[2:]), run(images)[2:], atol=1e-6)


@pytest.mark.parametrize(
    ("architecture", "cores"), [("resnet50", 2), ("vgg16", 1), ("mobilenetv2", 3), ("alexnet", 16)]
)
def test_variants_that_share_their_pixels_equal_whole_passes(architecture, cores, monkeypatch):
    monkeypatch.setattr("helpers.fast.streams.CORES", cores)
    keras.utils.set_random_seed(0)
    blank = Network(architecture=architecture, weights_id=None, path=None)
    network = blank if architecture == "alexnet" else find_network(architecture)
    model, changed = feature_model(network, 75, flatten=False), np.zeros((7, 75, 75), bool)
    changed[0, :9, :9] = changed[1, -1, -1] = changed[2, 30:45, 20:29] = changed[3, :, 40] = True
    changed[4, [3, 70], [60, 5]] = changed[5, -12:, :20] = True  # the last is left unchanged
    pictures = np.concatenate([[texture(0, 75)], np.where(changed, 255, texture(0, 75))])
    whole = model(pictures[..., None].astype("f4"))
    np.testing.assert_allclose(for_variants(model, changed)(pictures), whole, atol=1e-4)


@pytest.mark.parametrize(
    "unusual",
    [
        lambda: keras.layers.ReLU(0.3, 0.1),
        lambda: keras.layers.Conv2D(4, 3, 2, "same"),
        lambda: keras.layers.Conv2D(4, 2, 1, "same"),
        lambda: keras.layers.Conv2D(4, 3, dilation_rate=2),
        lambda: keras.layers.Conv2D(4, (1, 3)),
        lambda: keras.layers.MaxPooling2D(3, 1, "same"),
        lambda: keras.layers.ZeroPadding2D(((0, 1), (2, 0))),
        lambda: keras.layers.GroupNormalization(2),
    ],
)
def test_variants_are_right_for_layers_that_our_networks_lack(unusual):
    keras.utils.set_random_seed(0)
    layers, x = keras.layers, keras.Input((16, 16, 1))
    y = unusual()(layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(x)))
    model = keras.Model(x, layers.Flatten()(layers.Conv2D(2, 3)(y)))
    random = np.random.default_rng(0)
    changed, picture = random.random((3, 16, 16)) < 0.01, random.normal(size=(16, 16))
    pictures = np.concatenate([[picture], np.where(changed, 5, picture)])
    whole = model(pictures[..., None].astype("f4"))
    np.testing.assert_allclose(for_variants(model, changed)(pictures), whole, atol=1e-4)


def test_occlusion_follows_new_weights_patches_and_training():
    recipe = Recipe(architecture="alexnet", pretrained=False, size=64, epochs=1, learning_rate=1)
    model = Tunable(Network(architecture="alexnet", weights_id=None, path=None), recipe, 2, 0)
    images = np.stack([texture(seed, 64) for seed in range(2)])

    def check(patch):
        plain = occlusion(traced(model.whole), images[0], patch, 0.25)
        assert plain.any()
        ours = model.occlusion(images[0], patch, 0.25)
        np.testing.assert_allclose(ours, plain, atol=1e-3 * np.abs(plain).max())

    assert not model.occlusion(images[0], 0.25, 0.25).any()
    list(model.train(images, np.array([0, 1]), np.array([[0, 1]] * 3), 1e-3, 0))
    check(0.25)
    model.set_weights([2 * weights for weights in model.tail.get_weights()])
    check(0.25)
    check(0.5)


def test_our_training_loop_equals_keras_fit():
    random = np.random.default_rng(0)
    x, y = random.random((100, 20), np.float32), random.integers(3, size=100, dtype=np.int32)
    layers = Dense(units=[30], dropout=0)
    schedule = Schedule(epochs=30, learning_rate=0.02, reduce_after=1, stop_after=3)
    weights, history = dense.fit_dense((x[:70], y[:70]), (x[70:], y[70:]), layers, schedule, 0)

    class Shuffled(keras.utils.PyDataset):
        def __len__(self):
            return 3

        def __getitem__(self, batch):
            rows = orders[len(seen)][32 * batch : 32 * batch + 32]
            return x[rows], y[rows]

    random, seen = np.random.default_rng(0), []
    orders = [random.permutation(70) for _ in range(31)]
    keras.utils.set_random_seed(0)
    model = dense.build_dense(20, layers, 3)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.02), loss, metrics=["accuracy"])
    count = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, _: seen.append(epoch))
    theirs = model.fit(
        Shuffled(),
        validation_data=(x[70:], y[70:]),
        epochs=30,
        callbacks=[count, *dense.callbacks(schedule)],
        shuffle=False,
        verbose=0,
    ).history
    assert len(history) < 30 and history["learning_rate"].nunique() > 1
    np.testing.assert_allclose(history, pd.DataFrame(theirs)[history.columns], rtol=1e-3)
    for ours, reference in zip(weights, model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, reference, atol=1e-4)


def test_a_trained_head_leaves_no_graph_behind():
    rows = np.ones((8, 2), np.float32), np.arange(8, dtype=np.int32) % 2
    counts = []
    for seed in range(3):
        dense.fit_dense(rows, rows, Dense(units=[3], dropout=0), Schedule(epochs=1), seed)
        gc.collect()
        counts.append(sum(issubclass(type(thing), tf.Graph) for thing in gc.get_objects()))
    assert counts[2] <= counts[1]


def test_a_film_larger_than_one_of_pillows_memory_blocks_outlives_its_file(tmp_path):
    film = np.add.outer(np.arange(4301) % 199, np.arange(4103) % 57).astype(np.uint8)
    Image.fromarray(film).save(tmp_path / "large.bmp")
    picture = read_xray(tmp_path / "large.bmp")
    Image.new("L", film.shape, 7)  # would take the picture's memory, had that been freed
    assert np.array_equal(picture, film)


def test_folding_keeps_what_it_cannot_join():
    keras.utils.set_random_seed(0)
    layers, x = keras.layers, keras.Input((16, 16, 128))
    y = layers.BatchNormalization()(x)  # after no convolution
    y = layers.BatchNormalization()(layers.Conv2D(128, 3, 2, "same")(y))  # a bias, and a stride
    shared = layers.Conv2D(128, 3, padding="same", dilation_rate=2, use_bias=False)(y)
    y = layers.Add()([layers.BatchNormalization()(shared), shared])
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, depth_multiplier=2)(y))
    model = keras.Model(x, layers.BatchNormalization()(layers.Conv2D(4, 1, activation="relu")(y)))
    random = np.random.default_rng(0)
    for weight in (weight for weight in model.weights if weight.ndim == 1):
        weight.assign(random.uniform(0.5, 1.5, weight.shape))
    maps = random.standard_normal((2, 16, 16, 128), np.float32)
    np.testing.assert_allclose(quickened(model)(maps), model(maps), atol=1e-4)


def test_a_diverged_head_is_refused():
    rows = np.full((8, 2), np.inf, np.float32), np.arange(8, dtype=np.int32) % 2
    with pytest.raises(InputError, match="Training diverged"):
        dense.fit_dense(
            rows, rows, Dense(units=[2], dropout=0, activation="tanh"), Schedule(epochs=2), 0
        )

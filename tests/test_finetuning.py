import numpy as np
import pytest
from makers import CLASSES, on_disk, texture
from scipy.special import softmax

from helpers.images.pixels import load_pixels
from helpers.models.finetuning import Learner, continue_training, fine_tune, predict
from helpers.networks.runtime import keras, traced
from helpers.networks.weights import Network, find_network
from helpers.settings.multilevel import Continuation, Recipe


@pytest.fixture(scope="module")
def xrays(tmp_path_factory):
    """Faint textures under stripes that run one way or the other, or no stripes."""
    stripes = np.tile(np.arange(64) // 4 % 2 * 120, (64, 1)).astype(np.uint8)
    images = [texture(n) // 2 + [stripes, stripes.T, 0][n % 3] for n in range(48)]
    return on_disk(tmp_path_factory.mktemp("stripes"), images, CLASSES * 16)


def learner(architecture, blocks, epochs, rate, pretrained=True):
    blank = Network(architecture=architecture, weights_id=None, path=None)
    recipe = Recipe(
        architecture=architecture, pretrained=pretrained, size=64, trained_blocks=blocks,
        epochs=epochs, learning_rate=rate, batch=12,
    )  # fmt: skip
    network = find_network(architecture) if pretrained else blank
    return Learner(network=network, recipe=recipe, classes=3, seed=0)


@pytest.mark.parametrize(
    "recipe",
    [
        ("mobilenetv2", "all", 4, 3e-4),
        ("resnet50", 1, 4, 3e-4),
        ("alexnet", "all", 12, 3e-4, False),
    ],
)
def test_tuning_learns_and_moves_every_trained_layer_but_no_batch_norm(recipe, xrays):
    checkpoint = fine_tune(learner(*recipe), xrays[:36])
    probabilities = predict(checkpoint, xrays[36:])
    assert (probabilities.idxmax(axis=1) == xrays["label"].cat.codes[36:]).mean() > 0.9

    model = checkpoint.load()
    initial = iter(model.initial)
    for layer in model.tail.layers:
        moved = [not np.array_equal(weight, next(initial)) for weight in layer.get_weights()]
        assert moved == [not isinstance(layer, keras.layers.BatchNormalization)] * len(moved)
    from_pixels = softmax(traced(model.whole)(load_pixels(xrays[36:], 64)), axis=1)
    np.testing.assert_allclose(probabilities, from_pixels, atol=0.005)


def test_a_round_does_not_depend_on_the_rounds_before_it(xrays):
    start = fine_tune(learner("mobilenetv2", 1, 1, 1e-3), xrays[:36])
    plan = Continuation(images=36, repeats=2, learning_rate_factor=1)
    plain, richer = (continue_training(start, xrays[:36], xrays[36:n], plan, 0) for n in (36, 42))
    first, other, again = plain.train(), richer.train(), plain.train()
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first[0], other[0])


def test_mixed_precision_trains(xrays, monkeypatch):
    """The GPU's code path, on the CPU."""
    from helpers.networks import tuning

    monkeypatch.setattr(tuning, "has_gpu", lambda: True)
    half = learner("alexnet", "all", 1, 3e-4, pretrained=False)
    model = tuning.Tunable(half.network, half.recipe, 3, 0)
    assert model.whole.get_layer("features-0").compute_dtype == "float16"
    x, y = load_pixels(xrays[:3], 64), np.arange(3, dtype=np.int32)
    losses = list(model.train(x, y, np.tile(np.arange(3), (6, 1)), 3e-4, 0))
    assert losses[-1] < losses[0] == pytest.approx(np.log(3))


def test_the_order_of_the_classes_is_part_of_a_checkpoint(xrays):
    swapped = xrays.assign(label=xrays["label"].cat.reorder_categories(CLASSES[::-1]))
    tail = learner("mobilenetv2", 1, 1, 1e-3)
    assert fine_tune(tail, xrays).key != fine_tune(tail, swapped).key

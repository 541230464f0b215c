"""What long work says before it starts, and while it runs."""

import os
import shutil
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest
from makers import manifest, own_xrays, write_images

from helpers.cache import CHUNK, decorators, per_image
from helpers.errors import InputError
from helpers.fast.occlusion import occlusion_maps
from helpers.networks.weights import find_network
from helpers.patches.encoding import Backbone, encoded
from helpers.progress import progress
from helpers.settings.stronger import Encoder
from helpers.stronger import disk

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_a_step_on_anothers_chunks_lists_no_folder_and_shows_no_bar(monkeypatch, capsys):
    """Listing the inner step's results for each chunk takes time by the square of the images."""
    inner = per_image("inner")(lambda rows: [*rows["id"]])
    outer = per_image("outer")(lambda rows: [name.upper() for name in inner(rows)])
    xrays = manifest([CHUNK, CHUNK, 1])
    monkeypatch.setattr(decorators, "progress", partial(progress, delay=0))
    with monkeypatch.context() as patch:
        patch.delattr(os, "listdir"), patch.delattr(os, "scandir")
        assert [*outer(xrays)] == [*xrays["id"].str.upper()]
    shown = capsys.readouterr().err
    assert "outer" in shown and "inner" not in shown


def test_a_few_occlusion_maps_show_a_bar(tmp_path, monkeypatch, capsys):
    write_images(tmp_path / "xrays", ["a.png", "b.png"])
    model = SimpleNamespace(size=20, logits=lambda pixels: pixels[:, 0, :2] / 255)
    monkeypatch.setattr(
        sys.modules["helpers.fast.occlusion"], "progress", partial(progress, delay=0)
    )
    occlusion_maps(own_xrays(tmp_path / "xrays"), model, 0.5, 0.5)
    assert "Heatmaps" in capsys.readouterr().err


def test_a_process_that_is_killed_after_a_bar_leaves_no_warning():
    code = "import os, helpers.progress as p; [*p.progress(range(2))]; os._exit(0)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


def test_training_states_its_disk_use_and_refuses_only_for_new_images(
    tmp_path, monkeypatch, capsys
):
    write_images(tmp_path / "xrays", [f"{n}.png" for n in range(6)])
    xrays = own_xrays(tmp_path / "xrays")
    backbone = Backbone(network=find_network("dinov2"), encoder=Encoder(size=28, blocks=1))
    monkeypatch.setattr(disk, "NOTABLE", 0)
    disk.require_disk(xrays, backbone)
    assert "The features of 5 images take" in capsys.readouterr().err
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(InputError, match="CXR_REPRO_CACHE"):
        disk.require_disk(xrays, backbone)
    encoded(xrays, backbone)
    disk.require_disk(xrays, backbone)

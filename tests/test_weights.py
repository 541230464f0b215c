"""Weights from a folder, and through the real clients from a server that the tests start."""

import hashlib
import io
import os
import pickle
import subprocess
import sys
import zipfile
from collections import OrderedDict
from types import ModuleType
from unittest import mock

import numpy as np
import pooch
import pytest
from safetensors.numpy import load_file, save
from werkzeug import Response

from helpers.downloads import hub
from helpers.errors import InputError
from helpers.networks import weights
from helpers.networks.weights import find_network, with_dense_top
from helpers.places import PROJECT
from helpers.settings.catalogue import CATALOGUE

STORAGE = np.arange(8, dtype="<f4")
VIEWS = {"weight": (0, (2, 3), (3, 1)), "transposed": (2, (3, 2), (1, 3)), "scalar": (7, (), ())}
VALUES = {"weight": [[0, 1, 2], [3, 4, 5]], "transposed": [[2, 5], [3, 6], [4, 7]], "scalar": 7}
SAFETENSORS = save({"weight": STORAGE})
both_formats = pytest.mark.parametrize("form", ["zip", "legacy"])


class Call:
    """Unpickles as a call of the function."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def pth(form, views=VIEWS, **extra):
    """What torch.save writes for a state dict whose tensors are views of STORAGE."""
    torch, utils = ModuleType("torch"), ModuleType("torch._utils")
    torch.FloatStorage = type("FloatStorage", (), {"__module__": "torch"})
    rebuild = utils._rebuild_tensor_v2 = type("_rebuild_tensor_v2", (), {})
    rebuild.__module__ = "torch._utils"
    reference = ("storage", torch.FloatStorage, "0", "cpu", 8, *[None] * (form == "legacy"))

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return reference if value is STORAGE else None

    tensors = {name: Call(rebuild, STORAGE, *view, False, {}) for name, view in views.items()}
    state, file = io.BytesIO(), io.BytesIO()
    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": utils}):
        Pickler(state, 2).dump(OrderedDict(tensors, **extra))
    if form == "legacy":
        head = b"".join(pickle.dumps(part, 2) for part in (0x1950A86A20F9469CFC6C, 1001, {}))
        tail = pickle.dumps(["0"], 2) + (8).to_bytes(8, "little") + STORAGE.tobytes()
        return head + state.getvalue() + tail
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("alexnet/data.pkl", state.getvalue())
        archive.writestr("alexnet/data/0", STORAGE.tobytes())
    return file.getvalue()


def values(network):
    return {name: tensor.tolist() for name, tensor in load_file(network.path).items()}


@pytest.fixture(autouse=True)
def server(running, tmp_path, monkeypatch):
    running.clear()
    monkeypatch.setenv("CXR_REPRO_CACHE", str(tmp_path / "results"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / project)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "whole_file", mock.Mock(side_effect=OSError("no hub here")))
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_, **__: running.url_for("/vgg16"))
    alexnet = CATALOGUE["alexnet"]._replace(source=running.url_for("/alexnet-owt.pth"))
    monkeypatch.setattr(weights, "CATALOGUE", CATALOGUE | {"alexnet": alexnet})
    return running


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own"


@pytest.mark.parametrize("architecture", CATALOGUE)
def test_own_safetensors_come_first_and_are_known_by_content(architecture, folder):
    (folder / f"{architecture}.safetensors").write_bytes(SAFETENSORS)
    (folder / "alexnet.pth").write_bytes(pth("zip"))
    network = find_network(architecture, folder)
    assert network.path == folder / f"{architecture}.safetensors"
    assert network.weights_id == hashlib.sha256(SAFETENSORS).hexdigest()[:20]


@both_formats
def test_own_pth_is_converted_once_outside_its_folder(form, folder, tmp_path):
    (folder / "alexnet-mine.pth").write_bytes(pth(form))
    network = find_network("alexnet", folder)
    assert values(network) == VALUES
    assert network.path.parent == tmp_path / "cxr-repro"
    assert os.listdir(folder) == ["alexnet-mine.pth"]
    with mock.patch.object(weights, "read_pth", side_effect=AssertionError):
        assert find_network("alexnet", folder) == network
    (folder / "alexnet-mine.pth").write_bytes(pth(form, {"weight": (1, (2,), (1,))}))
    assert values(find_network("alexnet", folder)) == {"weight": [1, 2]}


@both_formats
def test_code_in_a_pth_is_not_run(form, folder):
    (folder / "alexnet.pth").write_bytes(pth(form, extra=Call(os.mkdir, str(folder / "ran"))))
    with pytest.raises(InputError, match=r"alexnet\.pth.*mkdir, which is not allowed"):
        find_network("alexnet", folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "content, reason",
    [
        (b"", "neither"),
        (b"<html>Sign in</html>", "neither"),
        (pth("legacy")[:-4], "cut short"),
        (pth("zip")[:-40], "not a zip file"),
        (pth("zip", epoch=3), "other than named tensors"),
        (pth("zip", {"weight": (4, (2, 3), (3, 1))}), "size of buffer"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_a_bad_pth_is_named_and_nothing_is_kept(content, reason, folder, tmp_path):
    (folder / "alexnet.pth").write_bytes(content)
    with pytest.raises(InputError, match=rf"alexnet\.pth.*{reason}"):
        find_network("alexnet", folder)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_mistakes_in_the_folder_are_named(folder):
    with pytest.raises(InputError, match="typo does not exist"):
        find_network("vgg16", folder / "typo")
    for name in "vgg16.safetensors", "vgg19.pth", "alexnet-a.pth", "alexnet-b.pth":
        (folder / name).write_bytes(pth("zip"))
    with pytest.raises(InputError, match=r"vgg16\.safetensors is not a readable safetensors"):
        find_network("vgg16", folder)
    with pytest.raises(InputError, match=r"no hub here.*as vgg19\.safetensors"):
        find_network("vgg19", folder)
    with pytest.raises(InputError, match=r"alexnet-a\.pth and alexnet-b\.pth: keep one"):
        find_network("alexnet", folder)


def test_alexnets_address_names_its_hash():
    assert CATALOGUE["alexnet"].source.endswith(f"-{weights.ALEXNET_SHA256[:8]}.pth")


def test_alexnet_is_downloaded_once(server, folder, monkeypatch):
    content = pth("zip")
    monkeypatch.setattr(weights, "ALEXNET_SHA256", hashlib.sha256(content).hexdigest())
    server.expect_request("/alexnet-owt.pth").respond_with_data(content)
    network = find_network("alexnet")
    assert values(network) == VALUES
    assert find_network("alexnet", folder) == network
    assert len(server.log) == 1
    (folder / "alexnet.pth").write_bytes(pth("legacy"))
    assert find_network("alexnet", folder).weights_id == network.weights_id


@pytest.mark.parametrize("status, reason", [(200, "SHA256.*does not match"), (403, "answered 403")])
def test_a_wrong_or_refused_alexnet_is_not_kept(server, status, reason, tmp_path):
    server.expect_request("/alexnet-owt.pth").respond_with_data(pth("zip"), status)
    with pytest.raises(InputError, match=rf"AlexNet.*{reason}.*as alexnet\.pth"):
        find_network("alexnet")
    assert not [*tmp_path.rglob("*.safetensors"), *tmp_path.rglob("*.pth")]


VGG = save(
    {"features.0.weight": STORAGE.reshape(2, 4), "pre_logits.fc1.weight": np.ones(99, "<f4")}
)


@pytest.fixture
def small_vgg16(monkeypatch):
    start = VGG[: -99 * 4]
    monkeypatch.setattr(hub, "CONVOLUTIONS_END", len(start))
    monkeypatch.setattr(hub, "CONVOLUTIONS_SHA256", hashlib.sha256(start).hexdigest())
    monkeypatch.setattr(hub, "VGG16_ID", hashlib.sha256(VGG).hexdigest()[:20])
    return len(start)


@pytest.mark.parametrize("ranges", [True, False])
def test_vgg16_comes_without_its_dense_layers_until_they_are_needed(
    server, small_vgg16, ranges, folder
):
    def answer(request):
        return Response(VGG).make_conditional(request, ranges, len(VGG))

    server.expect_request("/vgg16").respond_with_handler(answer)
    network = find_network("vgg16")
    assert values(network) == {"features.0.weight": [[0, 1, 2, 3], [4, 5, 6, 7]]}
    assert find_network("vgg16") == network
    [(_, response)] = server.log
    assert response.content_length == (small_vgg16 if ranges else len(VGG))

    whole = folder / "vgg16.safetensors"
    whole.write_bytes(VGG)
    assert find_network("vgg16", folder).weights_id == network.weights_id
    hub.whole_file.side_effect = lambda repository: whole
    assert with_dense_top(network.path) == find_network("vgg16", dense_top=True).path == whole


def test_a_broken_download_goes_on_from_where_it_stopped(server, small_vgg16, tmp_path):
    (scratch := tmp_path / "cxr-repro" / f"{hub.CONVOLUTIONS}.partial").mkdir(parents=True)
    (scratch / "VGG16").write_bytes(VGG[:50])
    server.expect_oneshot_request("/vgg16").respond_with_data("", 503)
    server.expect_request("/vgg16").respond_with_handler(
        lambda request: Response(VGG).make_conditional(request, True, len(VGG))
    )
    with pytest.raises(InputError, match="answered 503"):
        find_network("vgg16")
    assert values(find_network("vgg16")) == {"features.0.weight": [[0, 1, 2, 3], [4, 5, 6, 7]]}
    assert server.log[-1][1].content_length == small_vgg16 - 50


def test_other_convolutions_do_not_pass_for_vgg16s(server, small_vgg16):
    server.expect_request("/vgg16").respond_with_data(VGG.replace(STORAGE.tobytes(), bytes(32)))
    with pytest.raises(InputError, match="VGG16.*SHA256.*does not match"):
        find_network("vgg16")


HUB_USER = """
import sys

from helpers.errors import InputError
from helpers.networks.weights import find_network

for architecture in "resnet50", "resnet50", "vgg16":
    try:
        print(find_network(architecture).weights_id)
    except InputError as error:
        print(error)
print("huggingface_hub" in sys.modules)
"""


def test_the_hub_is_asked_once_quietly_and_its_refusal_is_explained(server, tmp_path):
    """In another process, because the hub's client reads its address when it is imported."""
    commit, vgg_commit = hub.REVISIONS["timm/resnet50.tv_in1k"], hub.REVISIONS[hub.VGG16]
    served = f"/timm/resnet50.tv_in1k/resolve/{commit}/model.safetensors"
    refused = f"/timm/vgg16.tv_in1k/resolve/{vgg_commit}/model.safetensors"
    headers = {"X-Repo-Commit": commit, "ETag": '"e"', "X-HF-Warning": "token; Set HF_TOKEN."}
    server.expect_request(served).respond_with_data(SAFETENSORS, headers=headers)
    server.expect_request(refused).respond_with_data("", 403)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.port}",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_ETAG_TIMEOUT": "1500000000",  # as behind some mirrors
        "HF_TOKEN": "made-up",
        "PYTHONPATH": str(PROJECT / "src"),
    }
    own_cache = f"import pooch; pooch.os_cache = lambda _: {str(tmp_path)!r}"

    def lines():
        command = [sys.executable, "-c", own_cache + HUB_USER]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert run.stderr == ""
        return run.stdout.splitlines()

    first, second, refusal, _ = lines()
    assert first == second == hashlib.sha256(SAFETENSORS).hexdigest()[:20]
    assert "VGG16's pretrained weights from timm/vgg16.tv_in1k (the server answered 403)" in refusal
    requests = [request for request, _ in server.log]
    asked = [(request.method, request.path) for request in requests]
    assert asked == [("HEAD", served), ("GET", served), ("GET", refused)]
    assert not any("Authorization" in request.headers for request in requests)

    whole = tmp_path / "hub/models--timm--vgg16.tv_in1k/snapshots" / vgg_commit / hub.FILE
    whole.parent.mkdir(parents=True)
    whole.write_bytes(VGG)
    assert lines() == [first, first, hashlib.sha256(VGG).hexdigest()[:20], "False"]
    assert len(server.log) == len(asked)

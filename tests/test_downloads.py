"""The real kagglehub and pooch clients, against a server that the tests start."""

import io
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pooch
import pytest
from kagglesdk import kaggle_env
from pytest_httpserver import HTTPServer
from tqdm import tqdm
from werkzeug import Response

from helpers.downloads import data_sets as downloads
from helpers.downloads.data_sets import SOURCES, download
from helpers.errors import InputError

FILES = {"top/COVID/a.png": b"first image", "top/Normal/b.png": b"second image"}
both_clients = pytest.mark.parametrize("name", ["covidqu", "mostafiz"])


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def serve(server, body, status=200):
    server.clear()
    for path in "/v1/datasets.DatasetApiService/DownloadDataset", "/xrays/archive/HEAD.zip":
        server.expect_request(path).respond_with_data(body, status, {"Accept-Ranges": "bytes"})


def point_at(monkeypatch, address):
    monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.PROD, address)
    monkeypatch.setitem(SOURCES, "mostafiz", f"{address}/xrays")


@pytest.fixture(autouse=True)
def server(running, tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE", "KAGGLE_CONFIG_DIR":
        monkeypatch.setenv(variable, str(tmp_path))
    for variable in "KAGGLE_API_TOKEN", "KAGGLE_KEY", "KAGGLE_API_ENVIRONMENT":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("KAGGLEHUB_CACHE", str(tmp_path / "kagglehub"))
    monkeypatch.setenv("DISABLE_COLAB_CACHE", "1")
    monkeypatch.setenv("DISABLE_KAGGLE_CACHE", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / project)
    point_at(monkeypatch, f"http://127.0.0.1:{running.port}")
    serve(running, zipped())
    return running


@pytest.mark.parametrize(
    "name, owner, version",
    [
        ("covidqu", "anasmohammedtahir", 7),
        ("radiography", "tawsifurrahman", 5),
        ("dataset2", "prashant268", 2),
        ("dataset3", "jtiptj", 1),
    ],
)
def test_kaggle_is_asked_once_for_the_pinned_version(server, name, owner, version):
    folder = download(name)
    assert download(name) == folder
    assert contents(folder) == FILES
    [(request, _)] = server.log
    assert (request.json["ownerSlug"], request.json["datasetVersionNumber"]) == (owner, version)


def test_github_is_asked_once_and_only_the_unpacked_folder_stays(server, tmp_path):
    assert download("mostafiz") == download("mostafiz") == tmp_path / "cxr-repro" / "mostafiz"
    assert contents(download("mostafiz")) == FILES
    assert len(server.log) == 1
    assert not list(tmp_path.rglob("*.zip"))


def test_progress_counts_an_archive_of_unknown_length(server, monkeypatch):
    bars = []

    def progress(*args, **kwargs):
        bars.append(tqdm(*args, file=io.StringIO(), **kwargs))
        return bars[-1]

    monkeypatch.setattr(downloads, "progress", progress)
    monkeypatch.setattr("helpers.downloads.fetching.progress", progress)
    server.clear()
    server.expect_request("/xrays/archive/HEAD.zip").respond_with_response(
        Response(iter([zipped()]))
    )
    download("mostafiz")
    assert [bar.n for bar in bars] == [len(zipped()), len(FILES)]


@both_clients
def test_simultaneous_calls_share_one_download(server, name):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: contents(download(name)), range(2))) == [FILES, FILES]
    assert len(server.log) == 1


@pytest.mark.parametrize(
    "name, body, status, reason",
    [
        ("covidqu", b"", 403, "the server answered 403"),
        ("covidqu", b"", 404, "the server answered 404"),
        ("covidqu", zipped()[:60], 200, "Unsupported archive"),
        ("covidqu", zipped().replace(b"second", b"broken"), 200, "Bad CRC-32"),
        ("mostafiz", b"", 403, "the server answered 403"),
        ("mostafiz", b"", 404, "the server answered 404"),
        ("mostafiz", zipped()[:60], 200, "not a zip file"),
        ("mostafiz", zipped().replace(b"second", b"broken"), 200, "Bad CRC-32"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_failure_is_explained_and_the_next_try_succeeds(server, name, body, status, reason):
    serve(server, body, status)
    with pytest.raises(InputError) as raised:
        download(name)
    for part in f"data set {name}", SOURCES[name], reason, "--data DIR":
        assert part in str(raised.value)
    assert "\n" not in str(raised.value)
    serve(server, zipped())
    assert contents(download(name)) == FILES


def test_without_a_network_only_kept_downloads_are_found(monkeypatch):
    with HTTPServer("127.0.0.1") as brief:
        point_at(monkeypatch, f"http://127.0.0.1:{brief.port}")
        serve(brief, zipped())
        folders = {name: download(name) for name in ("covidqu", "mostafiz")}
    for name, folder in folders.items():
        assert download(name) == folder
        shutil.rmtree(folder)
        with pytest.raises(InputError, match=rf"{name} from .*refused.*--data DIR"):
            download(name)


@both_clients
@pytest.mark.parametrize("deleted_before", [False, True])
def test_half_an_unpacking_is_not_taken_for_whole(name, deleted_before, tmp_path):
    def unpack_one_file(archive, folder, *_):
        archive.extract("top/COVID/a.png", folder)
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # the killed do not tidy up
        raise KeyboardInterrupt

    if deleted_before:
        shutil.rmtree(download(name))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(zipfile.ZipFile, "extractall", unpack_one_file)
        download(name)
    assert [path.name for path in tmp_path.rglob("*.png")] == ["a.png"]
    assert contents(download(name)) == FILES
    assert sorted(path.name for path in tmp_path.rglob("*.png")) == ["a.png", "b.png"]


def test_an_unknown_name_lists_the_known_ones():
    known = "covidqu, mostafiz, radiography, dataset2, dataset3"
    with pytest.raises(InputError, match=f"chexpert, only for {known}.*--data DIR"):
        download("chexpert")

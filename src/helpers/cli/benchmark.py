"""`cxr-repro benchmark`: our speed over the plain way's, measured in one run on the same X-rays."""

import shutil
import tempfile
from pathlib import Path

import yaml

from helpers.benchmark.timing import apart, matrix_gflops, network_gflop, race
from helpers.benchmark.works import COUNTS, WORKS, Given
from helpers.cli.record import machine_line
from helpers.data.manifest import load_manifest
from helpers.data.splits import hash_fraction, require_every_class
from helpers.errors import InputError
from helpers.settings import load_profile
from helpers.settings.data import Phantoms

FEWEST = 100  # images, for every class to reach every split
ROW = "{:<12} {:>9} {:>9} {:>7} {:>11}  {}"


def _given(data: str | None, images: int, scratch: Path) -> Given:
    """The cpu profile, on a folder with a sample of its first data set."""
    settings = load_profile("cpu", data)
    if not data:
        settings = settings.model_copy(update={"phantoms": Phantoms(scale=max(1, images / 150))})
    name = settings.ensemble.datasets[0]
    xrays = load_manifest(settings, [name])
    xrays = xrays.loc[hash_fraction(xrays["id"], 0).nsmallest(images).index]
    require_every_class(xrays)
    for number, row in enumerate(xrays.itertuples()):
        (folder := scratch / "sample" / row.split / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(row.path, folder / f"{number}{Path(row.path).suffix}")
    print(f"{len(xrays):,} images of {xrays['dataset'].iloc[0]}. {machine_line()}")
    sample = {"title": "sample", "folder": "sample", "within": None}
    changes = {"extends": "cpu", "datasets": {name: sample}, "ensemble": {"datasets": [name]}}
    (profile := scratch / "benchmark.yaml").write_text(yaml.safe_dump(changes))
    settings = load_profile(profile)
    return Given(profile, settings, load_manifest(settings, [name]), scratch)


def benchmark(works: list[str], data: str | None, images: int) -> None:
    if unknown := [name for name in works if name not in WORKS]:
        raise InputError(f"No work '{unknown[0]}'. There are: {' '.join(WORKS)}")
    if images < FEWEST:
        raise InputError(f"--images must be at least {FEWEST}")
    disagreeing = []
    with tempfile.TemporaryDirectory() as scratch:
        given = _given(data, images, Path(scratch))
        print(f"A large matrix product runs at {apart(matrix_gflops):.0f} GFLOP/s.")
        print(ROW.format("work", "ours, s", "plain, s", "ratio", "difference", ""), flush=True)
        for name in works or WORKS:
            (ours, plain, difference, result), remark = race(name, given), ""
            if count := COUNTS.get(name):  # type: ignore[call-overload]
                gflop = count * apart(network_gflop, name, given.settings.ensemble.size)
                remark = f"{count / ours:.1f} images/s, {gflop / ours:.0f} GFLOP/s"
            elif name in ("mrmr", "head"):
                remark = "on made-up features"
            elif name == "ensemble":
                remark = f"about {(plain + result[1]) / ours:.0f}x if the networks ran every epoch"
            cells = f"{ours:.3f}", f"{plain:.3f}", f"{plain / ours:.2f}x", f"{difference:.1e}"
            print(ROW.format(name, *cells, remark), flush=True)
            disagreeing += [name] * (not difference <= WORKS[name].tolerance)
    if disagreeing:
        raise InputError(f"The two sides disagree on {', '.join(disagreeing)}")

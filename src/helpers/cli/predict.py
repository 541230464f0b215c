"""`cxr-repro predict`: a CSV file of a saved model's probabilities, and heatmaps on request."""

import sys
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.places import typed_path, write_whole
from helpers.progress import progress
from helpers.scores.sheets import as_csv
from helpers.sources.tree import refuse_to_write_in
from helpers.stronger.model import Model
from helpers.stronger.model_folder import load_model
from helpers.stronger.screening import find_xrays, predict_files, require_readable, summary

HEADER = b"path,label,p_"


def _require_replaceable(csv: Path) -> None:
    """Only earlier predictions are replaced, so that a slip cannot cost a label sheet."""
    if csv.exists() and csv.stat().st_size:
        with csv.open("rb") as file:
            if file.read(len(HEADER)) != HEADER:
                raise InputError(f"{csv} exists and is not a file of predictions: choose another")


def _write_heatmaps(model: Model, results: pd.DataFrame, folder: Path) -> None:
    """A picture per labelled X-ray, numbered by its row, since file names may repeat."""
    from helpers.stronger.explanation import explained

    labelled = results[results["label"] != ""]
    for row in progress(labelled.itertuples(), total=len(labelled), desc="Heatmaps"):
        picture = explained(model, row.path, row.label)
        write_whole(folder / f"{row.Index + 1}_{Path(row.path).stem[:60]}.png", picture)


def predict(paths: list[str], model_folder: str, csv: str | None, heatmaps: str | None) -> None:
    table, pictures = (typed_path(path).resolve() if path else None for path in (csv, heatmaps))
    sources = [typed_path(path).resolve() for path in paths]
    refuse_to_write_in([*filter(Path.is_dir, sources)], [*filter(None, [table, pictures])])
    if pictures in {source.parent for source in sources if source.is_file()}:
        raise InputError(f"{pictures} holds X-rays: give the heatmaps a folder of their own")
    files = find_xrays(paths)
    model = load_model(model_folder)
    if table:
        _require_replaceable(table)
        table.parent.mkdir(parents=True, exist_ok=True)
    results = predict_files(model, files)
    if table:
        if table.exists():
            require_readable(results)
        write_whole(table, as_csv(results))
    else:
        sys.stdout.buffer.write(as_csv(results))
    print(summary(results), file=sys.stdout if table else sys.stderr, flush=True)
    if pictures:
        _write_heatmaps(model, results, pictures)
    require_readable(results)

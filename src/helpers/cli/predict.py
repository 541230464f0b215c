"""`cxr-repro predict`: a CSV file of a model's answers, and pictures and masks on request."""

import sys
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.lungs.mask_files import plan_masks, write_masks
from helpers.lungs.model import LungModel
from helpers.places import typed_path, write_whole
from helpers.progress import progress
from helpers.scores.sheets import as_csv
from helpers.sources.tree import refuse_to_write_in
from helpers.stronger.screening import (
    AnyModel,
    find_xrays,
    named,
    open_model,
    predict_files,
    require_readable,
    summary,
)

HEADER = b"path,label,p_"


def _require_replaceable(csv: Path) -> None:
    """Only earlier predictions are replaced, so that a slip cannot cost a label sheet."""
    if csv.exists() and csv.stat().st_size:
        with csv.open("rb") as file:
            if file.read(len(HEADER)) != HEADER:
                raise InputError(f"{csv} exists and is not a file of predictions: choose another")


def _write_heatmaps(model: AnyModel, results: pd.DataFrame, folder: Path) -> None:
    """A picture per labelled X-ray, numbered by its row, since file names may repeat."""
    from helpers.stronger.explanation import explained

    labelled = results[results["label"] != ""]
    for row in progress(labelled.itertuples(), total=len(labelled), desc="Heatmaps"):
        picture = explained(model, row.path, row.label)
        write_whole(folder / f"{row.Index + 1}_{Path(row.path).stem[:60]}.png", picture)


def predict(
    paths: list[str],
    model_folder: str | None,
    csv: str | None,
    heatmaps: str | None,
    masks: str | None,
) -> None:
    table, pictures = (typed_path(path).resolve() if path else None for path in (csv, heatmaps))
    sources = [typed_path(path).resolve() for path in paths]
    refuse_to_write_in([*filter(Path.is_dir, sources)], [*filter(None, [table, pictures])])
    if pictures in {source.parent for source in sources if source.is_file()}:
        raise InputError(f"{pictures} holds X-rays: give the heatmaps a folder of their own")
    files = find_xrays(paths)
    planned = plan_masks([*map(typed_path, paths)], typed_path(masks)) if masks else {}
    model = open_model(model_folder)
    if masks and not isinstance(model, LungModel):
        raise InputError("Only the lung model draws masks: leave out --model")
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
    print(
        named(model),
        summary(results),
        sep="\n",
        file=sys.stdout if table else sys.stderr,
        flush=True,
    )
    if pictures:
        _write_heatmaps(model, results, pictures)
    if planned and isinstance(model, LungModel):
        for path in progress(results.loc[results["label"] != "", "path"], desc="Masks"):
            write_masks(model, path, planned[path])
    require_readable(results)

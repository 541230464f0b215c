"""Columns that answer yes or no, such as a sheet's column for each finding."""

import numpy as np
import pandas as pd

ONE_HOT = "one-hot columns"  # the name of the column that stands for them
ANSWERS = {
    **dict.fromkeys(["1", "true", "yes", "y"], 1),
    **dict.fromkeys(["0", "false", "no", "n", ""], 0),
    "-1": -1,  # uncertain
}


def answers(cells: pd.Series) -> pd.Series | None:
    """1, 0 or -1 for each cell, or None if the column holds anything else."""
    distinct = cells.unique()
    if any(cell.casefold() not in ANSWERS for cell in distinct):
        return None
    return cells.map({cell: ANSWERS[cell.casefold()] for cell in distinct}).astype(int)


def one_hot(columns: dict[str, pd.Series]) -> tuple[list[str], pd.Series]:
    """The longest run of columns of which each row ticks one, and the heading that each ticks.
    A few rows may tick none.
    """
    flags, best = {heading: answers(cells) for heading, cells in columns.items()}, list[str]()
    headings = list(flags)
    for start in range(len(headings)):
        ticks, ticked = np.zeros(len(columns[headings[start]]), int), 0
        for stop, heading in enumerate(headings[start:], start + 1):
            flag = flags[heading]
            if flag is None or flag.min() < 0 or (ticks := ticks + flag.to_numpy()).max() > 1:
                break
            ticked += flag.any()
            if ticked > 1 and ticks.mean() >= 0.95 and stop - start > len(best):
                best = headings[start:stop]
    if not best:
        return [], pd.Series()
    run = pd.DataFrame({heading: flags[heading] for heading in best})
    return best, run.idxmax(axis=1).where(run.any(axis=1), "").astype(object)

"""One progress bar for notebooks and the terminal. Work of under two seconds shows none."""

from functools import partial

from tqdm import tqdm

progress = partial(tqdm, delay=2, leave=False, mininterval=1, ncols=100)

"""The stronger model of notebook 14, `train` and `predict`."""

"""Read the tensors of a PyTorch state dict without PyTorch, and without running the file's code.

Both formats hold a pickle that describes each tensor as a view of a storage, and apart from it the
storages' bytes. So the storages are made empty while unpickling, and filled afterwards.
"""

import pickle
import zipfile
from collections import OrderedDict
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

import numpy as np

LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
Storages = dict[str, np.ndarray]


def _tensor(
    storage: np.ndarray, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object
) -> np.ndarray:
    size = storage.itemsize  # NumPy refuses a view that reaches outside its buffer
    return np.ndarray(shape, storage.dtype, storage, offset * size, [n * size for n in strides])


# All that a file may name, and what it gets instead.
ALLOWED = {
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    "torch.HalfStorage": "<f2",
    "torch.FloatStorage": "<f4",
    "torch.DoubleStorage": "<f8",
    "torch.LongStorage": "<i8",
}


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], storages: Storages) -> None:
        super().__init__(file)
        self.storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in ALLOWED:
            raise ValueError(f"it asks for {module}.{name}, which is not allowed")
        return ALLOWED[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> np.ndarray:
        _, dtype, key, _, count, *view = reference
        if dtype not in ("<f2", "<f4", "<f8", "<i8") or any(view):
            raise ValueError("it has an unknown kind of storage")
        return self.storages.setdefault(key, np.zeros(count, dtype))


def _fill(storage: np.ndarray, file: IO[bytes]) -> None:
    data = file.read(storage.nbytes)
    if len(data) != storage.nbytes:
        raise ValueError("it is cut short")
    storage[:] = np.frombuffer(data, storage.dtype)


def _read_zip(file: BufferedReader) -> object:
    storages: Storages = {}
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].split("/")[0]
        order = f"{root}/byteorder"
        if order in archive.namelist() and archive.read(order) != b"little":
            raise ValueError("it is big-endian")
        with archive.open(f"{root}/data.pkl") as member:
            state = _Unpickler(member, storages).load()
        for key, storage in storages.items():
            with archive.open(f"{root}/data/{key}") as member:
                _fill(storage, member)
    return state


def _read_legacy(file: BufferedReader) -> object:
    storages: Storages = {}
    if not file.peek(1).startswith(pickle.PROTO) or _Unpickler(file, {}).load() != LEGACY_MAGIC:
        raise ValueError("it is in neither PyTorch's zip format nor its legacy format")
    _version, _system, state, keys = (_Unpickler(file, storages).load() for _ in range(4))
    if sorted(keys) != sorted(storages):
        raise ValueError("it lacks some tensors' values")
    for key in keys:
        file.read(8)  # the storage's length, once more
        _fill(storages[key], file)
    return state


def read_pth(path: Path) -> dict[str, np.ndarray]:
    """The tensors by name, each contiguous. A file that is no state dict raises ValueError."""
    with path.open("rb") as file:
        try:
            state = _read_zip(file) if file.peek(2).startswith(b"PK") else _read_legacy(file)
        except Exception as error:  # a damaged pickle can raise almost anything
            raise ValueError(str(error) or type(error).__name__) from error
    if not isinstance(state, dict) or {type(value) for value in state.values()} != {np.ndarray}:
        raise ValueError("it holds something other than named tensors")
    return {name: np.asarray(tensor, order="C") for name, tensor in state.items()}

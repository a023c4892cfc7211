"""Tensors read from a safetensors file on demand.

The safetensors library maps the whole file, and every page that is touched then counts against the
process. Reading one layer at a time keeps a model of 870 MB within a few dozen.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]
VALUES_AT_ONCE = 1 << 15  # so many stay in the processor's cache
DTYPES: dict[str, np.dtype[Any]] = {"F16": np.dtype("<f2"), "F32": np.dtype("<f4")}


class WeightFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            header_size = int.from_bytes(file.read(8), "little")
            self._entries: dict[str, Any] = json.loads(file.read(header_size))
        self._start = 8 + header_size

    def group(self, prefix: str, spent: Tensors | None = None) -> Tensors:
        """Each tensor whose name starts with `prefix`, by the rest of its name.

        `spent` is a group of the same shapes to overwrite: new memory costs more than the reading does."""
        names = (name.removeprefix(prefix) for name in self._entries if name.startswith(prefix))
        return {name: self._tensor(prefix + name, spent[name] if spent else None) for name in names}

    def _tensor(self, name: str, spent: Array | None) -> Array:
        dtype, shape, offset = self._locate(name)
        tensor = np.empty(shape, np.float32) if spent is None else spent
        flat, stored = tensor.reshape(-1), np.empty(VALUES_AT_ONCE, dtype)
        with self._path.open("rb") as file:
            file.seek(offset)
            for start in range(0, flat.size, VALUES_AT_ONCE):
                some = stored[: flat.size - start]
                file.readinto(some.data)
                flat[start : start + VALUES_AT_ONCE] = widened(some)
        return tensor

    def rows(self, name: str, wanted: Sequence[int] | Array) -> Array:
        """A few rows of a table that is too large to read whole."""
        dtype, (_, width), offset = self._locate(name)
        distinct, places = np.unique(wanted, return_inverse=True)
        found = np.empty((len(distinct), width), dtype)
        with self._path.open("rb", buffering=0) as file:
            for row, target in zip(distinct.tolist(), found, strict=True):
                file.seek(offset + row * target.nbytes)
                file.readinto(target.data)
        return widened(found)[places]

    def _locate(self, name: str) -> tuple[np.dtype[Any], list[int], int]:
        entry = self._entries[name]
        return DTYPES[entry["dtype"]], entry["shape"], self._start + entry["data_offsets"][0]


def widened(values: Array) -> Array:
    """As float32. Moving the bits is exact for finite values, and three times as fast as `astype`."""
    if values.dtype != np.float16:
        return values
    bits = np.left_shift(values.view(np.int16), 13, dtype=np.int32)
    bits &= ~0x70000000  # the sign was copied into the top of the exponent
    wide = bits.view(np.float32)
    wide *= np.float32(2.0**112)  # the two formats' exponent biases differ by 112
    return wide

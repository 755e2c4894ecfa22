"""A consolidated Zarr v2 store over HTTP, as a lazy Dataset.

The zarr package would fill a chunk that is missing with the fill value, and would run any codec that a store names.
Here a missing chunk is an error, only compressors run, and each request can be retried and cancelled.
"""

import json
import math
import struct
import threading
import uuid
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from core.data.field_values import UNDECLARED_FILL_FROM
from core.data.transfer import TransferError, download
from core.errors import InputError
from core.runtime.jobs import check_cancelled

COMPRESSORS = ("blosc", "zlib", "gzip", "zstd", "lz4")
MOST_METADATA_BYTES = 10**7
MOST_CHUNK_BYTES = 10**9
KEPT_BYTES = 250 * 10**6  # of the first chunks asked for: the field reader looks at three before it reads them all


class RemoteStore:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._kept: dict[str, bytes] = {}
        self._lock = threading.Lock()
        try:
            self._metadata = json.loads(self._get(".zmetadata", MOST_METADATA_BYTES))["metadata"]
            self._arrays = {key[:-8]: spec for key, spec in self._metadata.items() if key.endswith("/.zarray")}
            self.nbytes = sum(_bytes_in(spec["shape"], spec) for spec in self._arrays.values())  # uncompressed
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError, UnicodeError):
            raise InputError("its metadata cannot be read") from None

    def dataset(self) -> xr.Dataset:
        """Fields stay lazy; coordinates and their bounds are loaded."""
        try:
            variables = {name: self._variable(name, spec) for name, spec in self._arrays.items() if _is_numeric(spec)}
        except (KeyError, TypeError):
            raise InputError("its metadata cannot be read") from None
        stored = xr.Dataset(variables, attrs=self._metadata.get(".zattrs", {}))
        return xr.decode_cf(stored, decode_times=False, decode_timedelta=False)

    def _variable(self, name: str, spec: dict[str, Any]) -> xr.Variable:
        import dask.array

        attrs, dtype = dict(self._metadata[f"{name}/.zattrs"]), np.dtype(spec["dtype"])
        dims = attrs.pop("_ARRAY_DIMENSIONS")
        chunks = dask.array.core.normalize_chunks(tuple(spec["chunks"]), tuple(spec["shape"]))
        read, meta = partial(self._chunk, name, spec), np.empty((0,) * len(dims), dtype)
        values = dask.array.map_blocks(read, chunks=chunks, dtype=dtype, meta=meta, name=uuid.uuid4().hex)
        # The field reader takes CMIP's usual 1e20 for a gap by itself, which spares a copy of every chunk.
        for key, fill in {"_FillValue": spec["fill_value"], "missing_value": attrs.pop("missing_value", None)}.items():
            if len(dims) > 2 and isinstance(fill, int | float) and abs(fill) < UNDECLARED_FILL_FROM:
                attrs[key] = dtype.type(fill)
        variable = xr.Variable(dims, values, attrs)
        return variable if len(dims) > 2 else variable.compute(scheduler="synchronous")

    def _chunk(self, name: str, spec: dict[str, Any], block_id: tuple[int, ...] = ()) -> np.ndarray:
        key = f"{name}/{spec.get('dimension_separator', '.').join(map(str, block_id)) or 0}"
        size, compressor = _bytes_in(spec["chunks"], spec), spec["compressor"]
        if spec["filters"] or (compressor and compressor["id"] not in COMPRESSORS) or size > MOST_CHUNK_BYTES:
            raise InputError(f"its variable {name} is stored in a way that ClimLens does not read")
        content = self._get(key, 2 * size + 1000)
        try:
            content = _decompressed(content, compressor, size) if compressor else content
            values = np.frombuffer(content, spec["dtype"]).reshape(spec["chunks"], order=spec["order"])
        except Exception:  # each compressor has errors of its own
            raise InputError(f"its chunk {key} is damaged") from None
        ends = (whole - at * step for whole, at, step in zip(spec["shape"], block_id, spec["chunks"], strict=True))
        return values[tuple(slice(end) for end in ends)]  # the last chunk is stored at full size

    def _get(self, key: str, most_bytes: int) -> bytes:
        if key in self._kept:
            return self._kept[key]
        try:
            content = download(f"{self._url}/{key}", most_bytes, check_cancelled, retry_breaks=True)
        except TransferError as error:
            raise InputError(f"the archive {error} for {key}") from None
        with self._lock:
            if sum(map(len, self._kept.values())) + len(content) <= KEPT_BYTES:
                self._kept[key] = content
        return content


def _decompressed(content: bytes, compressor: dict[str, Any], size: int) -> Any:
    """Blosc, which the archive uses, writes into an array: NumPy gets that memory in large pages, at half the cost.

    Blosc trusts its header, and would leave the end of the array unwritten, so the header's two sizes are checked.
    """
    import numcodecs

    codec = numcodecs.get_codec(compressor)
    if compressor["id"] != "blosc":
        return codec.decode(content)
    if struct.unpack_from("<4xI4xI", content) != (size, len(content)):
        raise ValueError("The sizes in the header are not those of the chunk.")
    return codec.decode(content, np.empty(size, np.uint8))


def _bytes_in(shape: list[int], spec: dict[str, Any]) -> int:
    return math.prod(shape) * np.dtype(spec["dtype"]).itemsize


def _is_numeric(spec: dict[str, Any]) -> bool:
    """Scalars, such as the height of 2 m, are not needed, and their one chunk is often left unwritten."""
    return np.dtype(spec["dtype"]).kind in "fiu" and bool(spec["shape"])

"""Compiled loops."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _discard_cut_entries(folder: str) -> None:
    """numba raises on a cache file that a power cut left short or blank, but compiles again if the file is gone."""
    for path in Path(folder).glob("*.nb[ic]"):
        with suppress(OSError):
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, without the GIL and cached on disk. Spread calls with `parallel_map`, never `parallel=True`.

    The cache notices changes only in a kernel's own file, so keep kernels that call each other together.
    """

    def compile_lazily(function: Function) -> Function:
        try:
            compiled = numba.njit(nogil=True, error_model="numpy", cache=True, **options)(function)
        except RuntimeError:  # numba found no folder that it can write to
            return numba.njit(nogil=True, error_model="numpy", **options)(function)
        if is_jitted(compiled):  # as it is unless NUMBA_DISABLE_JIT is set
            _discard_cut_entries(compiled.stats.cache_path)
        return compiled

    return compile_lazily

"""Random streams and red noise."""

import zlib

import numpy as np

from core.arrays import FloatArray


def stream(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """A generator of its own for each purpose and member, so that member 7 never depends on how many there are."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *indices])


def redden(white: FloatArray, rho: float | FloatArray) -> FloatArray:
    """Stationary AR(1) noise along the first axis, with the variance of `white` and lag-1 coefficient `rho`."""
    red = (white * np.sqrt(1 - np.square(rho))).astype(white.dtype, copy=False)
    red[0] = white[0]
    for step in range(1, len(red)):
        red[step] += rho * red[step - 1]
    return red

"""The small pieces that the readers' messages are made of."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def quoted(text: object, longest: int = 60) -> str:
    text = " ".join(str(text).split())
    return f"'{text}'" if len(text) <= longest else f"'{text[:longest]}…'"


def listed(items: Iterable[object], most: int = 8) -> str:
    """
    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spans(numbers: ArrayLike) -> str:
    """
    >>> spans([1850, 1851, 1852, 2020])
    '1850 to 1852, 2020'
    """
    ordered = np.unique(numbers)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return listed(f"{run[0]} to {run[-1]}" if len(run) > 1 else run[0] for run in runs if len(run))

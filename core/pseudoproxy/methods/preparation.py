"""What is done to a collection of records before it is calibrated. Records are (year, proxy), with NaN in gaps."""

import numpy as np
from scipy.special import stdtr

from core.arrays import BoolArray, FloatArray
from core.stats.skill import correlation, lag1

FALSE_DISCOVERY_RATE = 0.05
LONGEST_GAP_IN_STEPS = 3  # a longer one in a coarse record is a hiatus, and stays
MOST_GAPS_IF_YEARLY = 0.1  # of its steps; a record that skips more is irregular
MOST_MEMORY = 0.99


def median_steps(records: FloatArray) -> FloatArray:
    """The years between a record's values; infinite if it has fewer than two."""
    steps = (np.diff(np.flatnonzero(present)) for present in np.isfinite(records).T)
    return np.array([np.median(step) if step.size else np.inf for step in steps])


def to_yearly(records: FloatArray) -> FloatArray:
    """Interpolate the records that are coarser than yearly or irregular, between their values and never beyond them.

    >>> to_yearly(np.array([[0, np.nan, 2, np.nan, 0, np.nan]]).T).ravel().tolist()
    [0.0, 1.0, 2.0, 1.0, 0.0, nan]
    """
    yearly, steps = records.copy(), median_steps(records)
    for proxy in np.flatnonzero(np.isfinite(steps)):
        held = np.flatnonzero(np.isfinite(records[:, proxy]))
        if np.mean(np.diff(held) > 1) <= MOST_GAPS_IF_YEARLY:
            continue
        years = np.arange(held[0], held[-1])
        years = years[np.repeat(np.diff(held), np.diff(held)) <= LONGEST_GAP_IN_STEPS * steps[proxy]]
        yearly[years, proxy] = np.interp(years, held, records[held, proxy])
    return yearly


def fill_gaps(records: FloatArray, most: int) -> FloatArray:
    """Complete the records that lack up to `most` years, and at most a third, with what an AR(1) process expects.

    A gap is thus bridged from its neighbours, and a missing end relaxes to the record's mean. No temperature is used.
    """
    filled, missing = records.copy(), np.isnan(records).sum(axis=0)
    apart = np.abs(np.arange(len(records)) - np.arange(len(records))[:, None])
    for proxy in np.flatnonzero((missing > 0) & (missing <= min(most, len(records) // 3))):
        record, known = records[:, proxy], np.isfinite(records[:, proxy])
        covariance, mean = np.clip(np.nan_to_num(lag1(record)), 0, MOST_MEMORY) ** apart, record[known].mean()
        weights = np.linalg.solve(covariance[known][:, known], record[known] - mean)
        filled[~known, proxy] = mean + covariance[~known][:, known] @ weights
    return filled


def correlation_p(records: FloatArray, temperature: FloatArray, measured: np.ndarray) -> FloatArray:
    """The two-sided p of each record's correlation with its own temperature.

    The n years count as n (1 − r₁r₂) / (1 + r₁r₂) independent ones, for lag-1 correlations r₁ and r₂ (Bretherton et
    al. 1999), and as no more than were `measured`.
    """
    shared = np.clip(np.nan_to_num(lag1(records.T) * lag1(temperature.T)), 0, 1)
    freedom = np.minimum(len(records) * (1 - shared) / (1 + shared), measured) - 2
    r = np.clip(np.abs(correlation(records.T, temperature.T)), 0, 1 - 1e-12)
    p = 2 * stdtr(np.maximum(freedom, 1), -r * np.sqrt(np.maximum(freedom, 0) / (1 - r**2)))
    return np.nan_to_num(p, nan=1)


def discoveries(p: FloatArray) -> BoolArray:
    """Those that pass at a false discovery rate of 5% (Benjamini and Hochberg 1995).

    >>> discoveries(np.array([0.04, 0.001, 0.03, 0.5])).tolist()
    [False, True, False, False]
    """
    ordered = np.sort(p)
    return p <= ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)

"""The four reconstruction methods, on labelled proxies and a labelled target."""

import warnings
from collections.abc import Iterable
from numbers import Integral

import numpy as np
import xarray as xr

from core.data.wording import listed, spans
from core.errors import SettingError
from core.pseudoproxy.methods.bayesian import CONVERGED_BELOW
from core.pseudoproxy.methods.calibration import rows_with_target, unusable_proxies
from core.pseudoproxy.methods.intervals import calibration_error, prediction_band, why_withheld
from core.pseudoproxy.methods.labels import YearlySeries, YearlyTable, calibration_years, yearly_series, yearly_table
from core.pseudoproxy.methods.reconstruction import FEWEST_SWEEPS, FIXED_SHARE, SWEEPS, Method, Problem, fit_ensemble
from core.runtime.blas import one_blas_thread

CALLER = 4  # the stack level, seen from `_reconstruct`, of whoever called the public function


def _align(proxies: YearlyTable, target: YearlySeries, calibration: Iterable[int]) -> tuple[Problem, list[str]]:
    """The data on consecutive years, and a note on whatever had to be left out."""
    table, wanted = yearly_table(proxies, "proxies"), calibration_years(calibration)
    years = np.arange(table.index[0], table.index[-1] + 1)
    values, known = table.reindex(years).to_numpy(), yearly_series(target, "target").reindex(years).to_numpy()
    rows = rows_with_target(years, np.where(np.isin(years, table.index), known, np.nan), wanted)
    notes = [f"Of the calibration years, the data covers only {spans(years[rows])}."] * (len(rows) < len(set(wanted)))
    unusable = unusable_proxies(values[rows], years[rows])
    notes += [f"Left out, {reason}: {listed(table.columns[out])}." for reason, out in unusable.items() if out.any()]
    used = ~np.any(list(unusable.values()), axis=0)
    return Problem(years, table.columns.to_numpy()[used], values[:, used], known, rows), notes


@one_blas_thread()
def _reconstruct(
    method: Method,
    proxies: YearlyTable,
    target: YearlySeries,
    calibration: Iterable[int],
    members: int,
    seed: int,
    smoothing: int | None,
) -> xr.Dataset:
    for name, value, least in (
        ("members", members, 1),
        ("seed", seed, 0),
        ("smoothing", 1 if smoothing is None else smoothing, 1),
        ("sweeps", method.sweeps, FEWEST_SWEEPS),
    ):
        if not isinstance(value, Integral) or value < least:
            raise SettingError(name, f"has to be a whole number from {least} up, not {value!r}.")
    problem, notes = _align(proxies, target, calibration)
    problem = problem.prepared_for(method)
    fits = fit_ensemble(lambda _: problem, method, range(members), members > 1, seed)
    error = calibration_error(problem, method)
    variables = prediction_band(fits.series, error)
    notes += why_withheld(problem.years, variables)
    if smoothing:
        variables |= prediction_band(fits.series, error, smoothing, "Smoothed reconstruction", "smooth_")

    def add(name: str, dims: str | tuple[str, ...], values: np.ndarray, long_name: str, units: str = "1") -> None:
        variables[name] = xr.Variable(dims, values, {"long_name": long_name, "units": units})

    add("error", "year", error.residual.deviation, "Cross-validated RMSE of the year's proxies", "K")
    add("response", "year", error.response, "Share of a departure that the year's proxies recover, cross-validated")
    add("available", "year", np.isfinite(problem.proxies).sum(axis=1), "Proxies available")
    add("members", ("year", "member"), fits.series.T, "Ensemble members", "K")
    if members > 1:
        add("re", "member", fits.skill[:, 0], "RE on withheld years")
        add("r2", "member", fits.skill[:, 1], "r² on withheld years")
        add("rmse", "member", fits.skill[:, 2], "RMSE on withheld years", "K")
    if method.name == "bhm":
        add("rhat", "member", fits.rhat, "Split R-hat of the member's chains")
        if fits.rhat.max() > CONVERGED_BELOW:
            notes.append(f"The sampler has not converged (R-hat {fits.rhat.max():.2f}). Raise the number of sweeps.")
    for note in notes:
        warnings.warn(note, stacklevel=CALLER)
    coords = {"year": problem.years, "member": np.arange(1, members + 1), "proxy": problem.names}
    return xr.Dataset(variables, coords, {"method": method.name, "seed": seed, "notes": "\n".join(notes)})


def cps(
    proxies: YearlyTable,
    target: YearlySeries,
    calibration: Iterable[int],
    *,
    weighted: bool = True,
    members: int = 1,
    seed: int = 0,
    smoothing: int | None = None,
) -> xr.Dataset:
    """Reconstruct `target` by nested composite plus scale.

    Each set of proxies that exists together (a nest) gives the composite Σₖ rₖ zₖ(t) of its z-scores, where rₖ is a
    proxy's correlation with the target. The composite then gets the target's mean and standard deviation over the
    calibration years (Neukom et al. 2018, Methods).

    Parameters
    ----------
    proxies : DataFrame, DataArray or Dataset
        A series for each proxy, labelled by year or by one date a year, in any order and with NaN in its gaps. A
        proxy that has a gap in the calibration years, or is constant in them, is left out with a warning.
    target : Series or DataArray
        Temperature by year. It is joined to the proxies by its years, and read in the calibration years alone.
    calibration : tuple of int, or a collection of years
        The first and the last year, both included; or the years themselves. 20 to 500 of them need a target.
    weighted : bool
        If false, rₖ is replaced by its sign.
    members : int
        One member uses all proxies and all calibration years. More are sampled as in the paper: each drops 10% of
        the proxies, varies their weights, and withholds 20 to 45 years on which it is scored.
    seed : int
        Starts the sampling. A member is the same whatever the size of its ensemble.
    smoothing : int, optional
        The span in years of a loess filter. Adds `smooth_median`, `smooth_low`, `smooth_high` and so on.

    Returns
    -------
    Dataset
        By year: `median`; `low` and `high`, the 5-95% prediction interval; `members_low` and `members_high`, the range
        of the members alone; `error` and `response`, the cross-validated RMSE and slope on the target; `available`; and
        `members`. By member, if sampled: `re`, `r2` and `rmse` on its withheld years. The coordinate `proxy` names the
        proxies that were used. Where `response` is not clearly above zero, the interval is NaN, with a warning.

    Raises
    ------
    ValueError
        If the data has no years, or too few of them in common. The message names the argument.

    Examples
    --------
    >>> import pandas as pd
    >>> target = pd.Series(np.sin(np.arange(200) / 5), index=range(1801, 2001))
    >>> proxies = pd.DataFrame({"pine": 3 * target + 10, "coral": -target.loc[1850:]})
    >>> result = cps(proxies, target.loc[1900:], calibration=(1911, 1988))
    >>> round(result["median"].sel(year=1809).item(), 3), round(float(target[1809]), 3)
    (1.0, 1.0)
    """
    method = Method("cps" if weighted else "plain-cps")
    return _reconstruct(method, proxies, target, calibration, members, seed, smoothing)


def pcr(
    proxies: YearlyTable,
    target: YearlySeries,
    calibration: Iterable[int],
    *,
    variance_share: float = FIXED_SHARE,
    members: int = 1,
    seed: int = 0,
    smoothing: int | None = None,
) -> xr.Dataset:
    """Reconstruct `target` by nested principal component regression.

    In each nest the target is regressed, T = b₀ + Σⱼ bⱼ PCⱼ, on the leading components of the proxies' z-scores over
    the calibration years. The fit then gets the target's mean and standard deviation (Neukom et al. 2018, Methods).

    Parameters
    ----------
    proxies, target, calibration, members, seed, smoothing
        As in `cps`.
    variance_share : float
        The fewest components that hold this share of the proxies' variance are kept. Sampled members draw their own
        share, from 0.4 to 0.9.

    Returns
    -------
    Dataset
        As from `cps`.

    Examples
    --------
    >>> import pandas as pd
    >>> target = pd.Series(np.sin(np.arange(200) / 5), index=range(1801, 2001))
    >>> proxies = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30)), target.index).add(target, axis=0)
    >>> result = pcr(proxies, target, calibration=(1911, 1988), members=20)
    >>> bool(result.re.median() > 0.7), result.members.shape
    (True, (200, 20))
    """
    if not 0 < variance_share < 1:
        raise SettingError("variance_share", f"has to lie between 0 and 1, not {variance_share!r}.")
    method = Method("pcr", variance_share=float(variance_share))
    return _reconstruct(method, proxies, target, calibration, members, seed, smoothing)


def paico(
    proxies: YearlyTable,
    target: YearlySeries,
    calibration: Iterable[int],
    *,
    members: int = 1,
    seed: int = 0,
    smoothing: int | None = None,
) -> xr.Dataset:
    """Reconstruct `target` by pairwise comparison, for up to 3000 years.

    If aᵢⱼ proxies call year i warmer than year j, the series f maximises Σᵢⱼ aᵢⱼ log Φ(fᵢ − fⱼ) − |f|² / 20
    (Hanhijärvi et al. 2013). It then gets the target's mean and standard deviation. Only the order of a proxy's values
    counts, so its response need not be linear.

    Parameters
    ----------
    proxies, target, calibration, members, seed, smoothing
        As in `cps`, but sampled members draw the proxies with replacement.

    Returns
    -------
    Dataset
        As from `cps`.

    Examples
    --------
    >>> import pandas as pd
    >>> target = pd.Series(np.sin(np.arange(200) / 5), index=range(1801, 2001))
    >>> proxies = pd.DataFrame({"varve": np.exp(3 * target), "ice": -(target**3)})
    >>> bool(paico(proxies, target, calibration=(1911, 1988))["median"].to_series().corr(target) > 0.95)
    True
    """
    return _reconstruct(Method("paico"), proxies, target, calibration, members, seed, smoothing)


def bhm(
    proxies: YearlyTable,
    target: YearlySeries,
    calibration: Iterable[int],
    *,
    sweeps: int = SWEEPS,
    feedback: bool = False,
    members: int = 1,
    seed: int = 0,
    smoothing: int | None = None,
) -> xr.Dataset:
    """Reconstruct `target` with a Bayesian hierarchical model.

    Each proxy is μₖ + βₖ T plus AR(2) noise, and T is itself an AR(2) process, known in the calibration years (Li,
    Nychka and Ammann 2010, without forcings). A member is the posterior mean from two Gibbs chains.

    Parameters
    ----------
    proxies, target, calibration, members, seed, smoothing
        As in `cps`. The seed also starts the chains.
    sweeps : int
        Of each chain; the first fifth are discarded.
    feedback : bool
        Whether reconstructed years also calibrate the proxies, as in the full model. It can then follow a signal
        that neighbouring proxies share.

    Returns
    -------
    Dataset
        As from `cps`, with each member's `rhat`. Above 1.1 its chains disagree, and a warning says so.

    Examples
    --------
    >>> import pandas as pd
    >>> target = pd.Series(np.sin(np.arange(200) / 5), index=range(1801, 2001))
    >>> proxies = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 8)), target.index).add(target, axis=0)
    >>> result = bhm(proxies, target, calibration=(1911, 1988))
    >>> bool(result["median"].to_series().corr(target) > 0.9), bool(result.rhat.item() < 1.1)
    (True, True)
    """
    return _reconstruct(Method("bhm", sweeps, feedback), proxies, target, calibration, members, seed, smoothing)

"""The pseudoproxy study against the same methods written plainly in NumPy, and its assimilation against cfr."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_ndtr

from benchmarks.timing import Row, timed
from core.arrays import FloatArray, IntArray
from core.files import NO_FILES
from core.pseudoproxy import Settings, assimilate, next_site, run
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.methods.calibration import withhold
from core.pseudoproxy.methods.paico import pairwise_comparison
from core.pseudoproxy.methods.reconstruction import Method, Problem, fit_member

PAPER = Settings(data="simulated")
PEER_MEMBERS = 5
PEER_EVERY = 100  # cfr assimilates one year in so many


def plain_member(
    proxies: FloatArray, target: FloatArray, rows: IntArray, regress: bool, rng: np.random.Generator
) -> FloatArray:
    """One sampled member, nest by nest, with an SVD for each nest of PCR."""
    present, series = np.isfinite(proxies), np.full(len(target), np.nan)
    fitted, share = rows[~withhold(len(rows), rng)], rng.uniform(0.4, 0.9)
    for nest in np.unique(present, axis=0):
        chosen = rng.permutation(np.flatnonzero(nest))[round(0.1 * nest.sum()) :]
        whole = proxies[present[:, nest].all(axis=1)][:, chosen]
        scores = (proxies[:, chosen] - whole.mean(axis=0)) / whole.std(axis=0) * rng.uniform(0.67, 1.5, len(chosen))
        if regress:
            _, singular, directions = np.linalg.svd(scores[fitted], full_matrices=False)
            kept = np.searchsorted(np.cumsum(singular**2) / np.sum(singular**2), share) + 1
            design = np.column_stack([np.ones(len(target)), scores @ directions[:kept].T])
            raw = design @ np.linalg.lstsq(design[fitted], target[fitted], rcond=None)[0]
        else:
            raw = scores @ np.corrcoef(target[fitted], scores[fitted].T)[0, 1:]
        own = (present == nest).all(axis=1)
        series[own] = (raw[own] - raw[fitted].mean()) / raw[fitted].std() * target[fitted].std() + target[fitted].mean()
    return series


def plain_paico(proxies: FloatArray) -> FloatArray:
    """Newton's method with a Cholesky factor at each step."""
    wins = sum(proxy[:, None] > proxy for proxy in proxies.T)
    series = np.zeros(len(proxies))
    for _ in range(50):
        gap = series[:, None] - series
        ratio = np.exp(-(gap**2) / 2 - log_ndtr(gap)) / np.sqrt(2 * np.pi)
        force, stiffness = wins * ratio, wins * ratio * (ratio + gap)
        stiffness += stiffness.T
        hessian = np.diag(stiffness.sum(axis=1) + 0.1) - stiffness
        step = cho_solve(cho_factor(hessian), force.sum(axis=1) - force.sum(axis=0) - series / 10)
        series += step
        if np.linalg.norm(step) < 1e-6 * np.linalg.norm(series):
            break
    return series


def assimilation() -> Row:
    """With the built-in networks' gaps."""
    from cfr.v2024.da.enkf import enkf_update_array

    present = np.hstack([Sampler(PAPER.replace(hemisphere=side), NO_FILES).present for side in ("north", "south")])
    (years, proxies), rng = present.shape, np.random.default_rng(0)
    prior = xr.DataArray(rng.standard_normal((100, 2592)) + rng.standard_normal((100, 1)), dims=("member", "cell"))
    estimates, variance = pd.DataFrame(prior.values[:, :proxies]), pd.Series(rng.uniform(1, 4, proxies))
    observations = pd.DataFrame(2 * rng.standard_normal(present.shape)).where(present)
    tried, answers = np.arange(PEER_EVERY // 2, years, PEER_EVERY), []

    def serial(_: int) -> None:
        answers.clear()
        for year in tried:
            state = np.vstack([prior.values.T, estimates.to_numpy().T])
            for proxy in np.flatnonzero(present[year]):
                state = enkf_update_array(state, observations.iat[year, proxy], state[proxy - proxies], variance[proxy])
            answers.append((state[:-proxies].mean(axis=1), state[:-proxies].std(axis=1, ddof=1)))

    peer, ours = timed(serial, 1), assimilate(prior, estimates, observations, variance)
    difference = np.abs(np.array(answers) - np.stack([ours["mean"][tried], ours.spread[tried]], axis=1)).max()
    assert difference < 1e-8
    return Row(
        f"Field assimilation, {proxies} proxies, 100 members, 2592 cells, {years} years",
        timed(lambda _: assimilate(prior, estimates, observations, variance)),
        0.5,
        f"cfr's update, scaled from {len(tried)} years",
        peer.scaled(present.sum() / present[tried].sum()),
        f"they differ by {difference:.0e}",
    )


def rows() -> Iterator[Row]:
    north, south = (Sampler(PAPER.replace(hemisphere=side, pool_runs=False), NO_FILES) for side in ("north", "south"))

    def plain_ensemble(seed: int) -> None:
        rng = np.random.default_rng(seed)
        for member in range(PEER_MEMBERS):
            for side in (north, south):
                plain_member(side(member).values, side.world.truth[0], side.calibration, side is south, rng)

    peer, name = timed(plain_ensemble), f"plain NumPy, scaled from {PEER_MEMBERS} members"
    for members, goal in ((100, 1.0), (10, 0.4), (1000, None)):
        work = f"Pseudoproxy run, both hemispheres, {members} members × 1001 years"
        ours = timed(
            lambda repeat, members=members: run(PAPER.replace(members=members, seed=10 * members + repeat)),
            1 if members > 100 else 3,
        )
        yield Row(work, ours, goal, name, peer.scaled(members / PEER_MEMBERS))
    yield Row(
        "TargetCor, 100 members, best of 100 draws", timed(lambda seed: run(PAPER.replace(noise="target", seed=seed)))
    )

    yield Row("Next site, 300 places, both hemispheres", timed(lambda seed: next_site(PAPER.replace(seed=seed))), 2)

    proxies, truth = north(0).values, north.world.truth[0]
    np.testing.assert_allclose(pairwise_comparison(proxies), plain_paico(proxies), atol=1e-6)

    problem = Problem(north.world.years, north.sites.site.values, proxies, truth, north.calibration)

    def one(method: str) -> Row:
        ours = timed(lambda seed: fit_member(problem, Method(method), False, np.random.default_rng(seed)))
        if method == "bhm":
            return Row("Bayesian model, 2500 sweeps, 53 proxies × 1001 years", ours, 5)
        return Row("PaiCo, 53 proxies × 1001 years", ours, 2, "plain NumPy", timed(lambda _: plain_paico(proxies), 1))

    yield from map(one, ("paico", "bhm"))
    yield assimilation()

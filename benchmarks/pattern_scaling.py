"""Pattern scaling at the paper's size: 8 models x 5 scenarios on a 2.5-degree grid."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.timing import Row, Timing, timed
from core.data.cmip6 import SCENARIOS
from core.files import NO_FILES, Files
from core.pattern_scaling import Settings, matrix, projection, remedies, run, warming_path
from core.pattern_scaling.analyses.experiment import open_ensemble
from core.pattern_scaling.methods.variability import MemberSeries, Variability
from core.runtime.blas import one_blas_thread
from core.runtime.cache import SHARED
from core.stats.noise import redden
from core.stats.sphere import unit_vectors

SIMULATED = Settings(data="simulated", predictor="ssp119")
PEER, PEER_STEP = "MESMER 0.10.0", 7  # it takes minutes for all pairs, so gets every seventh cell of one model


def mesmer(job: str, given: xr.Dataset) -> xr.Dataset:
    """Run the peer through uv, or with the Python that MESMER_PYTHON names. Both sides get one BLAS thread."""
    runner = [os.environ["MESMER_PYTHON"]] if "MESMER_PYTHON" in os.environ else ["uv", "run", "--script"]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("given.nc", "found.nc")]
        given.to_netcdf(paths[0])
        script = Path(__file__).with_name("pattern_scaling_peer.py")
        subprocess.run([*runner, script, job, *paths], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        return xr.load_dataset(paths[1])


def variability_rows() -> Iterator[Row]:
    """2652 land cells, as many as MESMER's grid has, and two members of 250 years with correlated weather."""
    grid, generator = open_ensemble(SIMULATED, NO_FILES).grids["pseudo-A"], np.random.default_rng(0)
    cells = np.flatnonzero(grid.land)[-2652:]
    positions, warming = unit_vectors(grid.lon[cells], grid.lat[cells]), np.linspace(0, 4, 250)
    nearby = np.exp((positions @ positions.T - 1) / 0.02)
    swings = redden(generator.normal(0, 0.1, (250, 2)), 0.5).T
    white = generator.normal(size=(2, 2, 250, len(cells)))
    local = 1.3 * (warming + swings)[..., None] + 0.1 * white[0] @ nearby + 0.1 * white[1]
    radii = (500, 750, 1000)  # the likelihood still rises at the last, so both sides try all three

    def fit(_: int) -> Variability:
        members = [MemberSeries(field, warming + swing, warming) for field, swing in zip(local, swings, strict=True)]
        return Variability.fit(members).localised(positions, radii)

    by_member = {"swing": (("member", "year"), swings), "warming": (("member", "year"), [warming] * 2)}
    labels = {"member": [0, 1], "year": range(250), "lon": ("cell", grid.lon[cells]), "lat": ("cell", grid.lat[cells])}
    sizes = {"radii": radii, "years": 251, "realisations": 100}
    theirs = mesmer(
        "fit_and_draw", xr.Dataset(by_member | {"local": (("member", "year", "cell"), local)}, labels, sizes)
    )
    with one_blas_thread():
        ours = fit(0)
        assert ours.radius_km == theirs.radius
        np.testing.assert_allclose(ours.memory, theirs.memory, atol=1e-5)
        np.testing.assert_allclose(ours.covariance(positions), theirs.covariance, atol=0.01 * ours.variance.max())
        fitting, drawing = (
            timed(fit, 1),
            timed(lambda seed: sum(map(len, ours.draw(251, range(100), seed, positions))), 1),
        )
        place = ours.averaged(np.full((len(cells), 1), 1 / len(cells)))
        one_place = timed(lambda seed: list(place.draw(251, range(1000), seed, None)))
    peer = [Timing(*seconds) for seconds in theirs.seconds.values]
    yield Row(f"Fitting variability: {len(cells)} cells x 500 years, three radii", fitting, None, PEER, peer[0])
    yield Row(f"Drawing 100 realisations x 251 years x {len(cells)} cells", drawing, None, PEER, peer[1])
    yield Row("Drawing 1000 realisations x 251 years of one place", one_place, 0.05)


def all_countries(repeat: int) -> xr.Dataset:
    """New paths and an empty cache each time, so that reading the paths and the patterns is counted."""
    SHARED.clear()
    rises = np.outer(np.linspace(0, 1, 86), np.random.default_rng(repeat).normal(1.5, 0.4, 1000))
    paths = pd.DataFrame(1.1 + rises, pd.Index(range(2015, 2101), name="year")).add_prefix("run ")
    return projection(Settings(place="all-countries"), Files(paths=paths))


def all_pairs_by_mesmer() -> Timing:
    """Scaled up to the whole ensemble, once its map of one pair's error has proved to be ours."""
    ensemble, model, cells = open_ensemble(SIMULATED, NO_FILES), "pseudo-A", slice(None, None, PEER_STEP)
    runs = [ensemble.load(model, scenario) for scenario in SCENARIOS]
    given = {
        "local": (("scenario", "year", "cell"), [one.values[:, cells].astype(float) for one in runs]),
        "warming": (("scenario", "year"), [one.global_mean for one in runs]),
        "area": ("cell", ensemble.grids[model].area[cells]),
    }
    theirs, ours = mesmer("all_pairs", xr.Dataset(given, {"year": runs[0].years})), run(SIMULATED.replace(model=model))
    np.testing.assert_allclose(ours.total_map[cells], theirs.late.isel(predictor=0, scenario=-1), atol=1e-4)
    return Timing(*theirs.seconds.values).scaled(PEER_STEP * len(ensemble.models))


def pair_rows() -> Iterator[Row]:
    # A new window at each repeat misses every cache but that of the annual fields.
    every_pair = timed(lambda repeat: matrix(SIMULATED.replace(window=46 + repeat)))
    peer = f"{PEER}, scaled from every {PEER_STEP}th cell of one model"
    yield Row("Pattern scaling: 8 models x 5 scenarios, all 25 pairs", every_pair, 0.2, peer, all_pairs_by_mesmer())
    yield Row(
        "Pattern scaling: one pair, 8 models", timed(lambda repeat: run(SIMULATED.replace(window=46 + repeat)), 7)
    )


def rows() -> Iterator[Row]:
    yield from pair_rows()
    from_nothing = timed(lambda repeat: matrix(SIMULATED.replace(seed=1 + repeat)))
    yield Row("Pattern scaling: all 25 pairs, simulating the fields first", from_nothing)
    yield Row(
        "Pattern scaling: remedies, 8 models", timed(lambda repeat: remedies(SIMULATED.replace(lag=20 + repeat)), 1)
    )
    drawn = timed(lambda repeat: warming_path(SIMULATED.replace(path=((2020, 1), (2100, 2 + repeat)))))
    yield Row("Pattern scaling: a redrawn warming path", drawn)
    yield Row("Projection: 1000 paths for all countries, from nothing", timed(all_countries), 2)
    yield from variability_rows()

"""What is left out of a plot on its way to the browser must not show."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial import KDTree

from dashboard.plots.chart import Line, Points
from dashboard.plots.payload import payload


@given(st.integers(0, 10**6), st.sampled_from([0, 288, -1e5]), st.sampled_from([1e-6, 1, 1e6]))
def test_rounding_moves_no_point_by_a_pixel_and_keeps_years_and_gaps(seed, level, size):
    years, values = np.arange(-9000, 2001), size * (level + np.random.default_rng(seed).normal(size=11_001))
    values[seed % 11_001] = np.nan
    sent = payload(Line(years, values))
    np.testing.assert_array_equal(sent["x"], years)
    np.testing.assert_allclose(sent["y"], values, rtol=5e-4)
    np.testing.assert_allclose(sent["y"], values, rtol=0, atol=(np.nanmax(values) - np.nanmin(values)) / 1000)


def test_thinning_keeps_the_outliers_the_density_and_each_points_own_label():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    sent = payload(Points(x, y, hover={"Row": np.arange(len(x))}))
    rows = sent["hover0"].astype(int)
    assert len(set(rows)) == Points.most
    everyone = np.column_stack([x, y])
    assert KDTree(everyone[rows]).query(everyone)[0].max() < np.ptp(x) / 40
    assert np.mean(np.hypot(x, y)[rows] < 1) == approx(np.mean(np.hypot(x, y) < 1), abs=0.07)
    np.testing.assert_allclose([sent["x"], sent["y"]], [x[rows], y[rows]], rtol=5e-4)

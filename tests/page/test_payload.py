"""What is left out of a plot on its way to the browser must not show."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial import KDTree

from dashboard.plots.chart import Field, Line, Pixels, Points
from dashboard.plots.colours import Scale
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


@given(st.integers(0, 10**6), st.sampled_from([(-1, 1), (0, 0.03), (-0.5, 2.5)]))
@settings(max_examples=10, deadline=None)
def test_a_fine_map_keeps_each_pixels_colour_and_its_value_to_within_a_colour(seed, ends):
    random, scale, count = np.random.default_rng(seed), Scale("", *ends), 50_000
    values = random.normal(np.mean(ends), np.ptp(ends), count)
    values[::17] = np.nan
    cell = random.integers(0, count + 1, (100, 200)).repeat(3, axis=1)
    sent = {name: item for name, [item] in payload(Field(values, Pixels(cell, count), (0, 1, 0, 1)), scale).items()}
    assert sent["values"].nbytes <= len(np.unique(cell))

    first, width = sent["bands"]
    numbers = np.append(sent["values"], 255)[sent["cells"]].repeat(sent["lengths"]).reshape(sent["shape"])
    drawn, true = np.where(numbers == 255, np.nan, first + numbers * width), np.append(values, np.nan)[cell]
    colour_of_drawn, colour_of_true = (np.clip((v - ends[0]) / np.ptp(ends) * 63 // 1, 0, 62) for v in (drawn, true))
    np.testing.assert_array_equal(colour_of_drawn, colour_of_true)
    closed = (numbers > 0) & (numbers < 254)
    assert np.abs(drawn - true)[closed].max() <= width / 2 * 1.0001

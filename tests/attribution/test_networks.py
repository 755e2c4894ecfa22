import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.attribution import NetworkEnsemble, Regression
from core.attribution.methods import networks

both_networks = pytest.mark.parametrize("linear_path", [False, True])


def problem(years=60, noise=0.1):
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.normal(size=(3, years)).T, range(1900, 1900 + years))
    return x, np.tanh(2 * x[0]) + 0.3 * x[2] + noise * random.normal(size=years)


def by_definition(weights, x, hidden):
    units, path = weights[: hidden * (len(x) + 2)].reshape(hidden, -1), weights[hidden * (len(x) + 2) : -1]
    return weights[-1] + units[:, -1] @ np.tanh(units[:, :-2] @ x + units[:, [-2]]) + path @ x[: len(path)]


@given(inputs=st.integers(1, 8), hidden=st.integers(1, 8), linear_path=st.booleans(), seed=st.integers(0, 99))
def test_output_and_jacobian_match_the_formula_and_its_finite_differences(inputs, hidden, linear_path, seed):
    random = np.random.default_rng(seed)
    weights = random.uniform(-1, 1, networks.weight_count(inputs, hidden, linear_path)).astype("f4")
    x, mask = random.normal(size=(inputs, 37)).astype("f4"), (random.random(37) < 0.8).astype("f4")
    activations, output, rows = (np.zeros(shape, "f4") for shape in ((hidden, 37), 37, (len(weights), 37)))
    networks.forward(weights, x, activations, output)
    networks.jacobian(weights, x, activations, mask, rows)
    nudges = 1e-6 * np.eye(len(weights))
    differences = [
        (by_definition(weights + h, x, hidden) - by_definition(weights - h, x, hidden)) / 2e-6 for h in nudges
    ]
    np.testing.assert_allclose(output, by_definition(weights, x, hidden), atol=1e-4 * hidden)
    np.testing.assert_allclose(rows, np.array(differences) * mask, atol=1e-3)


@given(size=st.integers(4, 81), seed=st.integers(0, 99))
def test_a_damped_step_solves_the_normal_equations(size, seed):
    scratch = networks.Scratch.of(1, 1, size, 176)
    rows, products, factor, step = scratch.rows, scratch.products, scratch.factor, scratch.vectors[0]
    rows[: size + 1] = np.random.default_rng(seed).normal(size=(size + 1, 176))
    networks._gram(rows, products)
    np.testing.assert_allclose(np.tril(products[: len(rows)]), np.tril(np.dot(rows, rows.T)), atol=1e-3)
    assert networks._damped_step(products, 0.5, factor, step)
    jacobian, residual = rows[:size].astype(float), rows[size]
    expected = np.linalg.solve(jacobian @ jacobian.T + 0.5 * np.eye(size), jacobian @ residual)
    np.testing.assert_allclose(step, expected, atol=1e-5)


def test_validation_takes_a_tenth_of_the_usable_years_and_training_the_rest():
    usable, masks = np.abs(np.arange(162) - 80) > 10, np.zeros((2, 176), "f4")
    networks._split(usable, np.random.default_rng(0).random(17), np.zeros(162, int), masks)
    assert masks[1].sum() == 14
    np.testing.assert_array_equal(masks.sum(axis=0), np.pad(usable, (0, 14)))


@both_networks
@pytest.mark.parametrize("gap", [0, 5])
def test_withheld_years_cannot_reach_the_networks_that_predict_them(gap, linear_path):
    (x, y), (spoilt_x, spoilt_y) = problem(), problem()
    spoilt_y.loc[1930 - gap : 1930 + gap] += 1000  # would shift any mean or spread that included them
    spoilt_x.loc[1930 - gap : 1930 + gap] *= 50
    before, after = (
        NetworkEnsemble(members=3, gap=gap, linear_path=linear_path).fit(*case).weights_
        for case in ((x, y), (spoilt_x, spoilt_y))
    )
    np.testing.assert_allclose(before[:, 30], after[:, 30], atol=1e-9)
    assert (np.abs(before[:, 31] - after[:, 31]).max(axis=1) > 1).all()


@both_networks
def test_networks_learn_a_curve_that_regression_cannot(linear_path):
    case = problem(150, noise=0.05)
    assert NetworkEnsemble(members=5, linear_path=linear_path).fit(*case).scores()["rmse"] < 0.07
    assert Regression().fit(*case).scores()["rmse"] > 0.25


def test_a_member_is_the_same_in_any_ensemble():
    few, many = (NetworkEnsemble(members=members).fit(*problem()).predict_members() for members in (2, 5))
    pd.testing.assert_frame_equal(few, many[[1, 2]])
    assert (many[1] != many[2]).all()


@both_networks
def test_units_do_not_matter(linear_path):
    x, y = problem()
    plain, other = (
        NetworkEnsemble(linear_path=linear_path).fit(*case).predict() for case in ((x, y), (1361 + x / 64, 288 + 4 * y))
    )
    np.testing.assert_allclose((other - 288) / 4, plain, atol=0.01)


@both_networks
def test_an_input_that_never_moved_in_training_is_ignored(linear_path):
    x, y = problem()
    x[1] = np.where(x.index == 1907, -3.0, 0.1)  # one eruption, in the test year
    model, without = NetworkEnsemble(members=2, linear_path=linear_path).fit(x, y), x.copy()
    without[1] = 0.1
    assert model.predict(x)[1907] == pytest.approx(model.predict(without)[1907], abs=1e-9)


@given(gap=st.integers(0, 10), year=st.integers(0, 59))
def test_regression_equals_a_fit_without_the_withheld_years(gap, year):
    x, y = problem()
    kept, design = np.abs(np.arange(60) - year) > gap, np.column_stack([np.ones(60), x])
    expected = design[year] @ np.linalg.lstsq(design[kept], y[kept])[0]
    assert Regression(gap).fit(x, y).predict().iloc[year] == pytest.approx(expected, abs=1e-10)

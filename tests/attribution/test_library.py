"""The methods on a user's own pandas and xarray data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.attribution import (
    Bootstrap,
    Files,
    NetworkEnsemble,
    Regression,
    Settings,
    hold_fixed,
    run,
    scale_changes,
    stationary_cycle,
    surrogate,
    warming,
)
from core.errors import ClimLensError
from tests.attribution.tables import table

FRAME = table(first=1951)
INPUTS, TARGET = FRAME[["co2", "TSI"]], FRAME["T"]


def fit(inputs=INPUTS, target=TARGET, **design):
    return NetworkEnsemble(members=2, **design).fit(inputs, target)


def test_the_analyses_give_what_the_library_gives():
    chosen, files = Settings(target="T", inputs="co2,TSI", fix="co2", members=2), Files(table=FRAME)
    result, changed = run(chosen.replace(network="paper"), files), hold_fixed(INPUTS, "co2")
    np.testing.assert_allclose(fit().predict(INPUTS), result.reconstructed, atol=1e-4)
    np.testing.assert_allclose(fit().predict_members(changed).T, result.member_counterfactual, atol=1e-4)
    np.testing.assert_allclose(fit(gap=10).scores()[["r", "rmse"]], [result.gap_r, result.gap_rmse], atol=1e-4)
    np.testing.assert_allclose(fit(linear_path=True).predict(INPUTS), run(chosen, files).reconstructed, atol=1e-4)
    interval, found = warming(chosen, files), Bootstrap(fit(linear_path=True)).attribute(changed).mean
    np.testing.assert_allclose(found, [interval.low, interval.attributed, interval.high], atol=1e-4)


def test_scores_are_those_of_each_years_own_networks():
    model = fit()
    assert model.scores()["r"] == pytest.approx(model.predict().corr(TARGET))
    assert model.scores()["rmse"] == pytest.approx((model.residuals() ** 2).mean() ** 0.5)
    assert (model.predict(leave_out=False) - TARGET).std() < model.residuals().std()


@settings(max_examples=10)
@given(seed=st.integers(0, 99))
def test_years_and_inputs_are_matched_by_label(seed):
    inputs, target = INPUTS.sample(frac=1, random_state=seed), TARGET.sample(frac=1, random_state=seed + 1)
    asked = inputs[["TSI", "co2"]].assign(unused="text").iloc[:25]
    predicted = fit(inputs, target).predict(asked)
    pd.testing.assert_series_equal(predicted, fit().predict().loc[asked.index])
    assert predicted.name == "T"


def dated(data):
    return data.set_axis(pd.to_datetime([f"{year}-07-01" for year in data.index]).rename("time"))


@pytest.mark.parametrize(
    ("inputs", "target"),
    [
        (INPUTS.to_xarray(), TARGET.to_xarray()),
        (INPUTS.to_xarray().to_dataarray("input"), TARGET),
        (dated(INPUTS), TARGET),
        (dated(INPUTS).to_period("Y"), dated(TARGET).to_xarray().convert_calendar("noleap")),
        (INPUTS.astype("Float64"), TARGET.set_axis(TARGET.index + 0.5)),
        (INPUTS.set_axis(INPUTS.index.astype(str)), TARGET.to_frame()),
        (INPUTS, TARGET.to_numpy()),
        (INPUTS.to_numpy(), TARGET),
    ],
)
def test_every_container_gives_the_same(inputs, target):
    np.testing.assert_array_equal(fit(inputs, target).predict(inputs), fit().predict())


def test_incomplete_years_are_left_out_and_nothing_given_is_changed():
    inputs, target = INPUTS.copy(), TARGET.loc[1955:].copy()
    inputs.loc[1970, "TSI"] = np.nan
    kept = inputs.copy(), target.copy()
    model = fit(inputs, target)
    predicted = model.predict(hold_fixed(inputs, "co2"), extrapolate=True)
    assert model.target_.index.tolist() == [year for year in range(1955, 2011) if year != 1970]
    assert predicted.index[predicted.isna()].tolist() == [1970]
    assert inputs.equals(kept[0]) and target.equals(kept[1])
    before = model.scores()
    inputs.iloc[:], target.iloc[:] = 0.0, 0.0
    assert model.scores().equals(before)


def test_past_their_data_networks_answer_only_if_told_to():
    future = pd.DataFrame({"co2": [3.0, 8.0], "TSI": 1361.0}, index=[2030, 2100])
    assert fit().predict(future).isna().tolist() == [False, True]
    assert fit().predict(future, extrapolate=True)[2100] < 3
    assert fit(linear_path=True).predict(future, extrapolate=True)[2100] == pytest.approx(4, abs=0.3)
    np.testing.assert_allclose(Regression().fit(INPUTS, TARGET).predict(future), [1.5, 4], atol=0.15)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit().predict(INPUTS.rename(columns={"co2": "CO2"})), "lack 'co2'. They have 'CO2', 'TSI'"),
        (lambda: fit(INPUTS.reset_index(drop=True)), "labelled 0 to 59, and the target 1951 to 2010"),
        (lambda: fit(pd.concat([INPUTS, INPUTS[-1:]])), "2010 comes twice in the inputs"),
        (lambda: fit(INPUTS.assign(site="Oslo")), "something else: 'site'"),
        (lambda: fit(INPUTS.assign(co2=1.0)), "'co2' never changes"),
        (lambda: fit(INPUTS.rename(index={1960: "mean"})), "not 'mean'"),
        (lambda: fit(INPUTS[["co2", "co2"]]), "two series named 'co2'"),
        (lambda: fit(target=FRAME), "one series, not 3"),
        (lambda: fit(target=TARGET.to_numpy()[1:]), "60 rows and the target 59"),
        (lambda: fit(target=TARGET.to_xarray().expand_dims(lat=2, lon=2)), "'lat', 'lon', 'year'"),
        (lambda: fit(gap=25), "fewer than 12"),
        (lambda: fit(hidden=0), "'hidden'"),
        (lambda: NetworkEnsemble().predict(INPUTS), "not fitted"),
        (lambda: hold_fixed(INPUTS, ["sun"]), "lack 'sun'"),
        (lambda: scale_changes(INPUTS, "co2", 2, since=2011), "after the last year"),
        (lambda: scale_changes(INPUTS, "co2", 2, at="median"), "'median'"),
        (lambda: stationary_cycle(INPUTS.TSI[:5]), "5 years"),
        (lambda: surrogate(TARGET.mask(TARGET.index == 1980)), "1980 is missing"),
        (lambda: Bootstrap(Regression().fit(INPUTS, TARGET), block=31), "half of the 60"),
        (lambda: Bootstrap(Regression().fit(INPUTS, TARGET)).attribute(INPUTS[1:]), "lack a value in 1951"),
        (lambda: Bootstrap(Regression().fit(INPUTS, TARGET)).attribute(INPUTS, baseline=(1850, 1900)), "baseline"),
    ],
)
def test_a_mismatch_is_named(call, words):
    with pytest.raises(ClimLensError, match=words):
        call()

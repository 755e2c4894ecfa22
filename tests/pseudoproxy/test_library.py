"""The methods on labelled data, as a notebook uses them; a user's own method; and the pseudoproxies themselves."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from core import pseudoproxy as study
from core.errors import ClimLensError
from core.pseudoproxy import Settings, bhm, cps, make_pseudoproxies, paico, pcr
from core.pseudoproxy.data import sources

SPAN = (1911, 1988)
SHORT = Settings(data="simulated", hemisphere="north", members=2, period=(1800, 2000))


@pytest.fixture
def data():
    draw = np.random.default_rng(0)
    target = pd.Series(draw.standard_normal(150), range(1851, 2001))
    proxies = pd.DataFrame(draw.standard_normal((150, 6)), target.index, list("abcdef")).add(target, axis=0)
    proxies.loc[:1880, ["e", "f"]] = np.nan
    return proxies, target


@pytest.mark.downloads
@pytest.mark.filterwarnings("ignore:The band is withheld in 1000 to")
@pytest.mark.parametrize("method", [cps, pcr])
def test_n_trend_in_a_data_frame_gives_what_the_authors_code_and_the_analysis_give(reference, method):
    proxies = sources.real_proxies("north").value.to_pandas().loc[1000:2000]
    result = method(proxies, sources.instrumental_mean("gistemp", "north"), calibration=SPAN, smoothing=30)
    expected = pd.read_csv(reference / "pseudoproxy" / f"{method.__name__}_ntrend_gistemp.csv", sep=";", header=None)
    np.testing.assert_allclose(result["median"], expected[1], atol=0.001, rtol=0)
    analysis = study.run(Settings(data="real", hemisphere="north", method=method.__name__, sampling=False))
    for name in ("median", "low", "high", "smooth_low"):
        np.testing.assert_allclose(result[name], analysis[name], atol=1e-9)


@pytest.mark.parametrize("method", [cps, pcr, paico, bhm])
def test_data_is_joined_by_its_labels_and_left_unchanged(data, method):
    proxies, target = data
    shuffled, later = proxies.sample(frac=1, random_state=0), target.loc[1900:].iloc[::-1]
    before = shuffled.copy(), later.copy()
    options = {"sweeps": 200} if method is bhm else {}
    xr.testing.assert_allclose(method(shuffled, later, SPAN, **options), method(proxies, target, SPAN, **options))
    assert shuffled.equals(before[0]) and later.equals(before[1])


def dated(table):
    return table.set_axis(pd.to_datetime([f"{year}-07-01" for year in table.index]).rename("time"))


@pytest.mark.parametrize(
    "convert",
    [
        dated,
        lambda table: table.rename_axis("Year").reset_index(),
        lambda table: table.set_axis(table.index + 0.5),
        lambda table: table.set_axis(table.index.astype(str)).convert_dtypes(),
        lambda table: xr.DataArray(table.rename_axis("year")).T,
        lambda table: xr.DataArray(dated(table)).convert_calendar("noleap").chunk(),
        lambda table: pd.DataFrame(table).rename_axis("year").to_xarray(),
    ],
)
def test_any_usual_way_of_labelling_years_gives_the_same(data, convert):
    np.testing.assert_allclose(cps(*map(convert, data), SPAN)["median"], cps(*data, SPAN)["median"])


@settings(max_examples=10)
@given(st.permutations("abcdef"), st.floats(0.1, 10), st.floats(-300, 300))
def test_the_order_of_proxies_is_nothing_and_the_band_follows_the_targets_units(order, gain, offset):
    draw = np.random.default_rng(1)
    target = pd.Series(draw.standard_normal(100), range(1901, 2001))
    proxies = pd.DataFrame(draw.standard_normal((100, 6)), target.index, list("abcdef")).add(target, axis=0)
    plain, changed = pcr(proxies, target, SPAN), pcr(proxies[order], gain * target + offset, SPAN)
    np.testing.assert_allclose(changed.high, gain * plain.high + offset, atol=1e-7)


def test_one_member_is_unsampled_and_more_are_sampled(data):
    one, few, more = (cps(*data, SPAN, members=count, seed=4) for count in (1, 3, 5))
    assert "re" not in one and (one.members_low == one["median"]).all() and (one.low < one["median"]).all()
    xr.testing.assert_equal(few.members, more.members.isel(member=slice(3)))
    assert (few.members.std("member") > 0).all() and (few.low < few.members_low).all()


def test_what_cannot_be_calibrated_is_left_out_with_a_warning_that_names_it(data):
    proxies, target = data
    with pytest.warns(UserWarning) as caught:
        result = cps(proxies.assign(holed=proxies.a.drop(1950), flat=1.0), target.loc[:1980], SPAN)
    assert [word in str(item.message) for word, item in zip(("1980", "holed", "flat"), caught, strict=True)] == [
        True
    ] * 3
    assert {item.filename for item in caught} == {__file__}
    xr.testing.assert_equal(result, cps(proxies, target, (1911, 1980)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, t: cps(p.to_numpy(), t, SPAN), "'proxies' has to be pandas or xarray"),
        (lambda p, t: cps(p, t.reset_index(drop=True), SPAN), "overlap in no year"),
        (lambda p, t: cps(p, p, SPAN), "'target' has to be one series"),
        (lambda p, t: cps(p, pd.concat([t, t]), SPAN), "several values for 1851"),
        (lambda p, t: cps(p.assign(site="x"), t, SPAN), "not numbers: site"),
        (lambda p, t: cps(p.assign(a=np.inf), t, SPAN), "infinite values in a"),
        (lambda p, t: cps(p.T, t, SPAN), "indexed by year"),
        (lambda p, t: cps(p.iloc[:0], t, SPAN), "empty"),
        (lambda p, t: cps(p, t, 1911), "calibration"),
        (lambda p, t: cps(p, t, SPAN, members=0), "members"),
        (lambda p, t: pcr(p, t, SPAN, variance_share=70), "variance_share"),
        (lambda p, t: paico(p.reindex(range(-2000, 2001)), t, SPAN), "at most 3000"),
    ],
)
def test_a_mismatch_is_named(data, call, message):
    with pytest.raises(ClimLensError, match=message):
        call(*data)


@pytest.fixture
def field():
    coords = {"year": np.arange(1001, 2001), "lat": [60.0, 40, 20], "lon": np.arange(0.0, 360, 30)}
    return xr.DataArray(np.random.default_rng(0).standard_normal((1000, 3, 12)), coords)


SITES = pd.DataFrame({"Name": ["pine", "reef"], "Latitude": [58, 22], "Longitude": [-118, 31]})


def test_perfect_pseudoproxies_are_the_nearest_cells_on_any_grid(field):
    expected = np.column_stack([field.sel(lat=60, lon=240), field.sel(lat=20, lon=30)])
    curvilinear = field.assign_coords(
        dict(zip(("latitude", "longitude"), xr.broadcast(field.lat, field.lon), strict=True))
    )
    for layout in (
        field,
        field.transpose().sortby("lat").isel(year=slice(None, None, -1)).chunk(),
        field.stack(cell=("lat", "lon")).expand_dims(height=[2]),
        curvilinear.drop_vars(["lat", "lon"]).rename(lat="j", lon="i"),
    ):
        made = make_pseudoproxies(layout, SITES, snr=None)
        np.testing.assert_array_equal(made, expected)
        assert list(made) == ["pine", "reef"] and made.index[0] == 1001


def test_each_site_gets_the_noise_and_the_gaps_under_its_name(field):
    signal, records = (
        make_pseudoproxies(field, SITES, snr=None),
        pd.DataFrame({"reef": 1, "pine": 1.0}, range(1500, 2001)),
    )
    noise = make_pseudoproxies(field, SITES, snr=pd.Series({"reef": 0.5, "pine": 2}), redness=0.6) - signal
    np.testing.assert_allclose(signal.std() / noise.std(), [2, 0.5], rtol=0.1)
    np.testing.assert_allclose(noise.corrwith(noise.shift()), 0.6, atol=0.08)
    records.loc[1600, "reef"] = np.nan
    assert make_pseudoproxies(field, SITES, gaps_like=records).count().to_dict() == {"pine": 501, "reef": 500}
    mean = field.mean(["lat", "lon"])
    matched = make_pseudoproxies(field, SITES, target=mean, target_correlation=0.2)
    np.testing.assert_allclose(matched.corrwith(mean.to_series()), 0.2, atol=0.01)
    with pytest.warns(UserWarning, match="nearest noise.*pine, reef"):
        make_pseudoproxies(field, SITES, memory=0.8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: make_pseudoproxies(f, SITES.assign(Latitude=[58, -60])), "outside the field: reef"),
        (lambda f: make_pseudoproxies(f, SITES.assign(Latitude=[158, 20])), "-90 to 90.*pine"),
        (lambda f: make_pseudoproxies(f, SITES.drop(columns="Latitude")), "'sites' needs lat and lon"),
        (lambda f: make_pseudoproxies(f.expand_dims(run=2), SITES), "Choose along run"),
        (lambda f: make_pseudoproxies(f.drop_sel(year=1500), SITES), "lacks one in 1500"),
        (lambda f: make_pseudoproxies(f, SITES, snr=pd.Series({"pine": 1})), "'snr'.*reef"),
        (lambda f: make_pseudoproxies(f, SITES, target_correlation=0.2), "together"),
    ],
)
def test_a_field_or_sites_that_cannot_serve_are_named(field, call, message):
    with pytest.raises(ClimLensError, match=message):
        call(field)


def test_a_members_pseudoproxies_give_that_member():
    unsampled = SHORT.replace(sampling=False, removed=("N03",), hemisphere="both", method="cps")
    made, result = study.pseudoproxies(unsampled, member=2), study.run(unsampled).sel(hemisphere="north", member=2)
    north = made.proxies.isel(site=(made.site_hemisphere == "north").values)
    np.testing.assert_allclose(
        cps(north, made.target.sel(hemisphere="north"), SPAN)["median"], result.members, atol=1e-6
    )
    assert "N03" not in made.site and "N01" in made.site


def test_an_own_method_that_is_cps_scores_as_cps_beside_it():
    result = study.skill(SHORT.replace(sampling=False, experiments=("cps", "pcr")), methods={"Mine": cps})
    mine, built_in, other = (result.truth_r.sel(experiment=name).values for name in ("Mine", "CPS", "PCR"))
    np.testing.assert_allclose(mine, built_in)
    assert not np.allclose(mine, other) and "'Mine' is a function of yours" in result.attrs["notes"]


def plain_mean(proxies, target, calibration):
    composite = (proxies - proxies.loc[calibration].mean()).mean(axis=1)
    return composite * target.std() / composite[calibration].std() + target.mean()


@pytest.mark.parametrize("name", ["run", "compare", "hemispheres", "volcanoes", "scaling", "budget", "curves"])
def test_an_own_method_runs_in_every_experiment(name):
    own = SHORT.replace(members=1, hemisphere="both" if name == "hemispheres" else "north", experiments=("cps",))
    if name in ("run", "budget", "curves"):
        result = getattr(study, name)(own, method=plain_mean)
        assert not result.equals(getattr(study, name)(own))
    else:
        result = getattr(study, name)(own, methods={"Mine": plain_mean})
        assert result[result.attrs["table"].split()[0]].sel(experiment="Mine").notnull().any()


def test_an_own_method_never_sees_withheld_years_and_is_never_cached():
    seen, level = [], [0.0]

    def constant(proxies, target, calibration):
        seen.append(calibration)
        assert target.index.equals(calibration)
        proxies.iloc[:] = 0  # must not reach the cached proxies
        return pd.Series(level[0], proxies.index)

    first = study.run(SHORT, method=constant)
    level[0] = 1.0
    assert (first["median"] == 0).all() and (study.run(SHORT, method=constant)["median"] == 1).all()
    assert all(years.min() >= 1911 and years.max() <= 1988 and len(years) < 78 for years in seen)
    assert study.pseudoproxies(SHORT).proxies.std() > 0


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"Mine": lambda proxies, *_: proxies.mean(axis=1).to_numpy()}, "result of Mine.*labelled by year"),
        ({"Mine": lambda proxies, *_: proxies.mean(axis=1).reset_index(drop=True)}, "no value for 1911"),
        ({"Mine": "cps"}, "function of yours"),
        ({"NoNoise": plain_mean}, "already the name"),
        ([plain_mean], "by name"),
    ],
)
def test_an_own_method_that_cannot_serve_is_named(methods, message):
    with pytest.raises(ClimLensError, match=message):
        study.skill(SHORT.replace(experiments=("no-noise",)), methods=methods)

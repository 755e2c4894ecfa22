import contextlib
import io
import socket
import tracemalloc
from functools import cache

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from core.data import limits, reduction
from core.data.fields import read_runs, scheduler
from core.errors import ClimLensError, InputError
from core.files import File, Files
from core.netcdf import to_netcdf_bytes
from core.paths import download_folder
from core.runtime.jobs import Cancelled, Job, running

NAME = "tas_Amon_Toy_ssp126_r1i1p1f1_gn.nc"


def field(calendar="standard", periods=36, freq="MS", start="1999-01-01", shape=(6, 8)):
    time = xr.date_range(start, periods=periods, freq=freq, calendar=calendar, use_cftime=True)
    lat, lon = (np.arange(shape[0]) + 0.5) * 180 / shape[0] - 90, np.arange(shape[1]) * 360 / shape[1]
    kelvin = 280 + 10 * np.random.default_rng(0).random((periods, *shape))
    return xr.Dataset({"tas": (("time", "lat", "lon"), kelvin, {"units": "K"})}, {"time": time, "lat": lat, "lon": lon})


def upload(dataset, name=NAME):
    return File(name, to_netcdf_bytes(dataset))


def run_of(*datasets):
    (run,) = read_runs(upload(dataset) for dataset in datasets)
    return run


def weighted_by_xarray(dataset, start="YS"):
    days = dataset.time.dt.days_in_month
    means = (dataset.tas * days).resample(time=start).sum(skipna=False) / days.resample(time=start).sum()
    return means.values.reshape(len(means), -1) - 273.15


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day", "all_leap", "julian", "proleptic_gregorian"])
@pytest.mark.parametrize("start", ["0899-01-01", "1999-01-01"])
def test_months_are_weighted_by_their_length(calendar, start):
    dataset = field(calendar, start=start)
    run = run_of(dataset)
    np.testing.assert_allclose(run.annual(), weighted_by_xarray(dataset))
    assert run.annual().year.values.tolist() == run.years.tolist() == [int(start[:4]) + n for n in range(3)]
    assert (run.model, run.scenario, run.member, run.units, run.covers_globe) == (
        "Toy",
        "ssp126",
        "r1i1p1f1",
        "degC",
        True,
    )


def test_seasons_cells_and_years_can_be_chosen():
    dataset = field()
    run = run_of(dataset)
    april = run.annual(first_month=4, cells=[40, 3, 3])
    assert april.year.values.tolist() == [1999, 2000]
    np.testing.assert_allclose(april, weighted_by_xarray(dataset, "YS-APR")[1:3, [40, 3, 3]])
    np.testing.assert_allclose(run.annual(years=[2000]), weighted_by_xarray(dataset)[1:2])
    months = run.monthly(cells=[9])
    np.testing.assert_allclose(months[:, 0], dataset.tas[:, 1, 1] - 273.15)
    assert (months.year[13], months.month[13], months.lon[0], months.lat[0]) == (2000, 2, 45, -45)


def test_a_season_needs_only_its_own_months():
    dataset = field()
    winter = dataset.tas.where(dataset.time.dt.month.isin([12, 1, 2]), drop=True)
    expected = weighted_by_xarray(dataset, "QS-DEC")[[4, 8]]
    for run in (run_of(dataset), run_of(winter.to_dataset())):
        means = run.annual(first_month=12, months=3)
        assert means.year.values.tolist() == [1999, 2000]
        np.testing.assert_allclose(means, expected)
    with pytest.raises(InputError, match="annual values"):
        run_of(field(freq="YS")).annual(first_month=12, months=3)


@cache
def plain_means():
    return weighted_by_xarray(field())


def stamped_at_the_end(dataset):
    edges = xr.date_range("1999-01-01", periods=37, freq="MS", use_cftime=True)
    dataset = dataset.assign_coords(time=edges[1:]).assign(time_bnds=(("time", "nv"), np.c_[edges[:-1], edges[1:]]))
    dataset.time.encoding.update(units="days since 1999-01-01", bounds="time_bnds")
    return dataset


def in_two_versions(data):
    final = data.time < data.time[30]
    return xr.concat([data.where(final), data.where(~final)], xr.DataArray([1, 5], dims="expver")).transpose(
        "time", ...
    )


def as_integers(data, day):
    stamps = data.time.dt.year.values * 100 + data.time.dt.month.values
    return data.assign_coords(time=stamps * 100 + 1 if day else stamps).rename(time="date")


LAYOUTS = {
    "north to south": lambda data: data.isel(lat=slice(None, None, -1)),
    "from the date line": lambda data: data.assign_coords(lon=(data.lon + 180) % 360 - 180).sortby("lon"),
    "cyclic column": lambda data: xr.concat([data, data.isel(lon=[0]).assign_coords(lon=[360.0])], "lon"),
    "transposed": lambda data: data.transpose("lon", "time", "lat"),
    "backwards": lambda data: data.isel(time=slice(None, None, -1)),
    "one level": lambda data: data.expand_dims(height=[2.0], axis=1),
    "Celsius": lambda data: data.assign(tas=(data.tas - 273.15).assign_attrs(units="degC")),
    "no units": lambda data: data.drop_attrs(),
    "other names": lambda data: data.rename(tas="t2m", lat="latitude", lon="longitude", time="valid_time"),
    "known by attributes alone": lambda data: data.assign_coords(
        lat=data.lat.assign_attrs(_CoordinateAxisType="Lat"),
        lon=data.lon.assign_attrs(units="degreeE"),
        time=("time", 1999 + (np.arange(36) + 0.5) / 12, {"axis": "T"}),
    ).rename(lat="a", lon="b", time="c"),
    "months since": lambda data: data.assign_coords(time=("time", np.arange(36), {"units": "months since 1999-01-15"})),
    "end stamps": stamped_at_the_end,
    "end stamps without their bounds": lambda data: stamped_at_the_end(data).drop_vars("time_bnds"),
    "days as integers": lambda data: as_integers(data, day=True),
    "months as integers": lambda data: as_integers(data, day=False),
    "ERA5's two versions": in_two_versions,
    "bounds never filled in": lambda data: data.assign(
        lat_bnds=(("lat", "two"), np.eye(6, 2) * 1e-310), lon_bnds=(("lon", "two"), np.eye(8, 2) * 1e-310)
    ),
    "a range left from kelvin": lambda data: data.assign(
        tas=(data.tas - 273.15).assign_attrs(units="degC", valid_range=[185.0, 331.0])
    ),
}


@pytest.mark.parametrize("change", LAYOUTS.values(), ids=LAYOUTS)
def test_a_field_is_the_same_however_it_is_stored(change, monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 250)
    run = run_of(change(field()))
    np.testing.assert_allclose(run.annual(), plain_means())
    np.testing.assert_allclose(run.area, np.cos(np.radians(run.lat)) / np.cos(np.radians(run.lat)).sum())


def test_files_stored_along_time_are_read_in_bands(monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 600)
    dataset = field()
    dataset.tas.encoding.update(chunksizes=(36, 2, 8), zlib=True)
    cells = [47, 0, 20, 1]
    np.testing.assert_allclose(run_of(dataset).annual(cells=cells), weighted_by_xarray(dataset)[:, cells])


@pytest.mark.parametrize("cells", [range(24, 48), range(8, 19), [46, 25, 30], range(47, 20, -1)], ids=str)
def test_part_of_a_stored_chunk_in_single_precision(cells, monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 200)
    dataset = field().astype(np.float32)
    dataset.tas.encoding.update(chunksizes=(1, 6, 8))
    means = run_of(dataset).annual(cells=cells)
    assert means.dtype == np.float32
    np.testing.assert_allclose(means, weighted_by_xarray(dataset)[:, cells], atol=1e-4)


def test_overlapping_files_join_and_part_years_are_dropped():
    dataset = field(periods=40)
    late = LAYOUTS["Celsius"](LAYOUTS["north to south"](dataset.isel(time=slice(17, None))))
    run = run_of(late, dataset.isel(time=slice(19)))
    np.testing.assert_allclose(run.annual(), weighted_by_xarray(dataset)[:3])
    assert run.left_out == ["2 repeated time steps in 2000: the first is used", "2002: only part of the year"]


def test_a_file_for_each_month():
    dataset = field(periods=12)
    np.testing.assert_allclose(
        run_of(*(dataset.isel(time=[n]) for n in range(12))).annual(), weighted_by_xarray(dataset)
    )


@pytest.mark.parametrize(("freq", "periods"), [("D", 400), ("6h", 1600)])
def test_days_and_hours_average_to_years(freq, periods):
    dataset = field(periods=periods, freq=freq, start="2000-01-01")
    run = run_of(dataset)
    np.testing.assert_allclose(run.annual(), dataset.tas.sel(time="2000").mean("time").values.reshape(1, -1) - 273.15)
    assert len(run.monthly()) == 13


def test_an_annual_mean_of_a_part_year_is_dropped():
    dataset = field(periods=3).assign_coords(time=("time", [345, 540, 900], {"units": "days since 2005-01-01"}))
    dataset.time.attrs["calendar"] = "360_day"
    run = run_of(dataset.assign(time_bnds=(("time", "nv"), [[330, 360], [360, 720], [720, 1080]])))
    assert run.years.tolist() == [2006, 2007]


def test_a_masked_month_leaves_a_gap_and_a_masked_ocean_no_globe():
    dataset = field()
    dataset.tas[14, 2, 3] = np.nan
    dataset.tas.encoding["_FillValue"] = 1e20
    assert np.argwhere(np.isnan(run_of(dataset).annual().values)).tolist() == [[1, 19]]
    assert not run_of(dataset.where(dataset.lon < 180)).covers_globe


@pytest.mark.parametrize("zero", [0, 273.15])
@pytest.mark.parametrize("code", [-999, -99.9, 9999, 1e36])
def test_an_impossible_temperature_is_a_gap(zero, code):
    dataset = field() - zero
    dataset.tas[14, 2, 3] = dataset.tas[30] = code
    expected = plain_means().copy()
    expected[1, 19] = expected[2] = np.nan
    np.testing.assert_allclose(run_of(dataset).annual(), expected)


def test_zeros_that_mask_most_of_a_field_in_kelvin_are_gaps():
    means = run_of(field().where(lambda data: data.lon < 90, 0)).annual()
    np.testing.assert_allclose(means, np.where(means.lon < 90, plain_means(), np.nan))


def test_packed_values_that_were_never_written_are_gaps():
    packed = ((field() - 285) * 1000).round().astype(np.int16)
    packed.tas[14, 2, 3] = -32767
    packed.tas.attrs.update(units="K", scale_factor=0.001, add_offset=285.0)
    assert np.argwhere(np.isnan(run_of(packed).annual().values)).tolist() == [[1, 19]]


@pytest.mark.parametrize(
    ("steps", "named", "on_opening"),
    [(slice(26, None), "2001-03", True), (slice(5), "1999-06", True), (slice(7, 9), "1999-08", False)],
)
def test_a_jump_of_units_is_refused_with_its_step(steps, named, on_opening):
    dataset = field()
    dataset.tas[steps] -= 273.15
    with pytest.raises(InputError, match=f"^{NAME}: .*between kelvin and °C at {named}"):
        run = run_of(dataset)
        assert not on_opening
        run.annual()


@pytest.mark.parametrize(
    ("stored", "freq", "units", "factor"),
    [("mm", "D", "mm/day", 1), ("mm", "6h", "mm/day", 4), ("mm", "MS", "mm", 1), ("Kg/m^2/s", "MS", "kg m-2 s-1", 1)],
)
def test_rain_gets_the_unit_that_its_means_are_in(stored, freq, units, factor):
    rain = xr.ones_like(field(periods=130, freq=freq)).rename(tas="pr")
    rain.pr.attrs["units"] = stored
    run = run_of(rain)
    assert run.units == units
    np.testing.assert_allclose(run.monthly(), factor)


def test_runs_that_differ_in_any_identifying_attribute_stay_apart():
    stated = [("A", "v1"), ("B", "v1"), ("B", "v2")]
    files = [
        upload((field() + n).assign_attrs(driving_model_id=a, rcm_version_id=b)) for n, (a, b) in enumerate(stated)
    ]
    labels = ["Toy_A ssp126 r1i1p1f1", "Toy_B ssp126 r1i1p1f1_v1", "Toy_B ssp126 r1i1p1f1_v2"]
    assert [run.label for run in read_runs(files)] == labels
    assert read_runs(files[:1])[0].model == "Toy"


def test_years_in_a_files_name_are_no_part_of_the_model():
    parts = {"t_Toy_1999_2000.nc": slice(24), "t_Toy_2001_2001.nc": slice(24, None)}
    (run,) = read_runs(upload(field().isel(time=steps), name) for name, steps in parts.items())
    assert run.years.tolist() == [1999, 2000, 2001]


def saved(dataset, path):
    path.parent.mkdir(exist_ok=True)
    dataset.to_zarr(path, consolidated=False) if path.suffix == ".zarr" else path.write_bytes(to_netcdf_bytes(dataset))
    return path


FORMS = {
    "Dataset": lambda data, folder: data,
    "DataArray": lambda data, folder: data.tas.rename(None),
    "NumPy dates": lambda data, folder: data.convert_calendar("standard", use_cftime=False),
    "decoded bounds": lambda data, folder: stamped_at_the_end(data),
    "Dask": lambda data, folder: data.chunk(time=5, lon=3),
    "opened": lambda data, folder: xr.open_dataset(saved(data, folder / "a.nc")),
    "opened with Dask": lambda data, folder: xr.open_dataset(saved(data, folder / "a.nc"), chunks={"time": 7}),
    "Zarr": lambda data, folder: saved(data.chunk(time=36, lat=2), folder / "a.zarr"),
    "Zarr in a folder": lambda data, folder: saved(data, folder / "a.zarr").parent,
    "a path beyond ASCII": lambda data, folder: saved(data, folder / "Données 気候" / "a.nc"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_field_is_the_same_in_whatever_form_it_comes(form, tmp_path, monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 600)
    (run,) = read_runs(Files(field=form(field(), tmp_path)).all("field"))
    np.testing.assert_allclose(run.annual(), plain_means())
    np.testing.assert_allclose(run.annual(cells=[30, 20], years=[2001]), plain_means()[2:, [30, 20]])


def test_data_in_memory_is_named_by_its_key_attributes_or_coordinates():
    given = {"Toy_SSP1-2.6": field().tas, "other": field().assign_coords(source_id="M").expand_dims(member_id=["r2"])}
    assert [run.label for run in read_runs(Files(runs=given).all("runs"))] == ["M r2", "Toy ssp126"]


def test_lazy_data_is_read_only_where_it_is_needed(monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 12 * 48)
    read, lazy = [], field(periods=120).chunk(time=12)

    def note(block, block_id=None):
        read.append(block_id[0])
        return block

    lazy.tas.data = lazy.tas.data.map_blocks(note, meta=np.empty((0, 0, 0)))
    read_runs(Files(field=lazy).all("field"))[0].annual(years=[2001])
    assert set(read) == {0, 5, 9, 2}  # the first, middle and last year on opening


def test_a_file_is_closed_after_each_read(tmp_path):
    field().to_netcdf(tmp_path / NAME)
    (run,) = read_runs([File.at(tmp_path / NAME)])
    run.annual()
    field(periods=12).to_netcdf(tmp_path / NAME)
    assert len(read_runs([File.at(tmp_path / NAME)])[0].years) == 1


def test_a_region_across_greenwich_has_its_true_area():
    run = run_of(field().assign_coords(lon=np.arange(-35.0, 40, 10), lat=np.arange(5.0, 60, 10)))
    assert not run.covers_globe
    assert run.area.sum() == pytest.approx(80 / 360 * np.sin(np.radians(60)) / 2)


@pytest.mark.parametrize("kind", ["curvilinear", "unstructured"])
def test_grids_without_corners_get_areas_from_their_spacing(kind):
    regular = field(periods=1, shape=(30, 60))
    lon, lat = np.meshgrid(regular.lon, regular.lat)
    dims, shape = (("j", "i"), lon.shape) if kind == "curvilinear" else (("i",), (-1,))
    coords = {"time": regular.time, "lon": (dims, lon.reshape(shape)), "lat": (dims, lat.reshape(shape))}
    run = run_of(xr.Dataset({"tas": (("time", *dims), regular.tas.values.reshape(1, *shape))}, coords))
    assert run.covers_globe
    assert np.average(np.sin(np.radians(run.lat)) ** 2, weights=run.area) == pytest.approx(1 / 3, abs=0.01)


def test_files_are_sorted_into_runs_by_attributes_and_names():
    labelled = field().assign_attrs(source_id="M", experiment_id="ssp585", variant_label="r2i1p1f1")
    members = xr.concat([field(), field() + 1], xr.DataArray(["a", "b"], dims="member"))
    rain = field().rename(tas="pr")
    rain.pr.attrs["units"] = "kg m-2 s-1"
    files = [upload(labelled), upload(members), upload(rain, "pr.nc"), upload(field().isel(time=0), "area.nc")]
    runs = read_runs(files, "tas")
    assert [run.label for run in runs] == ["M ssp585 r2i1p1f1", "Toy ssp126 a", "Toy ssp126 b"]
    assert [note.split(":")[0] for note in runs[0].left_out] == ["pr.nc", "area.nc"]
    np.testing.assert_allclose(runs[2].annual() - runs[1].annual(), 1)
    np.testing.assert_allclose(read_runs(files, "pr")[0].annual(), plain_means() + 273.15)


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        (lambda: [field().expand_dims(plev=[850, 500])], "2 values along 'plev'"),
        (lambda: [field().drop_vars("lat")], "no latitude"),
        (lambda: [field().assign_coords(lat=np.arange(6) * 1e5)], "not positions in degrees"),
        (lambda: [field().assign_coords(time=np.arange(36))], "CF units"),
        (lambda: [field(freq="QS")], "days apart"),
        (lambda: [field(periods=5)], "no whole year"),
        (lambda: [field(), field() + 0.5], "different values for 1999 to 2001"),
        (lambda: [field(start="1999-02-01")], "the start or the end of its month"),
        (lambda: [field() * 10], "no temperatures in kelvin or °C"),
        (lambda: [field(), field(shape=(4, 8))], "different grids"),
        (lambda: [field().rename(tas="a").assign(b=lambda data: data.a)], "Name the variable"),
    ],
)
def test_refusals_name_the_file_and_the_cause(datasets, message):
    with pytest.raises(InputError, match=f"^{NAME}.*{message}"):
        run_of(*datasets()).annual()


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_a_file_cut_short_is_refused_without_its_path(form, tmp_path):
    path = tmp_path / "cut.nc"
    field().to_netcdf(path, format=form)
    path.write_bytes(path.read_bytes()[:-3000])
    for file in (File.at(path), File("cut.nc", path.read_bytes())):
        with pytest.raises(
            InputError, match=r"^cut.nc: this NetCDF file is damaged or incomplete. Download or copy it"
        ):
            read_runs([file])


@pytest.mark.filterwarnings("ignore::cftime.CFWarning")
@given(st.sampled_from(["time", "lat", "lon"]), st.lists(st.floats(), min_size=1, max_size=4), st.data())
def test_any_coordinates_give_a_result_or_a_refusal(axis, values, data):
    units = data.draw(
        st.sampled_from(["days since 0000-01-01", "months since 1-1", "day as %Y%m%d.%f", "year", "rad", ""])
    )
    dataset = field(periods=12).isel({axis: slice(len(values))}).assign_coords({axis: (axis, values, {"units": units})})
    with contextlib.suppress(InputError):
        run = run_of(dataset)
        assert run.annual().shape == (len(run.years), len(run.area))
        assert (run.area >= 0).all()


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_an_upload_cannot_lead_to_another_file(way, tmp_path):
    private = tmp_path / "private.nc"
    field().to_netcdf(private)
    with h5py.File(content := io.BytesIO(upload(field()).content), "r+") as root:
        group = root.create_group("inner")
        if way == "link":
            group["other"] = h5py.ExternalLink(str(private), "tas")
        elif way == "storage":
            group.create_dataset("other", (8,), "u1", external=[(str(private), 0, 8)])
        else:
            layout = h5py.VirtualLayout((6,), float)
            layout[:] = h5py.VirtualSource(str(private), "lat", (6,))
            group.create_virtual_dataset("other", layout)
    with pytest.raises(InputError, match="links to data stored elsewhere"):
        read_runs([File(NAME, content.getvalue())])


def test_an_uploads_name_is_never_opened(tmp_path):
    field(periods=12).to_netcdf(tmp_path / "private.nc")
    assert len(read_runs([upload(field(), str(tmp_path / "private.nc"))])[0].annual()) == 3


@pytest.mark.parametrize(
    "limit", ["MAX_UPLOAD_BYTES", "MAX_FIELD_VALUES", "MAX_GRID_CELLS", "MAX_TIME_STEPS", "MAX_LOADED_VALUES"]
)
def test_limits_hold_for_uploads_alone(limit, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match="an upload may have at most"):
        run_of(field()).annual()
    field().to_netcdf(tmp_path / NAME)
    assert read_runs([File.at(tmp_path / NAME)])[0].annual().shape == (3, 48)


def test_memory_is_bounded_by_the_chunk(monkeypatch, tmp_path):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 200_000)
    dataset = field(periods=120, shape=(120, 240))
    dataset.to_netcdf(tmp_path / NAME)
    run_of(field()).annual()  # imports Dask
    tracemalloc.start()
    read_runs([File.at(tmp_path / NAME)])[0].annual(cells=[0, 28_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < dataset.tas.nbytes / 3


def test_reading_reports_progress_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 48)
    run, seen = run_of(field()), []
    job = Job(on_progress=lambda message, fraction: (seen.append(fraction), fraction >= 0.5 and job.cancelled.set()))
    with running(job), pytest.raises(Cancelled):
        run.annual()
    assert seen[0] == 0 and seen[-1] == 0.5


def test_a_cluster_gives_the_same_answers(monkeypatch, tmp_path):
    from distributed import LocalCluster

    monkeypatch.setattr(reduction, "BLOCK_VALUES", 250)
    field().to_netcdf(tmp_path / NAME)
    (run,) = read_runs([File.at(tmp_path / NAME)])
    expected = run.annual(), run.monthly(cells=[5, 2])
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    options |= {"processes": False, "protocol": "tcp://"}  # tasks are pickled all the same
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster, scheduler(cluster.scheduler_address):
        np.testing.assert_allclose(run_of(field()).annual(), expected[0])
        assert not cluster.scheduler.n_tasks  # an upload stays in this process
        xr.testing.assert_identical(run.annual(), expected[0])
        xr.testing.assert_identical(run.monthly(cells=[5, 2]), expected[1])
        assert cluster.scheduler.n_tasks > 0


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(reduction, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ClimLensError, match=f"No Dask scheduler answers at {address}"), scheduler(address):
            pass


def sample_run(samples, pattern):
    (run,) = read_runs(map(File.at, (samples / "netcdf").glob(pattern)))
    return run


def test_monthly_ipsl_matches_the_annual_file_from_its_archive(samples):
    run = sample_run(samples, "mesmer/*")
    path = download_folder() / "pattern_scaling/mesmer_ipsl/tas_ann_IPSL-CM6A-LR_ssp126_r1i1p1f1_g025.nc"
    if not path.exists():
        pytest.skip("needs the annual IPSL file from the source package of mesmer-emulator")
    with netCDF4.Dataset(path) as annual:
        np.testing.assert_allclose(run.annual() + 273.15, annual["tas"][:].reshape(86, 400), rtol=0, atol=1e-9)
    np.testing.assert_allclose(run.area, np.cos(np.radians(run.lat)) / np.cos(np.radians(run.lat)).sum())


@pytest.mark.parametrize("model", ["FGOALS-g3", "ICON-ESM-LR"])
def test_uneven_and_triangular_grids_tile_the_sphere(samples, model):
    run = sample_run(samples, f"roocs/*{model}*")
    assert run.area.sum() == pytest.approx(1)
    assert run.area @ np.sin(np.radians(run.lat)) ** 2 == pytest.approx(1 / 3, abs=1e-3)
    assert 10 < run.area @ run.monthly().values[0] < 14


def test_an_ocean_grid_covers_the_ocean(samples):
    run = sample_run(samples, "roocs/tos*")
    assert run.coverage == pytest.approx(0.71, abs=0.02) and not run.covers_globe


@pytest.mark.parametrize(
    ("pattern", "scenario", "frequency", "first", "last"),
    [
        ("roocs/*HadGEM2-ES*", "rcp85", "monthly", 2006, 2123),
        ("iris/*", "E1", "annual", 1860, 2099),
        ("xclim/*", "rcp85", "daily", 2095, 2095),
    ],
)
def test_archive_files_of_part_of_the_globe(samples, pattern, scenario, frequency, first, last):
    run = sample_run(samples, pattern)
    assert (run.scenario, run.frequency, run.covers_globe) == (scenario, frequency, False)
    assert run.annual().year.values.tolist() == list(range(first, last + 1))

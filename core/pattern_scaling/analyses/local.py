"""One place's series and regression (Fig. 8), and the years of peak warming (section 3.4)."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model, only_temperature
from core.pattern_scaling.analyses.parts import (
    agreeing_area,
    describe,
    mapped,
    place_caveats,
    place_name,
    scope,
    year_coordinate,
    years_name,
)
from core.pattern_scaling.data.places import find_place
from core.pattern_scaling.methods.errors import error_maps
from core.pattern_scaling.methods.runs import rows_of
from core.pattern_scaling.methods.trends import peak_year
from core.pattern_scaling.settings import Settings, change_name
from core.results import analysis, flag, variable
from core.stats.averages import mean_over, weighted_mean

SERIES = {
    "local_annual": "Local {} in the target, single years",
    "local_warming": "Local {} in the target, smoothed",
    "global_annual": "Global warming in the target, single years",
    "global_warming": "Global warming in the target, smoothed",
    "emulated": "Local {} emulated with the predictor's pattern",
    "self_emulated": "Local {} emulated with the target's own pattern",
}
PEAK = "The year in which the smoothed series is highest."
NO_PEAK = "There is no peak, as the last year is the highest."


@analysis
def local(settings: Settings, files: Files) -> xr.Dataset:
    """The chosen place under the target: its warming, the globe's, the emulations, the regressions and the peaks."""
    experiment, chosen = Experiment.of_pair(settings, files, same_years=True), find_place(settings.place)
    units, change = settings.units, change_name(settings.quantity, settings.season)
    span, period = experiment.span(settings.target), experiment.period(settings.target)
    map_period = experiment.map_period(settings.target)

    def follow(model: Model) -> tuple[FloatArray, ...]:
        target, area = (
            model.trend(settings.target),
            model.shares([chosen], [settings.target, *settings.predictor]).toarray()[:, 0],
        )
        pattern, own = model.pattern(*settings.predictor), model.pattern(settings.target)
        lines = weighted_mean(np.array([pattern, own]), area)
        series = [target.annual.mean_over(area), target.smoothed.mean_over(area), target.annual_warming, target.warming]
        training = [[trend.warming, trend.fitted.mean_over(area)] for trend in map(model.trend, settings.predictor)]
        total = model.for_map(error_maps(target, own, pattern, model.rows(settings.target, map_period))[2])
        floor = -np.inf if target.floor is None else weighted_mean(target.floor, area)
        emulated = np.vstack([series, np.maximum(lines @ target.design.T, floor)])
        return emulated, lines[:, 1], np.hstack(training), total

    *by_model, total = zip(*experiment.each_model(follow), strict=True)
    series, slopes, training = (np.mean(part, axis=0) for part in by_model)
    years = np.arange(span[0], span[1] + 1)
    variables = {
        name: variable("year", row, title.format(change), "K" if name.startswith("global") else units)
        for (name, title), row in zip(SERIES.items(), series, strict=True)
    }
    per_kelvin, per_degree = f"{units} K-1", f"Local {change} for each degree of global warming, fitted on the "
    place, rows = (
        place_name(chosen, experiment.grids, settings.land_only, experiment.ensemble.regional),
        rows_of(years, period),
    )
    in_period, in_run = scope(place, period, settings.season), scope(place, span, settings.season)
    firsts, lasts = zip(*map(experiment.span, settings.predictor), strict=True)
    in_predictor = scope(place, (min(firsts), max(lasts)), settings.season)
    misses = [np.abs(emulated[4] - emulated[1])[rows].mean() for emulated in by_model[0]]
    variables |= mapped("total_map", total, f"Total error, {years_name(map_period)}", units) | {
        "training_global": variable("sample", training[0], "Global warming in the predictor, smoothed", "K"),
        "training_local": variable("sample", training[1], f"Local {change} in the predictor, as fitted", units),
        "slope_by_model": variable(
            ("model", "fit"), np.array(by_model[1]), f"Local {change} per global warming", per_kelvin
        ),
        "predictor_slope": in_predictor.number(slopes[0], "Predictor's slope", per_kelvin, per_degree + "predictor."),
        "target_slope": in_run.number(slopes[1], "Target's own slope", per_kelvin, per_degree + "target."),
        "local_error": in_period.number(
            np.mean(misses),
            "Error",
            units,
            "The size of emulation minus the smoothed series, averaged over years and models.",
        ),
        "local_range": in_period.number(
            np.ptp(series[1, rows]), "Range", units, "Highest minus lowest value of the smoothed series."
        ),
        "local_peak": in_run.number(peak_year(years, series[1]), "Peak", "year", PEAK, NO_PEAK),
        "global_peak": scope("globe", span).number(peak_year(years, series[3]), "Peak", "year", PEAK, NO_PEAK),
    }
    attrs = describe(experiment, settings.target, " ".join(SERIES), caveats=place_caveats(chosen, experiment.grids))
    attrs |= {"place": place, "period": years_name(map_period), "years": years_name(period)}
    labels = {"model": experiment.models, "fit": ["predictor", "target"]}
    coordinates = experiment.grid.coordinates() | year_coordinate(span) | labels
    return xr.Dataset(variables, coordinates, attrs)


@analysis
def peaks(settings: Settings, files: Files) -> xr.Dataset:
    """Local minus global year of peak warming under `peak_scenario`. An emulation makes this zero everywhere."""
    only_temperature(settings, "peaks")
    scenario = settings.peak_scenario
    experiment = Experiment(settings, files, {"peak_scenario": [scenario]}, same_years=True)
    span = experiment.span(scenario)
    covering, globe = scope(experiment.area_name, span, settings.season), scope("globe", span)

    def find(model: Model) -> tuple[FloatArray, ...]:
        trend = model.trend(scenario)
        years = np.concatenate([peak_year(trend.years, block) for _, block in trend.smoothed.blocks()])
        maps = model.for_map(np.array([years, np.isnan(years)]) + 0 * trend.smoothed.baseline)
        return *maps, peak_year(trend.years, trend.warming), trend.warming

    years, rising, global_years, warming = map(np.array, zip(*experiment.each_model(find), strict=True))
    peaking, area = np.isfinite(global_years), experiment.grid.area
    # Models whose globe never peaks give nothing to compare with, and count only if there are no others.
    counted = peaking if peaking.any() else ~peaking
    share_rising = mean_over(rising[counted], axis=0)
    no_peak = share_rising >= 0.5
    offsets = (years - global_years[:, None])[counted]
    # Averaging only the peaks that exist would drop the latest, and tilt the whole map early. The median need not.
    latest_last = np.where(rising == 1, np.inf, years)[counted]
    median_offset = np.where(no_peak, np.nan, np.median(latest_last - global_years[counted, None], axis=0))
    at_least = np.minimum(latest_last, span[1]) - global_years[counted, None]
    variables = {
        "peak_offset": variable("cell", median_offset, "Local minus global peak year, median of the models", "year"),
        "no_peak": flag("cell", no_peak, "1 where half or more of the models have no peak"),
        "rising_share": variable("cell", 100 * share_rising, "Models still warming in the last year", "percent"),
        "local_peak_year": variable(
            "cell",
            np.where(no_peak, np.nan, np.median(latest_last, axis=0)),
            "Year of peak warming, median of the models",
            "year",
        ),
        "global_warming": variable(("model", "year"), warming, "Global warming, smoothed", "K"),
        "global_peak_year": variable("model", global_years, "Year of peak global warming", "year"),
        "peaking_models": globe.number(
            peaking.sum(), "Models that peak", "1", "How many have a global peak before their last year."
        ),
        "global_peak": globe.number(
            np.round(mean_over(global_years)), "Peak", "year", "Mean of the models that peak.", NO_PEAK
        ),
        "typical_offset": covering.number(
            mean_over(weighted_mean(np.abs(offsets), area)),
            "Typical offset",
            "years",
            "The mean number of years between the local and the global peak, where both exist.",
            "No place and its globe both have a peak.",
        ),
        "rising_area": covering.number(
            100 * weighted_mean(share_rising, area),
            "Area with no peak",
            "percent",
            "The share of the area that is warmest in the last year; of the models that peak, if any does.",
        ),
        "agreeing_area": agreeing_area(
            mapped("offset", at_least, "", "year"),
            "offset",
            area,
            covering,
            "Area agreed to peak early or late",
            "It needs at least two models whose globe peaks.",
        ),
    }
    coordinates = experiment.grid.coordinates() | year_coordinate(span) | {"model": experiment.models}
    return xr.Dataset(variables, coordinates, describe(experiment, scenario, "peak_offset no_peak rising_share"))

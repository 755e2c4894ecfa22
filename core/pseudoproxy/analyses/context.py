"""The real northern reconstruction among the published one and the paper's two models."""

import numpy as np
import pandas as pd
import xarray as xr

from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.ensembles import ensemble, ensemble_error, plan_ensembles
from core.pseudoproxy.analyses.parts import along, finish, first_to_last
from core.pseudoproxy.data import sources
from core.pseudoproxy.data.scope import has_records, in_each_hemisphere
from core.pseudoproxy.methods.diagnostics import (
    LAGS,
    amplitude,
    covered_events,
    peak_cooling,
    superposed_epochs,
)
from core.pseudoproxy.methods.intervals import prediction_band, why_withheld
from core.pseudoproxy.settings import Settings
from core.results import analysis, number, variable
from core.stats.averages import mean_over, middle, within
from core.stats.skill import correlation
from core.stats.smoothing import lowess

OURS, PUBLISHED = "This reconstruction", "N-TREND, published"
SHARED_YEARS = (1000, 1849)  # HadCM3's series ends here, so no later reference period serves all
FORCING_OF = {"CESM-LME": "GRA", "HadCM3": "CEA"}


@analysis
def records(settings: Settings, files: Files) -> xr.Dataset:
    """Real northern proxies against the published N-TREND reconstruction and the CESM-LME and HadCM3 means.

    Parameters
    ----------
    settings : Settings
    files : Files, optional

    Returns
    -------
    Dataset
        By series: the smoothed `temperature`, its `epochs` after eruptions, `cooling` and `amplitude`. This
        reconstruction's prediction interval is `low` to `high`.

    Examples
    --------
    >>> from contextlib import suppress
    >>> from core.errors import MissingData
    >>> with suppress(MissingData):  # all these series are downloads
    ...     cooling = records(Settings(sampling=False)).cooling.to_series()
    """
    data = settings.data if settings.data in ("yours", "pages2k") and has_records(settings, files) else "real"
    if data == "yours" and "north" not in in_each_hemisphere(settings, files):
        raise SettingError("hemisphere", "the records and models here are northern, and your proxies are southern.")
    own = in_each_hemisphere(settings.replace(data=data, hemisphere="north"), files)["north"]
    plan_ensembles([(own, True)], files)
    made = ensemble(own, files, real=True)
    years, median = made.years, middle(made.members)
    others = {PUBLISHED: sources.published_ntrend()} | sources.model_means()
    series = {OURS: median} | {name: other.reindex(years).to_numpy() for name, other in others.items()}
    reference = within(years, SHARED_YEARS) & np.isfinite(median)
    reference = reference if reference.any() else np.isfinite(median)
    against, periods = first_to_last(years[reference]), scores.shared_periods([made])

    def describe(name: str, values: np.ndarray) -> xr.Dataset:
        dates = sources.model_eruptions(FORCING_OF[name]) if name in FORCING_OF else sources.sigl_eruptions().index
        events = covered_events(pd.Index(dates).to_numpy(), years, np.isfinite(values))
        epochs = superposed_epochs(values, years, events, settings.detrend)
        smooth = lowess(values - np.nan_to_num(mean_over(values, reference)), settings.smoothing)
        return xr.Dataset(
            {
                "temperature": variable("year", smooth, f"Northern temperature against {against}", "K"),
                "epochs": variable("lag", epochs, "Temperature after eruptions", "K"),
                "cooling": variable((), peak_cooling(epochs), "Cooling in years 0 and 1", "K"),
                "eruptions": variable((), len(events), "Eruptions"),
                "listed_eruptions": variable((), len(dates), "Eruptions in the forcing, covered or not"),
                "amplitude": variable(
                    (), amplitude(values, years, periods), f"Amplitude, {scores.change_in_words(periods)}", "K"
                ),
                "correlation": variable((), correlation(values, median), "Correlation with this reconstruction"),
            },
            {"year": years, "lag": LAGS},
        )

    result = along("series", {name: describe(name, values) for name, values in series.items()})
    level, target = np.nan_to_num(mean_over(median, reference)), made.targets[0]
    shortfall = result.cooling.sel(series=list(FORCING_OF)).mean() - result.cooling.sel(series=OURS)
    result.update(prediction_band(made.members - level, ensemble_error(own, files, True), settings.smoothing, OURS))
    caveats = [*scores.convergence_caveats(made, "north"), *why_withheld(years, result)]
    compared = first_to_last(years[np.isfinite(median + series[PUBLISHED])])
    result = result.assign(
        instrumental=variable("year", lowess(target - level, settings.smoothing), "Instrumental record", "K"),
        published_r=number(
            float(result.correlation.sel(series=PUBLISHED)),
            "r with N-TREND",
            "1",
            "With Wilson et al. (2016), yearly.",
            place="north",
            years=compared,
            withheld="These years hold too little of the published series.",
        ),
        early_re=scores.early_re(made, settings.verification, "north"),
        warming=scores.amplitude_numbers(made, periods, "north")["amplitude"],
        missing_cooling=number(
            float(shortfall),
            "Cooling short of models",
            "K",
            "The two models' volcanic cooling less the proxies'.",
            place="north",
            years=first_to_last(years[made.covered]),
            withheld=scores.NO_ERUPTION,
        ),
    )
    notes = [
        *made.notes,
        "The published N-TREND series is for summer over land, which varies more than the annual mean.",
    ]
    result = result.transpose("year", ...).assign_attrs(reference_years=against)
    return finish(result, settings, files, "temperature", notes, caveats, real=True)

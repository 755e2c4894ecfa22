"""What the page asks before a run: what the data allows, and what was understood of each file."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.cache import storing_in
from core.data.catalogue import catalogue
from core.data.wording import counted, listed
from core.errors import ClimLensError
from core.files import Files
from core.pollen import uploads
from core.pollen.climate import VARIABLES
from core.pollen.experiment import Experiment, automatic_components
from core.pollen.resampling import choose_scheme
from core.pollen.settings import Settings
from core.pollen.transfer import USUAL_FREQUENCY
from core.study import Options, Reading


def _at_hand(experiment: Experiment) -> bool:
    """False if the data would first have to be downloaded."""
    needed = {"iberia": ["smpds", "iberia"], "yours": [] if experiment.own_training else ["smpds"]}
    return all(catalogue()[name].on_disk for name in needed.get(experiment.settings.data, []))


def options(settings: Settings, files: Files) -> Options:
    experiment = Experiment(settings, files)
    choices = {} if experiment.own_training else {"variable": {name: about.title for name, about in VARIABLES.items()}}
    automatic: dict[str, object] = (
        {"frequency": USUAL_FREQUENCY[settings.method]} if settings.applies("frequency") else {}
    )
    bounds = {}
    with storing_in(files.store), suppress(ClimLensError):  # whatever is wrong, the run will say so
        if experiment.own_training:
            choices["variable"] = {name: name for name in experiment.variables}
        automatic["variable"] = experiment.variables[0]
        automatic["components"] = automatic_components(experiment.variable, settings.method, experiment.own_training)
        if _at_hand(experiment):
            automatic["bin_width"], bounds["bin_width"] = experiment.automatic_bin_width, experiment.bin_width_bounds
            automatic["scheme"] = choose_scheme(settings.replace(scheme=None), experiment.training).name
            choices["site"] = experiment.cores
            automatic["site"] = experiment.varied(site=None).core
            if settings.site:  # which may name a site, and stand for its fullest core
                chosen = experiment.core
                choices["site"] = {
                    settings.site if core == chosen else core: label for core, label in choices["site"].items()
                }
    return Options(choices, bounds, automatic)


def _fossil_readings(experiment: Experiment) -> list[Reading]:
    taxa: tuple[str, ...] = ()
    with suppress(ClimLensError):  # the training set may be still to come
        taxa = experiment.training.taxa if _at_hand(experiment) else ()
    found = [parsed.reading for parsed in uploads.parse_fossil(experiment.settings, experiment.files, taxa)]
    if not taxa:
        return found
    matched = experiment.matched
    matches = dict(zip(matched.original.taxa, matched.matches, strict=True))
    for index, reading in enumerate(found):
        own = {name: matches[name] for name in reading.roles if name in matches}
        lost = [name for name, match in own.items() if not match.target]
        renamed = {name: f"taxon, as {match.target}" for name, match in own.items() if match.target not in ("", name)}
        found[index] = replace(
            reading,
            facts=[*reading.facts, f"{len(own) - len(lost)} of {len(own)} taxa match the training set"],
            roles={**reading.roles, **renamed, **dict.fromkeys(lost, "taxon, unmatched")},
            left_out=[*reading.left_out, *[f"{listed(lost)}: unmatched"] * bool(lost)],
        )
    share = f"Unmatched taxa make up {np.nanmean(matched.lost):.1%} of the fossil samples"
    return [replace(found[0], facts=[*found[0].facts, share]), *found[1:]]


def readings(settings: Settings, files: Files) -> list[Reading]:
    found = []
    with storing_in(files.store):
        if "training" in files:
            found.append(uploads.parse_training(settings, files).reading)
        if "climate" in files:
            found.append(uploads.read_climate(uploads.climate_grid(files), settings.variable)[2])
        if "fossil" in files:
            found += _fossil_readings(Experiment(settings.replace(data="yours"), files))
        if "mapping" in files:
            table, _, targets = uploads.mapping_pairs(files)
            facts = [f"{counted(len(targets), 'name')}, {targets.count('')} of them to be left out"]
            found.append(Reading(table.name, facts, left_out=table.left_out))
        if "overlay" in files:
            found.append(uploads.read_overlay(files)[1])
    return found

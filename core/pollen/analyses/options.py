"""What the chosen data allows."""

from contextlib import suppress

from core.data.wording import name_key
from core.errors import ClimLensError
from core.files import Files
from core.pollen.analyses.diagram import MOST_TAXA, by_abundance
from core.pollen.analyses.experiment import Experiment
from core.pollen.data.common_names import with_common_name
from core.pollen.data.taxa import by_key
from core.pollen.methods.climate import VARIABLES
from core.pollen.methods.transfer import USUAL_FREQUENCY, bin_width_bounds
from core.pollen.settings import Settings
from core.runtime.cache import storing_in
from core.study import Options


def _diagram_choices(experiment: Experiment) -> dict[str, str]:
    """The core's commonest taxa, and any that are already chosen."""
    fossil = experiment.original
    commonest = by_abundance(fossil.where(fossil["core"] == experiment.core))[:MOST_TAXA]
    known = by_key(fossil.taxa)
    chosen = [name for name in experiment.settings.diagram_taxa if name_key(name) in known]
    return {name: with_common_name(name) for name in [*(fossil.taxa[at] for at in commonest), *chosen]}


def options(settings: Settings, files: Files) -> Options:
    experiment = Experiment(settings, files)
    choices = {} if experiment.own_training else {"variable": {name: about.title for name, about in VARIABLES.items()}}
    automatic: dict[str, object] = (
        {"frequency": USUAL_FREQUENCY[settings.method]} if settings.applies("frequency") else {}
    )
    bounds, incomplete = {}, False
    with storing_in(files.store), suppress(ClimLensError):  # whatever is wrong, the run will say so
        if experiment.own_training:
            choices["variable"] = {name: name for name in experiment.variables}
        automatic["variable"] = experiment.variables[0]
        unset = experiment.varied(components=None)
        # Neither a download nor a cross-validation is waited for here.
        chooses_later = unset.validates_components and not (experiment.at_hand and unset.components_validated)
        incomplete = not experiment.at_hand or (chooses_later and settings.components is None)
        if settings.applies("components") and not chooses_later:
            automatic["components"] = unset.automatic_components
        if experiment.at_hand:
            automatic["bin_width"] = experiment.automatic_bin_width
            bounds["bin_width"] = bin_width_bounds(experiment.observed)
            automatic["scheme"] = experiment.varied(scheme=None).scheme.name
            choices["accept_matches"] = {name: f"{name} as {to}" for name, to in experiment.suggestions.items()}
            choices["site"] = experiment.cores
            automatic["site"] = experiment.varied(site=None).core
            choices["diagram_taxa"] = _diagram_choices(experiment)
            if settings.site:  # which may name a site, and stand for its fullest core
                chosen = experiment.core
                choices["site"] = {
                    settings.site if core == chosen else core: label for core, label in choices["site"].items()
                }
    return Options(choices, bounds, automatic, incomplete=incomplete)

"""From settings and files to the training set, the recipe, the fossil samples and their reconstruction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray
from core.data.catalogue import catalogue
from core.data.limits import is_upload
from core.data.wording import listed, name_key
from core.errors import ClimLensError, SettingError
from core.files import Files
from core.pollen.analyses import stages
from core.pollen.analyses.drafts import Draft
from core.pollen.analyses.fossils import fossil_samples, matched_samples, name_matches, own_cores
from core.pollen.analyses.subsets import is_limited, limited
from core.pollen.data import simulated, sources, uploads
from core.pollen.data.age_models import fossil_depth_unit
from core.pollen.data.taxa import Matched, by_key
from core.pollen.methods.analogues import analogue_mean
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.chronology import AgeModel
from core.pollen.methods.climate import ALPHA_LIMIT, VARIABLES, Quantity
from core.pollen.methods.millennia import Sites
from core.pollen.methods.resampling import MOST_SITE_FITS, Scheme, choose_scheme
from core.pollen.methods.transfer import FEWEST_SITES, FitRecipe, automatic_bin_width, choose_recipe
from core.pollen.settings import PER_VARIABLE, Settings
from core.results import analysis
from core.runtime.cache import Stage, stage
from core.runtime.jobs import is_previewed, preview
from core.study import Analysis

Result = TypeVar("Result")

PAPER_BIN_WIDTHS = {"alpha": 0.002, "MTCO": 0.02, "MTWA": 0.02}
PAPER_COMPONENTS = {"fxtwapls2": {"alpha": 3, "MTCO": 4, "MTWA": 4}, "fxtwapls1": {"alpha": 3, "MTCO": 4, "MTWA": 2}}
UNVALIDATED_COMPONENTS = 2


def own_training(settings: Settings, files: Files) -> bool:
    return settings.data == "yours" and ("training" in files or "climate" in files)


def training_set(settings: Settings, files: Files) -> Assemblages:
    if own_training(settings, files):
        return uploads.read_training(settings, files)
    return simulated.modern_world(settings) if settings.data == "simulated" else sources.smpds()


def choose_variable(settings: Settings, names: list[str]) -> str:
    if settings.variable is None or settings.variable in names:
        return settings.variable or names[0]
    if found := by_key(names).get(name_key(settings.variable)):
        return found
    raise SettingError("variable", f"the training set has no {settings.variable!r}. It has: {listed(names, 20)}.")


@stage()
def _where_observed(training: Assemblages, variable: str) -> Assemblages:
    known = np.isfinite(training.observed(variable))
    return training.where(known).noting(f"{(~known).sum()} training samples have no {variable} and are left out.")


def _observed_only(training: Assemblages, variable: str) -> Assemblages:
    known = np.isfinite(training.observed(variable))
    if known.sum() < FEWEST_SITES or np.ptp(training.observed(variable)[known]) == 0:
        raise SettingError(
            "variable", f"{variable} must be known at {FEWEST_SITES} sites or more, and differ among them."
        )
    return training if known.all() else _where_observed(training, variable)


_sites = stage()(Sites.of)


_km_to_nearest = stage()(Assemblages.km_to_nearest)


@stage()
def _core_labels(fossil: Assemblages) -> dict[str, str]:
    pairs = fossil.samples[["site", "core"]].drop_duplicates("core").sort_values(["site", "core"])
    return {core: site if core == site else f"{site} ({core})" for site, core in pairs.to_numpy().tolist()}


@dataclass(frozen=True, eq=False)
class Experiment:
    """One request's way to the cached stages. Nothing is read until it is asked for."""

    settings: Settings
    files: Files
    draft: Draft | None = None

    def varied(self, **changes: object) -> "Experiment":
        return replace(self, settings=self.settings.replace(**changes))

    def with_variable(self, name: str) -> "Experiment":
        """What was chosen for this variable, such as its bin width, is automatic for another."""
        return self if name == self.variable else self.varied(variable=name, **dict.fromkeys(PER_VARIABLE))

    def with_method(self, name: str) -> "Experiment":
        return self if name == self.settings.method else self.varied(method=name, components=None, frequency=None)

    @property
    def own_training(self) -> bool:
        return own_training(self.settings, self.files)

    @property
    def at_hand(self) -> bool:
        """False if the data would first have to be downloaded."""
        needed = {"iberia": ["smpds", "iberia"], "yours": [] if self.own_training else ["smpds"]}
        return all(catalogue()[name].on_disk for name in needed.get(self.settings.data, []))

    @property
    def has_fossil(self) -> bool:
        return self.settings.data != "yours" or "fossil" in self.files

    @cached_property
    def variables(self) -> list[str]:
        return list(training_set(self.settings, self.files).climate if self.own_training else VARIABLES)

    @cached_property
    def variable(self) -> str:
        return choose_variable(self.settings, self.variables)

    def quantity(self, name: str | None = None) -> Quantity:
        name = name or self.variable
        return Quantity(name, name, "1") if self.own_training else VARIABLES[name]

    @property
    def papers_training(self) -> bool:
        """Whether the training set is the paper's or its simulated stand-in, whole, so that its choices apply."""
        return not (self.own_training or is_limited(self.settings))

    @cached_property
    def whole_training(self) -> Assemblages:
        return _observed_only(training_set(self.settings, self.files), self.variable)

    @cached_property
    def training(self) -> Assemblages:
        if not is_limited(self.settings):
            return self.whole_training
        cores = self.every_fossil_sample if self.settings.train_within else None
        return limited(self.settings, self.whole_training, self.variable, cores)

    @property
    def observed(self) -> FloatArray:
        return self.training.observed(self.variable)

    @property
    def automatic_bin_width(self) -> float:
        on_smpds = self.settings.data != "simulated" and self.papers_training
        return PAPER_BIN_WIDTHS[self.variable] if on_smpds else automatic_bin_width(self.observed)

    @property
    def validates_components(self) -> bool:
        """Whether cross-validation chooses their number, which the paper did only for its own training set."""
        settings = self.settings
        automatic = settings.applies("components") and settings.components is None
        return automatic and settings.validate_components and not self.papers_training

    @property
    def is_provisional(self) -> bool:
        return bool(self.draft and self.draft.short_cuts)

    def _has_folds(self, recipe: FitRecipe) -> bool:
        return stages.folds.is_ready(self.training, recipe.tabled, self.scheme, None)

    @property
    def components_validated(self) -> bool:
        """Whether the cross-validation that chooses their number has been made."""
        return self._has_folds(self.base_recipe)

    def _folds_afforded(self, recipe: FitRecipe) -> int | None:
        """How many training samples a draft can test, or None for all."""
        if not self.draft or self._has_folds(recipe):
            return None
        wanted = self.scheme.folds or len(self.training)
        fits = self.draft.fits(self.training, wanted)
        return None if fits == wanted or (fits and self.scheme.folds) else fits  # any sample needs every random fold

    def _validated(self, recipe: FitRecipe, count: int | None = None) -> xr.Dataset:
        settings = self.settings
        return stages.cross_validation(self.training, recipe, self.scheme, count, settings.permutations, settings.seed)

    def resampled(self, step: Stage[..., Result], *arguments: Any, count: int, of: str) -> Result:
        """`step` with `count` draws as its last argument; in a draft, perhaps with only the first few."""
        if self.draft and not step.is_ready(*arguments, count):
            if (fewer := self.draft.draws(self.training, count)) < count:
                self.draft.short_cuts.append(f"{fewer} of the {count} {of} are done")
            count = fewer
        return step(*arguments, count)

    @cached_property
    def base_recipe(self) -> FitRecipe:
        """With one component, for what does not depend on their number."""
        settings = self.settings
        width = settings.bin_width or self.automatic_bin_width
        return choose_recipe(
            self.variable,
            self.observed,
            settings.method,
            1,
            width,
            settings.frequency,
            settings.analogues,
            settings.weight_analogues,
        )

    @property
    def automatic_components(self) -> int:
        if self.validates_components:
            # A sample of the folds is too small for the test, and would nearly always choose one.
            if self.draft and self._folds_afforded(self.base_recipe) is not None:
                self.draft.short_cuts.append(
                    f"{UNVALIDATED_COMPONENTS} components are used until cross-validation has chosen their number"
                )
                return UNVALIDATED_COMPONENTS
            return max(int(self._validated(self.base_recipe).justified_components), 1)
        if not self.papers_training:
            return UNVALIDATED_COMPONENTS
        # The paper gives none for the other methods, which take those of its first version.
        return PAPER_COMPONENTS.get(self.settings.method, PAPER_COMPONENTS["fxtwapls1"])[self.variable]

    @cached_property
    def recipe(self) -> FitRecipe:
        if not self.settings.applies("components"):
            return self.base_recipe
        return self.base_recipe._replace(components=self.settings.components or self.automatic_components)

    @cached_property
    def tested(self) -> int | None:
        """How many training samples the cross-validation tests: None for all, and in a draft perhaps few or none."""
        count = self._folds_afforded(self.recipe)
        if self.draft and count is not None:
            done = f"the errors come from {count} of the {len(self.training)} training samples"
            self.draft.short_cuts.append(done if count else "the errors are still being computed")
        return count

    @property
    def cross_validation(self) -> xr.Dataset:
        return self._validated(self.recipe, self.tested)

    @cached_property
    def scheme(self) -> Scheme:
        settings = self.settings
        options = settings.radius, settings.similarity, settings.folds, settings.seed
        scheme = choose_scheme(self.training, settings.scheme, *options)
        if scheme.name != "k-fold" and len(self.training) > MOST_SITE_FITS and is_upload(self.files.one("training")):
            raise SettingError(
                "scheme",
                f"a fit for each of {len(self.training):,} samples is too much for a shared server, which allows "
                f"{MOST_SITE_FITS:,}. Choose random folds, or use the command line.",
            )
        return scheme

    @cached_property
    def original(self) -> Assemblages:
        """The fossil samples on their own taxa."""
        return fossil_samples(self.settings, self.files, self.whole_training.taxa)

    @property
    def depth_unit(self) -> str:
        if self.settings.data != "yours":
            return "cm"
        return fossil_depth_unit(uploads.read_fossil(self.settings, self.files, self.whole_training.taxa)[1])

    @property
    def age_models(self) -> dict[str, AgeModel]:
        """By core, at its samples."""
        return own_cores(self.settings, self.files, self.whole_training.taxa)[1] if "ages" in self.files else {}

    @property
    def suggestions(self) -> dict[str, str]:
        """A training taxon for each unmatched fossil one that looks misspelt, whether it is accepted or not."""
        return name_matches(self.settings, self.files, self.original, self.whole_training.taxa).suggestions

    @property
    def every_fossil_sample(self) -> Assemblages:
        """However well it is dated: what says where the cores are."""
        return fossil_samples(self.settings.replace(age_filter="none"), self.files, self.whole_training.taxa)

    @cached_property
    def matched(self) -> Matched:
        return matched_samples(self.settings, self.files, self.original, self.whole_training.taxa)

    @property
    def fossil(self) -> Assemblages:
        return self.matched.samples

    @cached_property
    def lost(self) -> FloatArray:
        """Each fossil sample's share in taxa that are unmatched, or that no training sample holds."""
        unseen = self.fossil.shares @ (self.training.occurrences == 0)
        return self.matched.lost + (1 - self.matched.lost) * unseen

    @property
    def sites(self) -> Sites:
        return _sites(self.fossil, self.open_bins)

    @property
    def open_bins(self) -> bool:
        """The paper's own data is binned as the authors did it, so that their counts and Table 4 come out."""
        return self.settings.data == "iberia"

    @property
    def cores(self) -> dict[str, str]:
        """Each core's name, and a label that has its site's too."""
        return _core_labels(self.fossil)

    @property
    def core(self) -> str:
        """The chosen core. A site's name stands for its fullest one."""
        samples, wanted = self.fossil.samples, self.settings.site
        for among in (samples.core == wanted, (samples.site == wanted) | (wanted is None)):
            if among.any():
                return str(samples.core[among].value_counts().idxmax())
        raise SettingError("site", f"there is no core {wanted!r}. There are: {listed(self.cores)}.")

    @cached_property
    def estimates(self) -> FloatArray:
        if self.settings.method == "mat":  # the flags have searched for the analogues already
            return self.analogue_estimates
        return stages.estimates(self.training, self.recipe, self.fossil)

    @cached_property
    def kept(self) -> BoolArray:
        """The samples with a usable estimate. An impossible α rules a sample out for all three variables."""
        kept = np.isfinite(self.estimates)
        if self.settings.limit_alpha and not self.own_training:
            alpha = self.with_variable("alpha").estimates
            kept &= (alpha >= 0) & (alpha <= ALPHA_LIMIT)
        return kept

    @cached_property
    def anomalies(self) -> FloatArray:
        return self.sites.anomalies(self.estimates, self.kept)

    @property
    def truth(self) -> FloatArray | None:
        return self.fossil.observed(self.variable) if self.settings.data == "simulated" else None

    @property
    def closest(self) -> xr.Dataset:
        """The `row` and `distance` of each fossil sample's analogues, and the `limit` of a close one."""
        return stages.closest(self.training, self.fossil, self.settings.analogues)

    @property
    def analogue_estimates(self) -> FloatArray:
        return analogue_mean(
            self.observed, self.closest.row.values, self.closest.distance.values, self.settings.weight_analogues
        )

    @property
    def km_to_training(self) -> FloatArray:
        return _km_to_nearest(self.fossil, self.training)

    def notes(self, fossil: bool = True) -> list[str]:
        notes = list(self.training.notes)
        if self.settings.data == "yours" and not self.own_training:
            notes.append("No training set was given, so the transfer function is trained on SMPDS modern pollen.")
        if self.own_training and self.settings.variable is None and len(self.variables) > 1:
            notes.append(f"No variable was chosen, so the first is used: {self.variable}.")
        if fossil and self.settings.data == "yours":
            notes += self.fossil.notes
            reasons = [match.reason for match in self.matched.matches]
            if synonyms := reasons.count("synonym"):
                notes.append(f"Fossil taxa matched through synonyms: {synonyms}. The analysis 'taxa' lists them.")
            if lost := [
                name for name, match in zip(self.original.taxa, self.matched.matches, strict=True) if not match.target
            ]:
                share = np.nanmean(self.matched.lost)
                notes.append(f"Unmatched fossil taxa are not used ({share:.1%} of the count): {listed(lost, 5)}.")
        return notes


def drafted(*budgets: int) -> Callable[[Callable[[Experiment], xr.Dataset]], Analysis]:
    """Make an analysis of a function of the experiment. Whoever watches it gets a draft for each budget first."""

    def decorate(build: Callable[[Experiment], xr.Dataset]) -> Analysis:
        @wraps(build, ("__module__", "__name__", "__qualname__", "__doc__"))
        def run(settings: Settings, files: Files) -> xr.Dataset:
            shown = ""
            with suppress(ClimLensError):  # perhaps for a short cut's sake; if not, the whole run raises it again
                for budget in budgets * is_previewed():
                    experiment = Experiment(settings, files, Draft(budget))
                    result = build(experiment)
                    if not experiment.is_provisional:
                        return result
                    if result.attrs["caveats"] != shown:
                        shown = result.attrs["caveats"]
                        preview(result.copy)
            return build(Experiment(settings, files))

        del run.__wrapped__  # whose signature is not the analysis's
        return analysis(run)

    return decorate

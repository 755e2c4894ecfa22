"""Drafts of a result, which take short cuts through the slow steps, to be shown while those are computed."""

from dataclasses import dataclass, field

from core.pollen.methods.assemblages import Assemblages

# What a draft may spend on each slow step, in fits times training samples: none, about 0.25 s of CPU, and 1.5 s.
AT_ONCE, ROUGH, CLOSER = 0, 400_000, 2_400_000
FIT_OVERHEAD = 1000  # what any fit costs, in samples
FEWEST_FITS, MOST_DRAWS = 20, 99


@dataclass(frozen=True, eq=False)
class Draft:
    budget: int
    short_cuts: list[str] = field(default_factory=list)  # in words; with none, the draft is the result itself

    def fits(self, training: Assemblages, wanted: int) -> int:
        """How many of the fits `wanted` to make: all, if they cost little more than a sample of them would."""
        cost, budget = len(training) + FIT_OVERHEAD, self.budget
        if wanted * cost <= max(2 * budget, ROUGH):
            return wanted
        return budget and min(max(budget // cost, FEWEST_FITS), wanted)

    def draws(self, training: Assemblages, wanted: int) -> int:
        """Likewise for a bootstrap or a test, of which a few draws give a fair idea."""
        fits = Draft(ROUGH).fits(training, wanted)
        return wanted if fits == wanted else min(fits, MOST_DRAWS)

    @property
    def caveat(self) -> str:
        return f"Provisional: {'; '.join(dict.fromkeys(self.short_cuts))}."

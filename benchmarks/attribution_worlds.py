"""Both networks and regression in simulated worlds, by bias and coverage: `python -m benchmarks.attribution_worlds`."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from core.attribution import Files, Settings, warming
from core.attribution.analyses.experiment import Experiment

PERIODS = {"2002-2011": (2002, 2011), "2011": (2011, 2011)}
# Worlds 0 to 29 were looked at while the linear path was designed; none of these was.
KINDS: dict[str, tuple[int, dict[str, Any]]] = {
    "Straight": (2000, {}),
    "Straight, `redness=0.8`": (2100, {"redness": 0.8}),
    "Steepening, `curvature=0.5`": (2200, {"curvature": 0.5}),
    "Flattening, `curvature=-0.5`": (2300, {"curvature": -0.5}),
    "A station, `noise=0.7`": (2400, {"noise": 0.7}),
    "60 years, `years=1952:2011`": (2500, {"years": "1952:2011"}),
    "A station's 60 years": (2600, {"noise": 0.7, "years": "1952:2011"}),
}
WORLDS_OF_A_KIND = 50
MANY_WORLDS: list[dict[str, Any]] = [{"noise": 0.7}, {"noise": 0.7, "years": "1952:2011"}, {"redness": 0.9}]


def errors_in_worlds(worlds: Iterable[int], **changes: Any) -> pd.DataFrame:
    """For each world, period and approach: the error of the attributed warming, and its 90% interval."""
    rows = []
    for world in worlds:
        for name, period in PERIODS.items():
            result = warming(Settings(data="simulated", world=world, seed=world, period=period, **changes))
            truth = result.true_attributed.item()
            estimates = (result[name].values for name in ("approach", "approach_low", "approach_best", "approach_high"))
            for approach, low, best, high in zip(*estimates, strict=True):
                rows.append((name, str(approach), best - truth, low <= truth <= high, high - low))
    return pd.DataFrame(rows, columns=["period", "approach", "error", "covered", "width"])


def regression_coverage(worlds: Iterable[int], **changes: Any) -> float:
    """The share of worlds whose truth for 2002-2011 is in regression's interval, which is cheap enough for many."""
    held = []
    for world in worlds:
        experiment = Experiment.of(Settings(data="simulated", world=world, seed=world, **changes), Files())
        low, _, high = experiment.attribution(None).mean
        truth = experiment.true_effect()
        assert truth is not None
        held.append(low <= truth[experiment.period].mean() <= high)
    return sum(held) / len(held)


def main() -> None:
    print("| World | Approach | " + " | ".join(f"{name}: bias | RMSE | held" for name in PERIODS) + " |")
    for kind, (first, changes) in KINDS.items():
        found = errors_in_worlds(range(first, first + WORLDS_OF_A_KIND), members=2, **changes)
        for approach, rows in found.groupby("approach", sort=False):
            cells = [
                f"{each.error.mean():+.3f} | {(each.error**2).mean() ** 0.5:.3f} | {each.covered.mean():.0%}"
                for _, each in rows.groupby("period", sort=False)
            ]
            print(f"| {kind} | {approach} | {' | '.join(cells)} |", flush=True)
    for changes in MANY_WORLDS:
        print(f"Regression, 400 worlds with {changes}: {regression_coverage(range(5000, 5400), **changes):.0%} held")


if __name__ == "__main__":
    main()

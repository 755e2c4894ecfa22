"""A paper's quantitative claims, and how each is judged."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from statistics import median_low
from typing import Any, Literal

import xarray as xr

from core.errors import MissingData

REPRODUCED = "reproduced"  # on the paper's own data, or its direct equivalent
CONSISTENT = "consistent"  # on substitute data
NOT_REPRODUCED = "not reproduced"
NOT_TESTABLE = "not testable on the data at hand"
VERDICTS = (REPRODUCED, CONSISTENT, NOT_REPRODUCED, NOT_TESTABLE)

ScorecardRow = dict[str, str | None]


@dataclass(frozen=True)
class StricterTest:
    """A test beyond the paper's own. It fills the column "holds up", and never changes the verdict."""

    criterion: str
    measure: Callable[[xr.Dataset], Any]
    holds: Callable[[Any], bool]
    shown: str = "{:.3g}"
    result: Callable[..., xr.Dataset] | None = None  # if not the claim's own; it is given the claim's seeds


@dataclass(frozen=True)
class Claim:
    text: str
    paper: str  # the paper's figure, with its unit
    criterion: str  # the paper's own test and its tolerance, or why no data here can test the claim
    result: Callable[..., xr.Dataset] | None = None  # called with each of `seeds`, or once with no argument
    measure: Callable[[xr.Dataset], Any] = str
    holds: Callable[[Any], bool] | None = None  # None shows our figure without judging it
    shown: str = "{:.3g}"  # format of what `measure` returns
    _: KW_ONLY
    # A sentence on what stands in for the paper's data, which may depend on the result. A pass is then "consistent".
    substitute: str | Callable[[xr.Dataset], str] = ""
    seeds: Sequence[int] = ()  # for a result that depends on chance; most of them have to pass
    stricter: StricterTest | None = None
    kind: Literal["claim", "input"] = "claim"  # a check of the paper's inputs is listed apart, and not counted


def near(expected: float, tolerance: float) -> Callable[[float], bool]:
    return lambda value: abs(value - expected) <= tolerance


def scalars(*names: str) -> Callable[[xr.Dataset], Any]:
    """A measure: the value of one of a result's variables, or a tuple of several."""
    return lambda result: result[names[0]].item() if len(names) == 1 else tuple(result[name].item() for name in names)


def judge(study: str, claim: Claim) -> ScorecardRow:
    """One row of the scorecard, computed now. Only real data can support or refute a paper."""
    ours, data, verdict, holds_up = None, "none", NOT_TESTABLE, None
    try:
        if claim.result:
            results = _results(claim.result, claim.seeds)
            passed, ours = _apply(claim, results)
            substitute = claim.substitute(results[0]) if callable(claim.substitute) else claim.substitute
            data = ". ".join(filter(None, [_data_used(results[0]), substitute]))
            if claim.holds and results[0].attrs["data_kind"] == "real":
                verdict = (CONSISTENT if substitute else REPRODUCED) if passed else NOT_REPRODUCED
                holds_up = _holds_up(claim.stricter, claim.seeds, results) if claim.stricter else None
    except MissingData as missing:
        data = str(missing)
    return {
        "study": study,
        "claim": claim.text,
        "paper": claim.paper,
        "ours": ours,
        "data": data,
        "verdict": verdict,
        "criterion": claim.criterion,
        "holds_up": holds_up,
        "kind": claim.kind,
    }


def _results(compute: Callable[..., xr.Dataset], seeds: Sequence[int]) -> list[xr.Dataset]:
    return [compute(seed) for seed in seeds] or [compute()]


def _apply(test: Claim | StricterTest, results: Sequence[xr.Dataset]) -> tuple[bool, str]:
    """Whether most of the results pass, and their median figure as text."""
    values = [test.measure(result) for result in results]
    passes = sum(bool(test.holds(value)) for value in values) if test.holds else 0
    is_several = isinstance(values[0], tuple | list)
    shown = test.shown.format(tuple(map(median_low, zip(*values, strict=True))) if is_several else median_low(values))
    if len(values) > 1:
        shown += f" (median of {len(values)} seeds" + (f"; passes with {passes})" if test.holds else ")")
    return 2 * passes > len(values), shown


def _holds_up(test: StricterTest, seeds: Sequence[int], results: Sequence[xr.Dataset]) -> str:
    try:
        passed, shown = _apply(test, _results(test.result, seeds) if test.result else results)
    except MissingData as missing:
        return f"Not tested. {missing}"
    return f"{'Yes' if passed else 'No'}: {shown}. {test.criterion}"


def _data_used(result: xr.Dataset) -> str:
    kind = result.attrs["data_kind"]
    sources = [line.split(" [") for line in result.attrs["references"].splitlines()]
    return f"{kind}: " + "; ".join(title for title, rest, *_ in sources if rest.startswith(kind))

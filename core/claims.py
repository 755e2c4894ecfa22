"""A paper's quantitative claims, and how each is judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import xarray as xr

from core.errors import MissingData

REPRODUCED, NOT_REPRODUCED, NOT_TESTABLE = "reproduced", "not reproduced", "not testable on the data at hand"


@dataclass(frozen=True)
class Claim:
    text: str
    paper: str  # the paper's figure, with its unit
    criterion: str  # the tolerance and where it comes from, or why no data here can test the claim
    result: Callable[[], xr.Dataset] | None = None
    measure: Callable[[xr.Dataset], Any] = str
    holds: Callable[[Any], bool] = bool
    shown: str = "{:.3g}"  # format of what `measure` returns


def near(expected: float, tolerance: float) -> Callable[[float], bool]:
    return lambda value: abs(value - expected) <= tolerance


def scalars(*names: str) -> Callable[[xr.Dataset], Any]:
    """A measure: the value of one of a result's variables, or a tuple of several."""
    return lambda result: result[names[0]].item() if len(names) == 1 else tuple(result[name].item() for name in names)


def judge(study: str, claim: Claim) -> dict[str, str | None]:
    """One row of the scorecard, computed now. Only real data can reproduce or refute a paper."""
    ours, data, verdict = None, "none", NOT_TESTABLE
    try:
        if claim.result:
            result = claim.result()
            value = claim.measure(result)
            ours = claim.shown.format(value)
            sources = [line.split(" [") for line in result.attrs["references"].splitlines()]
            kind = result.attrs["data_kind"]
            data = f"{kind}: " + "; ".join(title for title, rest, *_ in sources if rest.startswith(kind))
            if kind == "real":
                verdict = REPRODUCED if claim.holds(value) else NOT_REPRODUCED
    except MissingData as missing:
        data = str(missing)
    row = {"study": study, "claim": claim.text, "paper": claim.paper, "ours": ours, "data": data, "verdict": verdict}
    return row | {"criterion": claim.criterion}

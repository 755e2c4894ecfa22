"""How much of the truth the bands of a reconstruction hold: `python -m benchmarks.pseudoproxy_coverage`.

The band's formula was chosen on runs 1 to 6 of the built-in millennium with seeds 0 to 5, so none of those is here.
"""

from typing import Any

import numpy as np

from core.pseudoproxy import Settings, run

FIRST_SEED = 100
ALL_RUNS, SOME_RUNS = range(1, 15), (1, 4, 7, 10, 11, 14)
ONE_NETWORK = {"members": 1, "sampling": False}  # as with real proxies, no ensemble averages the noise away
CASES: dict[str, tuple[dict[str, Any], Any]] = {
    "Default millennium, 20 members": ({"members": 20}, ALL_RUNS),
    "Built-in millennium, 20 members": ({"data": "simulated", "members": 20}, range(7, 15)),
    "Default millennium, one network": (ONE_NETWORK, ALL_RUNS),
    "The same, perfect proxies": (ONE_NETWORK | {"noise": "none"}, ALL_RUNS),
    "The same, SNR 0.5 and redness 0.7": (ONE_NETWORK | {"snr": 0.5, "redness": 0.7}, ALL_RUNS),
    "The same, assimilation": (ONE_NETWORK | {"method": "da"}, ALL_RUNS),
    "The same, PaiCo": (ONE_NETWORK | {"method": "paico"}, SOME_RUNS),
    "The same, BHM": (ONE_NETWORK | {"method": "bhm", "sweeps": 250}, SOME_RUNS),
    "iCESM, one network": (ONE_NETWORK | {"data": "icesm", "network": "real"}, (1,) * 10),
}


def main() -> None:
    print("| Case | Hemisphere | Yearly | Smoothed | Smoothed, worst run | Years with a band |\n" + "|---" * 6 + "|")
    for title, (changes, runs) in CASES.items():
        results = [run(Settings(simulation=number, seed=FIRST_SEED + at, **changes)) for at, number in enumerate(runs)]
        for side in results[0].attrs["hemispheres"].split():
            yearly, smoothed = ([each[f"{kind}coverage_{side}"] for each in results] for kind in ("", "smooth_"))
            lows = [each.low.sel(hemisphere=side) if "hemisphere" in each.dims else each.low for each in results]
            shares = np.nanmean(yearly), np.nanmean(smoothed), np.nanmin(smoothed), 100 * np.isfinite(lows).mean()
            print(f"| {title} | {side} | " + " | ".join(f"{share:.0f}%" for share in shares) + " |", flush=True)


if __name__ == "__main__":
    main()

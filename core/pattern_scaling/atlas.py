"""The regional tables of the IPCC Interactive Atlas."""

import pandas as pd


def annual_means(monthly: pd.DataFrame) -> pd.DataFrame:
    """Plain means of the complete years in rows indexed by year: the tables name no calendar to weight months by."""
    years = monthly.groupby(level=0)
    return years.mean().where(years.count() == 12).dropna(how="all").rename_axis("year")

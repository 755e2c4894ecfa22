"""Where ClimLens keeps things."""

import os
from pathlib import Path

from platformdirs import user_cache_path

ASSETS = Path(__file__).parent.parent / "assets"


def cache_folder() -> Path:
    """Derived results, which can always be computed again."""
    return Path(os.environ.get("CLIMLENS_CACHE") or user_cache_path("climlens"))


def download_folder() -> Path:
    """Catalogue data, byte for byte as published. May be read-only."""
    return Path(os.environ.get("CLIMLENS_DATA") or user_cache_path("climlens") / "data")

from contextlib import suppress

import pytest

from core.errors import MissingData


@pytest.fixture(scope="session")
def smpds_cached():
    """Beneath an upload nothing is cached for others, so each answer about a core would parse SMPDS again."""
    from core.pollen.data.sources import smpds

    with suppress(MissingData):
        smpds()

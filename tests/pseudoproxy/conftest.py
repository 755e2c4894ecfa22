import pytest


@pytest.fixture
def one_trial(monkeypatch):
    """Next site at a quarter of its cost, for tests that do not read its numbers."""
    monkeypatch.setattr("core.pseudoproxy.analyses.next_site.TRIALS", 1)

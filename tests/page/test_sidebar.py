"""A tab and its sidebar's folded parts, driven without a browser."""

import pandas as pd
import panel as pn
import pytest

from core.errors import SettingError
from core.files import Files
from dashboard import explore


def labelled(tab, kind, start):
    return [widget for widget in tab.sidebar.panel.select(kind) if widget.label.startswith(start)]


def text_of(tab):
    return " ".join(pane.object for pane in tab.sidebar.panel.select(pn.pane.HTML))


def test_a_path_is_edited_in_a_table(monkeypatch):
    monkeypatch.setattr("dashboard.page.explorer.has_event_loop", lambda: False)  # Playwright may have one running
    tab = explore("pattern-scaling", view="path", data="ipsl", path="2020:1.2,2100:2")

    def column(heading):
        return labelled(tab, pn.widgets.TextInput, f"{heading}, row")

    assert not column("Year")
    labelled(tab, pn.widgets.Toggle, "Edit as a table")[0].value = True
    before = tab.result
    column("Warming (K)")[1].value = "3"
    assert tab.settings.path == ((2020, 1.2), (2100, 3)) and not tab.result.equals(before)

    column("Year")[2].value = "2050"
    tab.changed()  # a repaint keeps what is half typed
    column("Warming (K)")[2].value = "1,9"
    assert [cell.value for cell in column("Year")] == ["2020", "2050", "2100", ""]
    assert tab.sidebar.panel.select(pn.widgets.TextAreaInput)[0].value == "2020:1.2, 2050:1.9, 2100:3"

    column("Year")[1].value = "2100"
    assert "given twice" in tab.status.notices[0] and column("Year")[1].value == "2050"

    labelled(tab, pn.widgets.Button, "Remove")[0].clicks += 1
    assert [cell.value for cell in column("Warming (K)")] == ["1.9", "3", ""]
    assert tab.settings.path == ((2050, 1.9), (2100, 3))

    (threshold,) = labelled(tab, pn.widgets.TextInput, "Threshold")
    for typed, expected in (("2.5", 2.5), ("3,5", 2.5), ("", None)):
        threshold.value = typed
        assert tab.settings.threshold == expected and bool(tab.status.notices) == ("," in typed)

    tab.update(path=[(year, 1.5) for year in range(2020, 2041)])
    assert not column("Year") and "up to 20 points" in text_of(tab)


def test_the_data_list_shows_the_runs_on_disk_and_offers_no_transfer(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIMLENS_DATA", str(tmp_path))
    tab = explore("pattern-scaling", data="ipsl")
    controls = tab.sidebar.panel.select(pn.widgets.Widget)
    labelled(tab, pn.widgets.Toggle, "CMIP6 runs on disk")[0].value = True
    assert "None yet" in text_of(tab) and "climlens data cmip6 --for pattern-scaling" in text_of(tab)

    (tmp_path / "cmip6").mkdir()
    for run in ("A&B_ssp119_r1i1p1f1", "A&B_ssp119_r2i1p1f1", "A&B_ssp585_r1i1p1f1"):
        (tmp_path / "cmip6" / f"tas_{run}.nc").touch()
    tab.changed()
    assert "A&amp;B</strong> (tas): ssp119 ×2, ssp585" in text_of(tab)
    assert tab.sidebar.panel.select(pn.widgets.Widget) == controls


def test_files_are_never_ignored():
    with pytest.raises(SettingError, match="unused"):
        explore("attribution", files=Files(table=pd.Series({1990: 0.3, 1991: 0.4})), data="built-in")

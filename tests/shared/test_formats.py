"""What was stored in any format keeps its meaning."""

import dataclasses
import json
from pathlib import Path

import pytest

from core import STUDIES
from core.data.settings_file import read_settings, write_settings
from core.errors import InputError
from core.files import File
from core.study import Migration, load_study

STORED = Path(__file__).parents[1] / "page"  # format_N has each study's defaults, as that format saves them
every_study = pytest.mark.parametrize("name", STUDIES)


def as_in_a_link(value):
    if isinstance(value, list):
        if len(value) == 2 and all(isinstance(item, int) for item in value):
            return "{}:{}".format(*value)
        return ",".join(":".join(map(str, item)) if isinstance(item, list) else item for item in value)
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


@every_study
@pytest.mark.parametrize("version", [1, 2])
def test_a_link_and_a_file_of_one_format_mean_the_same(name, version):
    """A link left out what was then the default, so a default that changes has to be in the study's migration."""
    study, path = load_study(name), STORED / f"format_{version}" / f"{name}.json"
    saved = read_settings(File.at(path))
    from_file = dict(study.settings(**saved.values))
    assert (saved.study, saved.analysis, saved.view) == (name, "", "")
    assert dict(study.settings(**study.migrated({}, version))) == from_file
    spelled_out = {key: as_in_a_link(value) for key, value in json.loads(path.read_text())["settings"].items()}
    assert dict(study.settings(**study.migrated(spelled_out, version))) == from_file


@every_study
def test_the_present_format_is_not_migrated(name):
    study = load_study(name)
    saved = read_settings(File("saved.json", write_settings(name, study.settings(), "run", "a-view")))
    assert saved == (name, study.settings().model_dump(mode="json"), "run", "a-view")


def test_migrations_fill_in_and_then_convert_from_the_stored_format_on():
    def rename(values):
        values["new"] = values.pop("old")
        return values

    steps = {2: Migration({"later": 3}), 1: Migration({"old": 1}, rename)}
    study, stored = dataclasses.replace(load_study("attribution"), migrations=steps), {"old": "5"}
    assert study.migrated({}, 1) == {"new": 1, "later": 3}
    assert study.migrated(stored, 1) == {"new": "5", "later": 3} and stored == {"old": "5"}
    assert study.migrated({}, 2) == {"later": 3}
    assert study.migrated({}, 3) == {}


@pytest.mark.parametrize(
    ("version", "study", "cause"), [("1", "os", "unknown study"), ("NaN", "pollen", "not a ClimLens settings file")]
)
def test_a_file_of_no_study_or_format_is_refused(version, study, cause):
    with pytest.raises(InputError, match=cause):
        read_settings(File("a.json", f'{{"format": {version}, "study": "{study}", "settings": {{}}}}'.encode()))

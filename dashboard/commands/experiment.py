"""One command for each study, with its flags derived from its settings and inputs."""

import json
import sys
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import xarray as xr

from core.data.export import as_csv, as_netcdf, main_table, provenance
from core.data.settings_file import SavedSettings, read_settings, write_settings
from core.errors import ClimLensError, InputError, MissingData
from core.files import TABLE_SUFFIXES, File, Files
from core.paths import replace_file
from core.results import descriptions, headline, with_data_of
from core.settings import Settings
from core.study import Study, load_study
from dashboard.commands.console import spell_out_missing_characters
from dashboard.commands.progress import showing_progress
from dashboard.text import unit_text, value_text

_PLACEHOLDERS = {"int": "N", "float": "X", "span": "FIRST:LAST", "names": "A,B", "pairs": "A:B,C:D", "text": "NAME"}


class _AddNames(Action):
    """A list of names that is given twice keeps both parts."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, ",".join(filter(None, [getattr(namespace, self.dest, ""), values])))


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    spell_out_missing_characters()
    study = load_study(arguments[0])
    analyses = {_dashed(analysis.__name__): analysis for analysis in study.analyses}
    _add_common_flags(parser, study, list(analyses))
    _add_study_flags(parser, study)
    given = parser.parse_intermixed_args(arguments[1:])
    if given.out and given.out.suffix.lower() not in (".nc", ".csv", ".zip"):
        raise ClimLensError("--out takes a file name that ends in .nc or .csv, or for pollen .zip.")
    bundled = _bundled_analysis(study) if given.out and given.out.suffix.lower() == ".zip" else ""
    if given.figure and given.figure.suffix.lower() not in (".png", ".svg", ".html"):
        raise ClimLensError("--figure takes a file name that ends in .png, .svg or .html.")
    if given.examples:
        for name, content in (item for slot in study.inputs for item in slot.example().items()):
            _write(given.examples / name, content, replace=False)
        return
    saved = _saved_settings(study, given.settings)
    _move_tables_to_inputs(study, given)
    files = Files(**{slot.name: getattr(given, slot.name) for slot in study.inputs})
    settings = _settings(study, given, saved, files)
    if given.check_files:
        _print_readings(study, settings, files)
        return
    name = given.analysis or _analysis_of(study, given.view) or bundled or _dashed(saved.analysis)
    name = name or next(iter(analyses))
    if name not in analyses:
        raise InputError(f"{given.settings} names an unknown analysis, {name[:60]!r}. Choose one with --analysis.")
    _refuse_overwriting(given, files)
    result = _compute(study, analyses[name], settings, files, given.scheduler)
    view = given.view or (saved.view if name == _dashed(saved.analysis) else None) or None
    if given.figure:
        from dashboard.commands.figure import figure_content  # HoloViews is slow to import

        run = (study.name, analyses[name].__name__, view, settings, files, result)
        _write(given.figure, figure_content(*run, given.figure.suffix.lower(), given.figure_number, given.figure_size))
    if given.save_settings:
        _write(given.save_settings, write_settings(study.name, settings, analyses[name].__name__, view))
    if bundled:
        _save_bundle(study, settings, files, given.out)
    elif given.out:
        _save(result, given.out)
    _report(result, given.json)


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _analysis_of(study: Study, view: str | None) -> str | None:
    if not view:
        return None
    from dashboard.views import load_tab

    views = {one.name: _dashed(one.analysis.__name__) for one in load_tab(study.name).views}
    if view not in views:
        raise ClimLensError(f"There is no view {view[:60]!r}. Choose from {', '.join(views)}.")
    return views[view]


def _add_common_flags(parser: ArgumentParser, study: Study, analyses: list[str]) -> None:
    add = parser.add_argument
    add("--analysis", choices=analyses, help=f"what to compute (default: that of --settings, or {analyses[0]})")
    add("--preset", choices=list(study.presets), help="start from a named experiment")
    add("--settings", metavar="FILE", help="start from a saved settings file; flags override it")
    add("--save-settings", type=Path, metavar="FILE", help="write the settings of this run as JSON")
    add("--json", action="store_true", help="print the headline numbers as JSON")
    outputs = "the whole result (.nc), its main table (.csv) or, for pollen, all that a paper needs of a core (.zip)"
    add("--out", type=Path, metavar="FILE", help=f"write {outputs}")
    add("--figure", type=Path, metavar="FILE", help="draw a figure (.png, .svg), or the whole view (.html)")
    add("--figure-number", type=int, default=1, metavar="N", help="which of the view's figures (default: 1)")
    add("--figure-size", choices=["paper", "slide"], default="paper", help="of an image (default: paper)")
    add("--view", metavar="NAME", help="compute and draw this view, named as in the dashboard's address")
    add("--check-files", action="store_true", help="show what was understood of your files, and stop")
    add("--examples", type=Path, metavar="FOLDER", help="write an example of each input file, and stop")
    add("--scheduler", metavar="ADDRESS", help="reduce NetCDF fields on this dask.distributed cluster")


def _add_study_flags(parser: ArgumentParser, study: Study) -> None:
    add = parser.add_argument_group("your files").add_argument
    for slot in study.inputs:
        flag, count = (slot.name, "*") if slot.positional else (f"--{_dashed(slot.name)}", "+" if slot.many else 1)
        add(
            flag,
            action="extend",  # a flag given twice keeps both files
            nargs=count,
            metavar=slot.name.upper() if slot.positional else "FILE",
            help=slot.help.replace("%", "%%"),
        )
    add, defaults = parser.add_argument_group("settings").add_argument, study.settings()
    for name in study.settings.model_fields:
        control, kind = defaults.control(name), defaults.kind(name)
        limits = "; ".join(filter(None, [control.allowed, control.unit, f"default: {defaults.text(name) or 'none'}"]))
        form: dict[str, Any] = {"action": BooleanOptionalAction} if kind == "bool" else {"metavar": _PLACEHOLDERS[kind]}
        if kind == "names":
            form["action"] = _AddNames
        add(f"--{_dashed(name)}", default=SUPPRESS, help=f"{control.help} ({limits})".replace("%", "%%"), **form)


def _move_tables_to_inputs(study: Study, given: Namespace) -> None:
    """A setting's flag also takes the file that can stand in for the setting, as in --place points.csv."""
    for slot in study.inputs:
        setting, analysis = slot.instead_of
        text = getattr(given, setting, "")
        if text.lower().endswith(TABLE_SUFFIXES):  # by its ending: a file named Spain must not hide the country
            if (given.analysis or _analysis_of(study, given.view) or analysis) != analysis:
                raise ClimLensError(f"--{_dashed(setting)} takes a table only with --analysis {analysis}.")
            given.analysis = analysis
            delattr(given, setting)
            setattr(given, slot.name, [*(getattr(given, slot.name) or ()), text])


def _saved_settings(study: Study, path: str | None) -> SavedSettings:
    saved = read_settings(File.at(path)) if path else SavedSettings(study.name, {}, "", "")
    if saved.study != study.name:
        raise InputError(f"{path} holds settings for {saved.study}, not for {study.name}.")
    return saved


def _settings(study: Study, given: Namespace, saved: SavedSettings, files: Files) -> Settings:
    """Flags override a preset, and that a settings file. A file of the user's counts as the flag --data yours."""
    flags = {name: value for name, value in vars(given).items() if name in study.settings.model_fields}
    values = saved.values | dict(study.presets.get(given.preset, {}))
    if any(slot.name in files and not slot.alongside for slot in study.inputs):
        values["data"] = "yours"
    return with_data_of(files, study.name, study.settings(**values | flags))


def _provenance_path(table: Path) -> Path:
    return table.with_suffix(".provenance.json")


def _refuse_overwriting(given: Namespace, files: Files) -> None:
    outputs = [path for path in (given.out, given.save_settings, given.figure) if path]
    if given.out and given.out.suffix.lower() == ".csv":
        outputs.append(_provenance_path(given.out))
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ClimLensError("Two flags would write the same file. Give each a name of its own.")
    inputs = [file.content for group in files.by_input.values() for file in group if isinstance(file.content, Path)]
    for path in outputs:
        if path.exists() and any(map(path.samefile, inputs)):
            raise ClimLensError(f"{path} is one of the input files, and would be overwritten. Choose another name.")


def _compute(study: Study, analysis: Any, settings: Settings, files: Files, address: str | None) -> xr.Dataset:
    try:
        with ExitStack() as stack:
            if address:
                from core.data.fields import scheduler

                stack.enter_context(scheduler(address))
            stack.enter_context(showing_progress())
            return analysis(settings, files)
    except MissingData as missing:
        built_in = settings.replace(**study.built_in)
        flags = [
            f"--{'' if value else 'no-'}{_dashed(name)}"
            if isinstance(value, bool)
            else f"--{_dashed(name)} {built_in.text(name)}"
            for name, value in study.built_in.items()
        ]
        if built_in == settings or files:
            raise
        raise MissingData(f"{missing} For built-in data, add: {' '.join(flags)}") from None


def _bundled_analysis(study: Study) -> str:
    from dashboard.views import load_tab  # which loads the plotting libraries

    tab = load_tab(study.name)
    if not tab.bundle:
        raise ClimLensError(f"For {study.name}, --out takes a file name that ends in .nc or .csv.")
    return _dashed(next(view for view in tab.views if view.name == tab.bundle.view).analysis.__name__)


def _save_bundle(study: Study, settings: Settings, files: Files, path: Path) -> None:
    from dashboard.page.bundle import Contents
    from dashboard.views import load_tab

    contents = Contents.compute(load_tab(study.name), settings, files)
    _write(path, contents.zipped(contents.canvases()))


def _save(result: xr.Dataset, path: Path) -> None:
    if path.suffix.lower() == ".nc":
        _write(path, as_netcdf(result))
    else:
        # The table stays plain, for any program to read; its provenance lies beside it.
        table = main_table(result)
        _write(path, as_csv(table, described=False))
        _write(_provenance_path(path), json.dumps(provenance(table), indent=2).encode())


def _write(path: Path, content: bytes, replace: bool = True) -> None:
    if path.exists() and not replace:
        raise ClimLensError(f"{path} already exists.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError as error:
        raise ClimLensError(f"{path} cannot be written: {error.strerror}.") from None


def _print_readings(study: Study, settings: Settings, files: Files) -> None:
    readings = study.readings(settings, files)
    if left_out := [f"{reading.file}: left out: {item}" for reading in readings for item in reading.left_out]:
        print("Needs attention", *left_out, sep="\n  ")
    for reading in readings:
        roles = [f"{column}: {role}" for column, role in reading.roles.items()]
        print(reading.file, *reading.facts, *roles, sep="\n  ")


def _report(result: xr.Dataset, as_json: bool) -> None:
    for note in result.attrs.get("notes", "").splitlines():
        print(f"Note: {note}", file=sys.stderr)
    values, about = headline(result), descriptions(result)
    if as_json:
        print(json.dumps(values | {"data_kind": result.attrs["data_kind"], "about": about}, indent=2))
        return
    print(f"{result.attrs['title']} (data: {result.attrs['data_kind']})")
    for name, words in about.items():
        amount = f"{value_text(values[name])} {unit_text(words.get('units', ''))}".rstrip()
        print(f"  {words.get('long_name', name)}:", f"withheld. {words['withheld']}" if "withheld" in words else amount)

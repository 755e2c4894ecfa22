"""One command for each study, with its flags derived from its settings and inputs."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import xarray as xr

from core.data.export import as_csv, as_netcdf, main_table, provenance
from core.data.settings_file import read_settings, write_settings
from core.errors import ClimLensError, InputError, MissingData
from core.files import File, Files
from core.netcdf import replace_file
from core.results import headline
from core.settings import Settings
from core.study import Study, load_study
from dashboard.commands.progress import showing_progress
from dashboard.text import unit_text, value_text

_PLACEHOLDERS = {"int": "N", "float": "X", "span": "FIRST:LAST", "names": "A,B", "pairs": "A:B,C:D", "text": "NAME"}


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    study = load_study(arguments[0])
    analyses = {_dashed(analysis.__name__): analysis for analysis in study.analyses}
    _add_common_flags(parser, study, list(analyses))
    _add_study_flags(parser, study)
    given = parser.parse_intermixed_args(arguments[1:])
    if given.out and given.out.suffix.lower() not in (".nc", ".csv"):
        raise ClimLensError("--out takes a file name that ends in .nc or .csv.")
    if given.examples:
        for name, content in (item for slot in study.inputs for item in slot.example().items()):
            _write(given.examples / name, content, replace=False)
        return
    settings = _settings(study, given)
    files = Files(**{slot.name: getattr(given, slot.name) for slot in study.inputs})
    if own := [slot for slot in study.inputs if slot.name in files and not slot.alongside]:
        if getattr(given, "data", "yours") != "yours":
            raise ClimLensError(f"--data {given.data} would leave the file for '{own[0].name}' unused.")
        settings = settings.replace(data="yours")
    else:
        settings = settings.replace(data=settings.data)
    if given.check_files:
        _print_readings(study, settings, files)
        return
    result = _compute(study, analyses[given.analysis], settings, files, given.scheduler)
    if given.save_settings:
        _write(given.save_settings, write_settings(study.name, settings))
    if given.out:
        _save(result, given.out)
    _report(result, given.json)


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _add_common_flags(parser: ArgumentParser, study: Study, analyses: list[str]) -> None:
    add = parser.add_argument
    add("--analysis", choices=analyses, default=analyses[0], help="what to compute (default: %(default)s)")
    add("--preset", choices=list(study.presets), help="start from a named experiment")
    add("--settings", metavar="FILE", help="start from a saved settings file; flags override it")
    add("--save-settings", type=Path, metavar="FILE", help="write the settings of this run as JSON")
    add("--json", action="store_true", help="print the headline numbers as JSON")
    add("--out", type=Path, metavar="FILE", help="write the whole result (.nc) or its main table (.csv)")
    add("--check-files", action="store_true", help="show what was understood of your files, and stop")
    add("--examples", type=Path, metavar="FOLDER", help="write an example of each input file, and stop")
    add("--scheduler", metavar="ADDRESS", help="reduce NetCDF fields on this dask.distributed cluster")


def _add_study_flags(parser: ArgumentParser, study: Study) -> None:
    add = parser.add_argument_group("your files").add_argument
    for slot in study.inputs:
        flag, count = (slot.name, "*") if slot.positional else (f"--{_dashed(slot.name)}", "+" if slot.many else None)
        add(
            flag,
            nargs=count,
            metavar=slot.name.upper() if slot.positional else "FILE",
            help=slot.help.replace("%", "%%"),
        )
    add, defaults = parser.add_argument_group("settings").add_argument, study.settings()
    for name in study.settings.model_fields:
        control, kind = defaults.control(name), defaults.kind(name)
        allowed = ", ".join(control.choices or ()) or ("{:g} to {:g}".format(*control.bounds) if control.bounds else "")
        limits = "; ".join(filter(None, [allowed, control.unit, f"default: {defaults.text(name) or 'none'}"]))
        form: dict[str, Any] = {"action": BooleanOptionalAction} if kind == "bool" else {"metavar": _PLACEHOLDERS[kind]}
        add(f"--{_dashed(name)}", default=SUPPRESS, help=f"{control.help} ({limits})".replace("%", "%%"), **form)


def _settings(study: Study, given: Namespace) -> Settings:
    values: dict[str, Any] = {}
    if given.settings:
        saved_for, values = read_settings(File.at(given.settings))
        if saved_for != study.name:
            raise InputError(f"{given.settings} holds settings for {saved_for}, not for {study.name}.")
    flags = {name: value for name, value in vars(given).items() if name in study.settings.model_fields}
    return study.settings(**values | dict(study.presets.get(given.preset, {})) | flags)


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


def _save(result: xr.Dataset, path: Path) -> None:
    if path.suffix.lower() == ".nc":
        _write(path, as_netcdf(result))
    else:
        # The table stays plain, for any program to read; its provenance lies beside it.
        table = main_table(result)
        _write(path, as_csv(table, described=False))
        _write(path.with_suffix(".provenance.json"), json.dumps(provenance(table), indent=2).encode())


def _write(path: Path, content: bytes, replace: bool = True) -> None:
    if path.exists() and not replace:
        raise ClimLensError(f"{path} already exists.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError as error:
        raise ClimLensError(f"{path} cannot be written: {error.strerror}.") from None


def _print_readings(study: Study, settings: Settings, files: Files) -> None:
    for reading in study.readings(settings, files):
        roles = [f"{column}: {role}" for column, role in reading.roles.items()]
        print(reading.file, *reading.facts, *roles, *(f"left out: {item}" for item in reading.left_out), sep="\n  ")


def _report(result: xr.Dataset, as_json: bool) -> None:
    for note in result.attrs.get("notes", "").splitlines():
        print(f"Note: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(headline(result) | {"data_kind": result.attrs["data_kind"]}, indent=2))
        return
    print(f"{result.attrs['title']} (data: {result.attrs['data_kind']})")
    for name, value in headline(result).items():
        attrs = result[name].attrs
        print(f"  {attrs.get('long_name', name)}: {value_text(value)} {unit_text(attrs.get('units', ''))}".rstrip())

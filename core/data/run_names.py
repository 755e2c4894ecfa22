"""Which model, scenario and member a NetCDF file holds: from its attributes, or else from its name."""

import re
from pathlib import PurePath

from core.data.netcdf_access import Dataset, Variable, attribute

_SCENARIO = re.compile(
    r"(?<![a-z0-9])(ssp-?\d-?\d\.?\d(?:-over)?|rcp-?\d\.?\d|hist-[a-z]+|historical[a-z]*|piControl|past1000|past2k"
    r"|1pctCO2|abrupt-?4xCO2)(?![a-z0-9])",
    re.IGNORECASE,
)
_MEMBER = re.compile(r"(?<![a-z0-9])r\d+i\d+p\d+(?:f\d+)?", re.IGNORECASE)
_PERIOD = re.compile(r"[_.-](\d{4,12}-\d{4,12}|\d{4}|\d{6}|part\d+)$")
_TABLE = re.compile(r"[A-Z]*(mon|day|yr)|ann|annual|monthly|g[nr]\d?|g025")


def identify(file_name: str, dataset: Dataset, variable: Variable) -> tuple[str, str, str]:
    """The scenario and member are empty if nothing states them."""
    model, scenario, member = from_name(file_name, variable.name)
    stated = attribute(dataset, "experiment_id", "scenario") or attribute(variable, "Model scenario")
    # Joining a scenario onto its historical run keeps the first file's attributes.
    if stated and not (stated == "historical" and scenario.startswith(("ssp", "rcp"))):
        model, scenario = model.removeprefix(f"{stated}_"), _spelled(stated)
    if realization := attribute(dataset, "realization"):
        method, physics = (attribute(dataset, name) or 1 for name in ("initialization_method", "physics_version"))
        member = f"r{realization}i{method}p{physics}"
    return (
        attribute(dataset, "source_id", "model_id", "model") or model,
        scenario,
        (attribute(dataset, "variant_label", "member_id", "member") or member),
    )


def from_name(file_name: str, variable: str) -> tuple[str, str, str]:
    """
    >>> from_name("tas_Amon_CESM2_SSP5-8.5_r4i1p1f1_gn_201501-206412.nc", "tas")
    ('CESM2', 'ssp585', 'r4i1p1f1')
    """
    stem = _PERIOD.sub("", PurePath(file_name).stem)
    scenarios, member = _SCENARIO.findall(stem), _MEMBER.search(stem)
    words = (word.strip(".- ") for word in _MEMBER.sub("", _SCENARIO.sub("", stem)).split("_"))
    model = "_".join(word for word in words if word and word != variable and not _TABLE.fullmatch(word))
    return model or "model", _spelled(scenarios[-1]) if scenarios else "", member[0] if member else ""


def _spelled(scenario: str) -> str:
    if re.fullmatch(r"(ssp|rcp)[-\d. ]+|historical", scenario, re.IGNORECASE):
        return re.sub(r"[-. ]", "", scenario).lower()
    return scenario

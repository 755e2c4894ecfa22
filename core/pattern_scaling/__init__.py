"""The errors of pattern scaling (Wells et al. 2023).

>>> result = run(Settings(data="ipsl", members=1, predictor="ssp126", target="ssp585"))
>>> round(float(result.total_error), 3)
0.479
"""

from core.files import Files
from core.pattern_scaling.analyses.errors import run
from core.pattern_scaling.options import options
from core.pattern_scaling.settings import Settings
from core.study import Study

__all__ = ["STUDY", "Files", "Settings", "run"]

STUDY = Study(
    name="pattern-scaling",
    citation=(
        "Wells, C. D., Jackson, L. S., Maycock, A. C. and Forster, P. M. (2023). Understanding pattern scaling errors "
        "across a range of emissions pathways. Earth System Dynamics 14, 817–834. doi:10.5194/esd-14-817-2023"
    ),
    settings=Settings,
    built_in={"data": "ipsl"},
    analyses=(run,),
    presets={"interpolation": {"predictor": ("ssp585",), "target": "ssp126"}},
    options=options,
    inputs=(),
    readings=lambda settings, files: (),
    claims=(),
)

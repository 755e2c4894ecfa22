"""Attribution of global warming with neural networks, after Pasini et al. (2017)."""

from core.attribution.analyses.central import run
from core.attribution.roles import options
from core.attribution.settings import PRESETS, Settings
from core.files import Files
from core.study import Study

STUDY = Study(
    name="attribution",
    citation="Pasini, Racca, Amendola, Cartocci and Cassardo (2017), Attribution of recent temperature behaviour"
    " reassessed by a neural-network method, Scientific Reports 7, 17681",
    settings=Settings,
    built_in={"data": "built-in"},
    analyses=(run,),
    presets=PRESETS,
    options=options,
    inputs=(),
    readings=lambda settings, files: (),
    claims=(),
)

__all__ = ["STUDY", "Files", "Settings", "run"]

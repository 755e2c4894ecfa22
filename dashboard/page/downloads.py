"""The files offered under each figure. Their names never hold the user's text."""

import io
import zipfile

from core.data.export import as_csv, as_netcdf, as_python
from core.errors import ClimLensError
from core.study import Input, Study
from dashboard.page.answers import Shown
from dashboard.plots.chart import Chart, Figure

Download = tuple[str, bytes]


def figure_download(study: Study, shown: Shown, figure: Figure, number: int, form: str) -> Download:
    if shown.provisional:
        raise ClimLensError("This result is still provisional. Download it once it is complete.")
    data = shown.result[list(figure.variables)]
    if form == "csv":
        content = as_csv(data, described=True)
    elif form == "nc":
        content = as_netcdf(data)
    elif form == "py":
        content = as_python(study, shown.view.analysis, shown.settings, shown.files, figure.variables).encode()
    elif form in ("png", "svg") and isinstance(figure, Chart):
        from dashboard.plots.printed import as_image  # slow to import, and most visitors never need it

        sources = ", ".join(line.split(" [")[0] for line in data.attrs["references"].splitlines())
        content = as_image(figure, form, f"{data.attrs['source']}. Data ({data.attrs['data_kind']}): {sources}.")
    else:
        raise ClimLensError("This figure has no such download.")
    return f"climlens-{study.name}-{shown.view.name}-{number + 1}.{form}", content


def example_download(slot: Input) -> Download:
    examples = slot.example()
    if len(examples) == 1:
        return next(iter(examples.items()))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in examples.items():
            bundle.writestr(name, content)
    return f"example-{slot.name}.zip", archive.getvalue()

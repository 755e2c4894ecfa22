"""What Panel's `location` lacks: Back and Forward, a memory that outlasts a reload, the theme and the scroll."""

from typing import ClassVar

import param
from panel.reactive import ReactiveHTML


class Browser(ReactiveHTML):
    """Its script is templates/page.js."""

    # Dictionaries, because Panel would treat a string as markup.
    painted = param.Dict({}, doc="To the browser: the address's query, what to keep for a reload, and what to focus.")
    news = param.Dict({}, doc="From the browser: what the visitor did outside Panel's widgets.")
    seen = param.List([], doc="From the browser: which of the view's figures are on the screen.")
    beat = param.Integer(0, doc="To the browser, which ignores it; see `Visit.beat`.")

    _template = '<span id="nothing"></span>'
    _scripts: ClassVar = {
        "render": "ClimLens.connect((news) => { data.news = news }, (seen) => { data.seen = seen })",
        "painted": "ClimLens.painted(data.painted)",
    }

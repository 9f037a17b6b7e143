"""Results show themselves in notebooks, though the layer that words them lies above theirs."""

from pkgutil import resolve_name


class Displayed:
    def _repr_html_(self) -> str:
        html: str = resolve_name("rnn2fsa.report.html.notebook:notebook_html")(self)
        return html
